import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.core.annotation import Annotation, Coverage, Track
from annotator.core.metrics.census import (
    COVERAGE_EDGES,
    frames_by_coverage,
    frames_by_objects,
    peak_object_counts,
)
from annotator.core.stills import FrameSizes
from tests.core.consensus.scenes import swim


def seen(*tracks, looked=((0, 1),)):
    return Annotation(tracks, Coverage.of(looked))


def box(*xywh):
    return Track.of([0], [xywh])


def outline(*points):
    return Track.of([0], [[0, 0, 100, 100]], [np.array(points, dtype=float)])


def test_only_surveyed_frames_are_counted():
    annotation = seen(swim(0, 20), swim(5, 8), swim(50, 60), looked=[(0, 10), (30, 40)])
    assert frames_by_objects(annotation) == [10, 7, 3]
    assert frames_by_coverage(annotation, FrameSizes.same(320, 240))[0] == 10
    assert sum(frames_by_coverage(annotation, FrameSizes.same(320, 240))) == 20
    assert peak_object_counts(annotation, 10, 55) == [2, None, None, 0, None, None]


def test_nothing_surveyed_gives_empty_histograms():
    nothing = Annotation()
    assert (frames_by_objects(nothing), sum(frames_by_coverage(nothing, FrameSizes.same(9, 9)))) == ([0], 0)
    assert peak_object_counts(nothing, 1, 0) == []


@pytest.mark.parametrize(
    ("tracks", "upper_edge"),
    [
        ([], 0),
        ([box(5, 5, 0, 0)], 0),  # a click
        ([box(200, 0, 10, 10)], 0),
        ([box(0, 0, 10, 10)], 1),
        ([box(0, 0, 10, 10)] * 3, 1),
        ([box(0, 0, 10, 10), box(50, 0, 10, 10)], 2),
        ([box(-90, -90, 100, 100)], 1),
        ([outline((0, 0), (100, 0), (0, 100))], 60),
        ([outline((0, 0), (100, 100), (100, 0), (0, 100))], 60),  # it crosses itself
        ([outline((-500, 0), (10, 0), (10, 10), (-500, 10)), box(0, 0, 10, 10)], 1),
    ],
)
def test_a_pixel_counts_once_and_only_inside_the_frame(tracks, upper_edge):
    assert frames_by_coverage(seen(*tracks), FrameSizes.same(100, 100)).index(1) == COVERAGE_EDGES.index(
        upper_edge
    )


@given(st.lists(st.tuples(*[st.integers(-5, 20)] * 2, *[st.integers(0, 20)] * 2), max_size=6))
def test_coverage_agrees_with_painting_pixels(boxes):
    painted = np.zeros((20, 25))
    for x, y, w, h in boxes:
        painted[max(y, 0) : max(y + h, 0), max(x, 0) : max(x + w, 0)] = 1
    expected = sum(painted.sum() > 5 * edge for edge in COVERAGE_EDGES)
    assert (
        frames_by_coverage(seen(*(box(*each) for each in boxes)), FrameSizes.same(25, 20)).index(1)
        == expected
    )
