"""Whether a calibration fits the footage that it was given to, judged by details that both cameras see."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.stereo.rig import Floats, Rig

SEARCH_SIDE = 960
MAX_DETAILS = 2000
LOWE_RATIO = 0.7  # a detail's match must be this much nearer than its next best
TOLERANCE = 0.005  # of the frame's width
MIN_DETAILS = 20
FITS_SHARE = 0.3  # many matches are false, and about one in thirty fits by chance
SWAPPED_FACTOR = 3


class Fit(NamedTuple):
    details: int  # that were found in both views
    as_given: int  # that lie where the calibration expects them
    if_swapped: int  # that would, were the left camera's pictures the right's

    @property
    def is_known(self) -> bool:
        return self.details >= MIN_DETAILS

    @property
    def fits(self) -> bool:
        return self.as_given >= FITS_SHARE * self.details

    @property
    def is_swapped(self) -> bool:
        return self.is_known and self.if_swapped >= max(
            FITS_SHARE * self.details, SWAPPED_FACTOR * self.as_given
        )


def judge_fit(rig: Rig, pairs: Iterable[tuple[NDArray[np.uint8], NDArray[np.uint8]]]) -> Fit:
    """`rig` is at the size of these RGB pictures."""
    left, right = np.concatenate([np.empty((2, 0, 2)), *(_shared_details(*pair) for pair in pairs)], axis=1)
    sizes = np.array([rig.left.size, rig.right.size], float)
    as_given, if_swapped = (
        _count_fitting(rig, a * sizes[0], b * sizes[1]) for a, b in ((left, right), (right, left))
    )
    return Fit(len(left), as_given, if_swapped)


def _shared_details(left: NDArray[np.uint8], right: NDArray[np.uint8]) -> Floats:
    """(2, n, 2) shares of each frame. A clock that is burnt into both is at one place, and is left out."""
    (here, ours), (there, theirs) = _details(left), _details(right)
    if min(len(here), len(there)) < 2:
        return np.empty((2, 0, 2))
    nearest = cv2.BFMatcher().knnMatch(ours, theirs, k=2)
    kept = [best for best, second in nearest if best.distance < LOWE_RATIO * second.distance]
    matched = np.stack([here[[each.queryIdx for each in kept]], there[[each.trainIdx for each in kept]]])
    return matched[:, np.abs(matched[0] - matched[1]).max(axis=-1) > 1 / SEARCH_SIDE]


def _details(pixels: NDArray[np.uint8]) -> tuple[Floats, cv2.typing.MatLike]:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    scale = min(1.0, SEARCH_SIDE / max(grey.shape))
    small = cv2.createCLAHE(2).apply(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    found, descriptions = cv2.SIFT.create(MAX_DETAILS).detectAndCompute(small, None)
    return np.reshape([each.pt for each in found], (-1, 2)) / small.shape[::-1], descriptions


def _count_fitting(rig: Rig, left: Floats, right: Floats) -> int:
    misses = np.linalg.norm(rig.left.project(rig.triangulate(left, right)) - left, axis=-1)
    return int((misses <= TOLERANCE / 2 * (rig.left.size or (0, 0))[0]).sum())  # each view takes half a miss
