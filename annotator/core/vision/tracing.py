"""From a mask to a contour that a person can edit."""

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from annotator.core.annotation import Contour
from annotator.core.geometry.contours import contour_area, orient_clockwise

SMOOTHING = 2.0  # in half pixels along the edge: enough to lose the staircase
TOLERANCE = 0.014  # how far the contour may leave the edge, as a share of the square root of its area
MIN_TOLERANCE = 0.35  # mask pixels
MOST_VERTICES = 64


def trace_mask(mask: NDArray) -> Contour | None:
    """The largest part of a binary mask, holes filled, as a smooth clockwise ring. None if it is empty.

    Mask pixel (column, row) covers the unit square whose top left corner is (column, row).
    """
    solid = (mask != 0).astype(np.uint8)
    x, y, w, h = cv2.boundingRect(solid)
    if not w:
        return None
    edge = _mask_edge(solid[y : y + h, x : x + w])
    ring = _simplify_ring(_smooth_ring(edge)).clip(0, (w, h))
    return orient_clockwise(ring + np.array([x, y]))


def _mask_edge(solid: NDArray[np.uint8]) -> Contour:
    # OpenCV walks pixel centres. On a grid of half pixels, grown by one, those lie on the true edges.
    halves = np.pad(solid.repeat(2, axis=0).repeat(2, axis=1), (0, 1))
    corners = cv2.dilate(halves, np.ones((2, 2), np.uint8))
    rings, _ = cv2.findContours(corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(rings, key=cv2.contourArea).reshape(-1, 2).astype(np.float64) / 2


def _smooth_ring(ring: Contour) -> Contour:
    """Smooth a ring. Blurring shrinks it, so the blur of what was removed is added back."""
    sigma = min(SMOOTHING, len(ring) / 16)
    blurred = scipy.ndimage.gaussian_filter1d(ring, sigma, axis=0, mode="wrap")
    return blurred + scipy.ndimage.gaussian_filter1d(ring - blurred, sigma, axis=0, mode="wrap")


def _simplify_ring(ring: Contour) -> Contour:
    tolerance = max(MIN_TOLERANCE, TOLERANCE * contour_area(ring) ** 0.5)
    points = ring.astype(np.float32)
    while len(few := cv2.approxPolyDP(points, tolerance, closed=True)) > MOST_VERTICES:
        tolerance *= 1.3
    if len(few) < 4:  # a speck or a hair, thinner than the tolerance
        return ring[:: max(1, len(ring) // 8)]
    return few.reshape(-1, 2).astype(np.float64)
