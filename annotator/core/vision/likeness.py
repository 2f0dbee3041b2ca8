"""How alike two small pictures of fish are: by their SIFT keypoints and their colours."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats
from annotator.core.video import RGB

SIDE = 80  # pictures are scaled to this first: at their own 30 or 40 px, SIFT finds next to nothing
CONTRAST = 0.02  # half of OpenCV's threshold, since water takes the contrast out of a picture
RATIO = 0.8  # Lowe's test: the nearest keypoint must be this much nearer than the second
FISH_SPREAD = 0.16  # of the side. The fish is in the middle, and the rest is scenery.
COLOUR_WORTH = 10  # identical colours count for as much as this many matching keypoints
COLOUR_BINS = (8, 12, 12)
COLOUR_RANGES = ((0, 256), (80, 176), (80, 176))  # in OpenCV's 8-bit Lab, where grey is a = b = 128

_FROM_CENTRE = np.hypot(*np.meshgrid(*[np.linspace(-0.5, 0.5, SIDE)] * 2)) / FISH_SPREAD
_WEIGHTS = np.exp(-(_FROM_CENTRE**2) / 2).ravel()
_FISH = (_FROM_CENTRE < 2.5).astype(np.uint8)
# A descriptor is 4 by 4 cells of 8 directions. A mirror turns over both its rows and its directions.
_MIRRORED = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()


@dataclass(frozen=True, eq=False)
class PictureFeatures:
    grey: NDArray[np.generic]
    colours: Floats  # the square root of a histogram that sums to 1

    @cached_property
    def keypoints(self) -> NDArray[np.float32]:
        return _sift_descriptors(self.grey)


@dataclass(frozen=True)
class PictureLikeness:
    keypoints: int  # how many match
    colour: float  # the overlap of their histograms (Bhattacharyya's coefficient), from 0 to 1

    @property
    def value(self) -> float:
        """The likeness as one number. If no keypoints match, as between small crops, only colour counts."""
        return self.keypoints + COLOUR_WORTH * self.colour


def describe_picture(picture: RGB) -> PictureFeatures:
    scaled = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    lab = cv2.cvtColor(scaled, cv2.COLOR_RGB2LAB)
    grey = np.ascontiguousarray(lab[..., 0])
    low, high = np.transpose(COLOUR_RANGES)
    pixels = lab.reshape(-1, 3).clip(low, high)
    counts = np.histogramdd(pixels, COLOUR_BINS, COLOUR_RANGES, weights=_WEIGHTS)[0].ravel()
    return PictureFeatures(grey, np.sqrt(counts / counts.sum()))


def _sift_descriptors(grey: NDArray[np.generic]) -> NDArray[np.float32]:
    """RootSIFT (Arandjelović and Zisserman 2012), of unit length."""
    keypoints, found = cv2.SIFT.create(contrastThreshold=CONTRAST).detectAndCompute(grey, _FISH)  # type: ignore[arg-type]
    if not keypoints:
        return np.empty((0, 128), np.float32)
    return np.sqrt(found / found.sum(axis=1, keepdims=True)).astype(np.float32)


def compare_pictures(one: PictureFeatures, other: PictureFeatures) -> PictureLikeness:
    """Compare two pictures. SIFT does not match a mirror image, so `one` is tried facing both ways."""
    facings = one.keypoints, one.keypoints[:, _MIRRORED]
    keypoints = max(_count_matches(facing, other.keypoints) for facing in facings)
    return PictureLikeness(keypoints, colour_overlap(one, other))


def colour_overlap(one: PictureFeatures, other: PictureFeatures) -> float:
    return float(one.colours @ other.colours)


def _count_matches(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> int:
    """Count the pairs of keypoints that are each other's nearest and pass the ratio test."""
    if not len(ours) or len(theirs) < 2:
        return 0
    distances = np.sqrt(np.maximum(2 - 2 * ours @ theirs.T, 0))
    first, second = np.partition(distances, 1, axis=1)[:, :2].T
    mutual = distances.argmin(axis=0)[distances.argmin(axis=1)] == np.arange(len(ours))
    return int((mutual & (first < RATIO * second)).sum())
