"""A fish's length from its snout and tail in two views, with the figures that say how far to trust it.

They are defined as EventMeasure's are, so that the field manuals' limits mean the same here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from annotator.core.errors import InputError
from annotator.core.lengths import CLICK_SD
from annotator.core.stereo.rig import Floats, Rig

NEAREST_MM, FARTHEST_MM = 100.0, 100_000.0  # the stretch of a ray that an epipolar curve shows
CURVE_POINTS = 64
_NUDGE = 0.01  # pixels


class StereoLength(NamedTuple):
    length_mm: float
    range_mm: float  # from half-way between the cameras to the middle of the fish
    rms_mm: float  # half the gap between the two cameras' rays, at whichever end of the fish is worse
    precision_mm: float  # the length's standard deviation, from CLICK_SD, taking x, y and z as independent


def measure_lengths(rig: Rig, left: ArrayLike, right: ArrayLike) -> Floats:
    """Takes (n, 2, 2) pixels for each view: n fish, snout and tail, x and y.

    Returns a row of `StereoLength`'s four figures for each fish, or of NaN if its rays meet nowhere ahead.
    """
    clicks = np.concatenate([np.reshape(view, (-1, 2, 2)) for view in (left, right)], axis=-1).astype(float)
    nudged = clicks + _NUDGE * np.eye(5, 4, -1)[:, None, None]  # as they are, and each coordinate moved
    ends, *moved = rig.triangulate(nudged[..., :2], nudged[..., 2:]) @ rig.axes.T
    body = ends[:, 1] - ends[:, 0]
    lengths = np.linalg.norm(body, axis=-1)
    along = body / np.maximum(lengths, 1e-9)[:, None]
    variances = np.square((np.array(moved) - ends) * CLICK_SD / _NUDGE).sum(axis=(0, 2))  # in x, y and z
    in_space = ends @ rig.axes
    figures = np.column_stack(
        [
            lengths,
            np.linalg.norm(in_space.mean(axis=1) - rig.middle, axis=-1),
            rig.ray_gaps(clicks[..., :2], clicks[..., 2:]).max(axis=1) / 2,
            np.sqrt((variances * along**2).sum(axis=1)),
        ]
    )
    figures[~rig.in_front(in_space).all(axis=1)] = np.nan
    return figures


def measure_length(rig: Rig, left: ArrayLike, right: ArrayLike) -> StereoLength:
    """One fish, from its snout and tail in each view."""
    [figures] = measure_lengths(rig, left, right)
    if np.isnan(figures).any():
        raise InputError(
            "These points meet nowhere in front of the cameras. "
            "Check that they are on the same fish, and that left and right are not swapped."
        )
    return StereoLength(*figures.tolist())


def points_on_ray(rig: Rig, pixel: ArrayLike, distances: ArrayLike) -> Floats:
    """The points of space that the left camera sees at this pixel, at these distances from it."""
    return rig.left.centre + np.asarray(distances, float)[..., None] * rig.left.rays(pixel)


def epipolar_curve(rig: Rig, pixel: ArrayLike) -> Floats:
    """Where in the right view this pixel of the left can be, from near to far. The lens bends it.

    It is cut to the frame, if the rig knows its size, and may be empty. For the other way, reverse the rig.
    """
    # Equal steps of 1 / distance are about equal steps across the picture.
    distances = 1 / np.linspace(1 / NEAREST_MM, 1 / FARTHEST_MM, 32 * CURVE_POINTS)
    curve = rig.right.project(points_on_ray(rig, pixel, distances))
    shown = np.isfinite(curve).all(axis=1)
    if rig.right.size:
        shown &= ((curve >= 0) & (curve <= rig.right.size)).all(axis=1)
    curve = curve[shown]
    return curve[np.linspace(0, len(curve) - 1, min(len(curve), CURVE_POINTS)).round().astype(int)]
