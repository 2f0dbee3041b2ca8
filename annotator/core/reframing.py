"""Moves marks from the pixels that they were made on to those of the footage: another size, or turned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from annotator.core.annotation import Annotation, Bools, Contour, Floats, Ints, Track

Size = tuple[int, int]

UPRIGHT = 1
DECIMALS = 2  # of a pixel
# A resized frame's sides are rounded, often to even numbers, as 1920x1080 is to 854x480.
ROUNDING_PIXELS, ROUNDING_SHARE = 2, 0.02
# For each EXIF orientation, where a stored point (x, y, 1) is shown. Both are in fractions of the picture.
_TURNS = np.array(
    [
        [[1, 0, 0], [0, 1, 0]],
        [[-1, 0, 1], [0, 1, 0]],
        [[-1, 0, 1], [0, -1, 1]],
        [[1, 0, 0], [0, -1, 1]],
        [[0, 1, 0], [1, 0, 0]],
        [[0, -1, 1], [1, 0, 0]],
        [[0, -1, 1], [-1, 0, 1]],
        [[0, 1, 0], [-1, 0, 1]],
    ],
    dtype=np.float64,
)


def same_shape(one: Size, other: Size) -> bool:
    """Whether one frame can be the other resized, with nothing cropped, padded or stretched."""
    if one == other:
        return True
    small, large = sorted((sorted(one), sorted(other)))
    if (one[0] - one[1]) * (other[0] - other[1]) < 0:
        return False
    misfit = abs(small[0] - large[0] * small[1] / large[1])
    return misfit <= min(ROUNDING_PIXELS, ROUNDING_SHARE * small[0])


def fits_frame(marked: Size, frame: Size, pixel_aspect: float = 1) -> bool:
    """Whether marks made at this size can be scaled to a video's frame, as it is stored or as it is shown."""
    return same_shape(marked, frame) or same_shape(marked, (round(frame[0] * pixel_aspect), frame[1]))


def stored_size(upright: Size, orientation: int) -> Size:
    """A picture's size before EXIF turns it. Orientations 5 to 8 lay it on its side."""
    return (upright[1], upright[0]) if orientation >= 5 else upright


def is_unturned(marked: Size, upright: Size, orientation: int) -> bool:
    """Whether marks of this size can only have been made on the picture as stored, with its EXIF ignored."""
    return not same_shape(marked, upright) and same_shape(marked, stored_size(upright, orientation))


def format_size(size: Size) -> str:
    return f"{size[0]}×{size[1]}"


@dataclass(frozen=True)
class Reframing:
    """An affine map for each frame. The last one holds for all later frames, so a video needs only one."""

    matrices: Floats  # (n, 2, 3)

    @classmethod
    def between(cls, marked: ArrayLike, upright: ArrayLike, orientations: ArrayLike = UPRIGHT) -> Self:
        """From one size or one for each frame. Marks are turned by `orientations`, and then scaled."""
        old, new = (np.asarray(sizes, dtype=np.float64).reshape(-1, 2) for sizes in (marked, upright))
        turns = _TURNS[np.atleast_1d(orientations) - UPRIGHT]
        return cls(new[:, :, None] * turns / np.hstack([old, np.ones((len(old), 1))])[:, None, :])

    def _at(self, frames: Ints) -> Floats:
        return self.matrices[np.minimum(frames, len(self.matrices) - 1)]

    def moves(self, frames: Ints) -> Bools:
        """For each frame, whether its marks change."""
        return np.asarray((self._at(frames) != _TURNS[0]).any(axis=(1, 2)))

    def boxes(self, frames: ArrayLike, boxes: ArrayLike) -> Floats:
        numbers, given = np.asarray(frames, dtype=np.int64), np.asarray(boxes, np.float64).reshape(-1, 4)
        matrices = self._at(numbers)
        corners = given.reshape(-1, 2, 2).cumsum(axis=1) @ matrices[:, :, :2].transpose(0, 2, 1)
        corners = np.sort((corners + matrices[:, None, :, 2]).round(DECIMALS), axis=1) + 0.0  # never -0
        moved = np.hstack([corners[:, 0], (corners[:, 1] - corners[:, 0]).round(DECIMALS)])
        return np.where(self.moves(numbers)[:, None], moved, given)

    def contours(self, frames: Ints, contours: Sequence[Contour | None]) -> list[Contour | None]:
        moved, last = list(contours), len(self.matrices) - 1
        for row in np.flatnonzero(self.moves(frames)).tolist():
            if (ring := moved[row]) is not None:
                matrix = self.matrices[min(frames[row], last)]
                moved[row] = (ring @ matrix[:, :2].T + matrix[:, 2]).round(DECIMALS)
        return moved

    def track(self, track: Track) -> Track:
        if not self.moves(track.frames).any():
            return track
        contours = tuple(self.contours(track.frames, track.contours))
        return replace(track, boxes=self.boxes(track.frames, track.boxes), contours=contours)

    def annotation(self, annotation: Annotation) -> Annotation:
        return replace(annotation, tracks=tuple(map(self.track, annotation.tracks)))


def describe_other_shape(marked: Size, size: Size, name: str) -> str:
    return (
        f"its marks were made at {format_size(marked)}, and '{name}' is {format_size(size)}, which is "
        "another shape. A cropped, padded or stretched copy would misplace the fish"
    )


def describe_scaling(marked: Size, size: Size) -> str:
    return f"Marks made at {format_size(marked)} were scaled to the video's {format_size(size)}"
