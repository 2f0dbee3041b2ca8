"""Boxes as arrays whose last axis is x, y, w, h."""

import numpy as np

from annotator.core.annotation import Contour, Floats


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


def centres(boxes: Floats) -> Floats:
    return boxes[..., :2] + boxes[..., 2:] / 2


def bounds(contour: Contour) -> Floats:
    """The smallest box around a contour."""
    low = contour.min(axis=0)
    return np.concatenate([low, contour.max(axis=0) - low])
