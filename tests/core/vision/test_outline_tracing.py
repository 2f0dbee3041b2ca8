import cv2
import numpy as np
import pytest
import shapely

from annotator.core.geometry.boxes import bounding_box
from annotator.core.geometry.contours import contour_area, signed_area
from annotator.core.vision.tracing import MOST_VERTICES, trace_mask


def test_an_empty_mask_has_no_contour():
    assert trace_mask(np.zeros((5, 5), bool)) is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (10, 20)])
def test_a_contour_runs_along_pixel_edges(shape):
    contour = trace_mask(np.pad(np.ones(shape, bool), ((3, 0), (5, 2))))
    assert bounding_box(contour) == pytest.approx([5, 3, *shape[::-1]], abs=0.35)
    assert signed_area(contour) > 0


def test_holes_are_filled_and_smaller_parts_dropped():
    mask = np.zeros((40, 60), bool)
    mask[5:35, 5:35] = mask[5:10, 50:55] = True
    mask[15:25, 15:25] = False
    assert contour_area(trace_mask(mask)) == pytest.approx(900, rel=0.03)


@pytest.mark.parametrize("seed", range(20))
def test_a_blob_gives_a_simple_ring_of_few_vertices_that_covers_it(seed):
    rng = np.random.default_rng(seed)
    side = int(rng.integers(40, 300))
    mask = np.zeros((side, side), np.uint8)
    for _ in range(3):
        axes = (rng.uniform(0.1, 0.45, 2) * side).astype(int).tolist()
        cv2.ellipse(mask, (side // 2, side // 2), axes, rng.uniform(0, 180), 0, 360, 1, -1)
    contour = trace_mask(mask)
    rows, columns = np.indices(mask.shape) + 0.5
    covered = shapely.contains_xy(shapely.Polygon(contour), columns, rows)
    assert shapely.Polygon(contour).is_valid
    assert len(contour) <= MOST_VERTICES
    assert (covered & mask).sum() / (covered | mask).sum() > 0.95
