"""Whether pictures that were cut from a video are numbered from 0, as CVAT and OpenCV scripts do, or from 1,
as FFmpeg and Ultralytics do. Numbers are only believed where they allow one reading.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats, Ints

COMPARED_PICTURES = 8
COMPARED_WIDTH = 320  # pixels
SAME_SCENE = 0.5  # the least correlation of a frame with a picture of it, however that was recoloured
FLAT = 2.0  # grey levels: a picture that varies less shows nothing
STILL = 0.1  # grey levels: frames that differ less cannot be told apart
LEANING = 0.3  # of the way from one frame to the next, within which a picture is of that frame

Pixels = NDArray[np.uint8]


class Comparison(NamedTuple):
    """The picture numbered n, with frames n - 1 and n. All are of one size."""

    picture: Pixels
    before: Pixels
    same: Pixels


def first_number_from_range(numbers: Ints, frame_count: int | None) -> int | None:
    """Only counting from 0 gives a 0, and only counting from 1 ends at the number of frames."""
    if numbers.min() == 0:
        return 0
    return 1 if numbers.max() == frame_count else None


def first_number_from_pictures(comparisons: Sequence[Comparison]) -> int | None:
    """Projects each picture on to the change between its two frames, which averages JPEG's noise away.

    A picture of neither frame, as when one was saved each second, falls near the middle and settles nothing.
    """
    along = change = 0.0
    for picture, before, same in comparisons:
        step = _centred(before) - _centred(same)
        along += float((_centred(picture) - _centred(same)) @ step) / len(step)
        change += float(step @ step) / len(step)
    if change <= STILL**2 * len(comparisons):
        return None
    return next((first for first in (0, 1) if abs(along / change - first) < LEANING), None)


def show_another_scene(comparisons: Sequence[Comparison]) -> bool:
    """Whether most of the pictures are plainly of neither of their frames."""
    unlike = sum(
        _is_unlike(picture, before) and _is_unlike(picture, same) for picture, before, same in comparisons
    )
    return 2 * unlike > len(comparisons)


def _is_unlike(picture: Pixels, frame: Pixels) -> bool:
    one, other = _centred(picture), _centred(frame)
    return bool(min(one.std(), other.std()) > FLAT and np.corrcoef(one, other)[0, 1] < SAME_SCENE)


def _centred(pixels: Pixels) -> Floats:
    grey = pixels.mean(axis=2).ravel()
    return np.asarray(grey - grey.mean())
