import numpy as np
import pytest
from shapely import Polygon

from annotator.core.annotation import Track
from annotator.core.consensus.shapes import fuse_boxes, fuse_contours
from annotator.core.geometry.boxes import bounding_box
from tests.core.consensus.scenes import best, says


def ellipse(x=100, y=100, scale=1.0, vertices=40):
    angles = np.linspace(0, 2 * np.pi, vertices, endpoint=False)
    return np.column_stack([x + 40 * scale * np.cos(angles), y + 15 * scale * np.sin(angles)])


def outlined(contour):
    return Track.of([0], [bounding_box(contour)], [contour])


def overlap(a, b):
    return Polygon(a).intersection(Polygon(b)).area / Polygon(a).union(Polygon(b)).area


@pytest.mark.parametrize(
    ("boxes", "fused"),
    [
        ([[0, 0, 40, 20], [4, 2, 40, 20]], [2, 1, 40, 20]),
        ([[0, 0, 40, 20], [2, 0, 40, 20], [1, 0, 40, 20], [-15, -7, 70, 34]], [1, 0, 40, 20]),
        ([[0.1, 0.2, 40.3, 20.7]] * 3, [0.1, 0.2, 40.3, 20.7]),
        ([[0, 0, 40, 20], [22, 9, 0, 0]], [0, 0, 40, 20]),
        ([[10, 10, 0, 0], [12, 10, 0, 0]], [11, 10, 0, 0]),
        ([[-10, -5, 40, 20], [-12, -5, 40, 20]], [-11, -5, 40, 20]),
    ],
)
def test_boxes_fuse_to_the_middle_without_the_outliers(boxes, fused):
    (track,) = best(*(says(str(i), Track.of([0], [box])) for i, box in enumerate(boxes)))
    assert track.boxes.tolist() == [fused]


def test_boxes_do_not_square_off_a_contour():
    box = Track.of([0], [[55, 80, 90, 40]])
    (track,) = best(says("a", box), says("b", box), says("c", outlined(ellipse())))
    assert (track.contours[0].tolist(), track.boxes.tolist()) == (ellipse().tolist(), [[60, 85, 80, 30]])


@pytest.mark.parametrize("zoom", [0.1, 1, 12])
def test_two_contours_give_the_line_between_them(zoom):
    tight, loose = ellipse(scale=0.85 * zoom), ellipse(scale=1.15 * zoom, vertices=23)[::-1]
    (track,) = best(says("a", outlined(tight)), says("b", outlined(loose)))
    assert overlap(track.contours[0], ellipse(scale=zoom)) > 0.93
    assert track.boxes[0].tolist() == bounding_box(track.contours[0]).tolist()


def test_a_careless_contour_is_outvoted():
    fused = fuse_contours([ellipse(x=125, y=108), ellipse(x=99.5), ellipse(x=100.5)], [1, 1, 1])
    assert overlap(fused, ellipse()) > 0.94


@pytest.mark.parametrize("other", [ellipse(x=300), np.array([[100.0, 300], [110, 300], [120, 300]])])
def test_contours_that_share_nothing_give_the_first(other):
    assert fuse_contours([ellipse(), other], [1, 1]).tolist() == ellipse().tolist()


def test_a_crowd_whose_sizes_vary_widely_does_not_give_the_smallest_box():
    sides = np.array([40.0, 60, 100, 100, 100, 150, 250])
    boxes = np.column_stack([200 - sides / 2] * 2 + [sides] * 2)
    [fused] = fuse_boxes(np.zeros(len(sides), int), boxes, np.ones(len(sides)), blend=True)
    assert fused[2:] == pytest.approx([100, 100], rel=0.15)
