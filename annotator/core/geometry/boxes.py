"""Boxes as arrays whose last axis is x, y, w, h, and the one-to-one matcher that linking, consensus and
scoring share.
"""

import numpy as np

from annotator.core.annotation import Contour, Floats, Ints


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union, row by row, with broadcasting. Boxes with no area overlap nothing."""
    low = np.maximum(a[..., :2], b[..., :2])
    high = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(high - low, 0)
    shared = sides[..., 0] * sides[..., 1]
    union = a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared
    return shared / np.maximum(union, 1e-12)


def iou_matrix(a: Floats, b: Floats) -> Floats:
    """The IoU of every box in `a` with every box in `b`."""
    return iou(a[:, None], b[None, :])


def box_centres(boxes: Floats) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def bounding_box(contour: Contour) -> Floats:
    """The smallest box around a contour."""
    low = contour.min(axis=0)
    return np.concatenate([low, contour.max(axis=0) - low])


def match_one_to_one(scores: Floats, at_least: float) -> tuple[Ints, Ints]:
    """Pairs rows with columns for the greatest total score, and returns the rows and their columns.

    Only pairs that score `at_least` are made, and that must be above 0.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and start-up reaches this module

    allowed = scores >= at_least
    rows, columns = linear_sum_assignment(np.where(allowed, scores, 0), maximize=True)
    kept = allowed[rows, columns]
    return rows[kept], columns[kept]
