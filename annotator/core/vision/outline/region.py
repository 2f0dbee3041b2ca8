"""The part of a picture that an outliner works on, and the way back from its mask to the picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Contour, Floats, Ints
from annotator.core.video.reader import RGB
from annotator.core.vision.tracing import trace

MIN_SIDE = 16


@dataclass(frozen=True)
class Region:
    """A rectangle of whole pixels inside the picture. It is resampled to a square, whatever its shape."""

    x: int
    y: int
    w: int
    h: int

    @classmethod
    def around(cls, picture: RGB, centre: Floats, sides: Floats | float) -> Self:
        """A region of this size around `centre`, moved to fit in the picture, and cut if it is too large."""
        limit = np.array(picture.shape[1::-1])
        size = np.minimum(np.maximum(np.round(sides), MIN_SIDE), limit)
        low = np.round(centre - size / 2).clip(0, limit - size)
        return cls(*map(int, low), *map(int, size))

    @property
    def size(self) -> Floats:
        return np.array([self.w, self.h], np.float64)

    def cut(self, picture: RGB, side: int) -> RGB:
        part = picture[self.y : self.y + self.h, self.x : self.x + self.w]
        how = cv2.INTER_AREA if min(self.w, self.h) > side else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(part, (side, side), interpolation=how), np.uint8)

    def to_shares(self, points: Floats) -> Floats:
        """Picture coordinates as shares of the region's width and height."""
        return (points - (self.x, self.y)) / self.size

    def contains(self, points: Floats) -> Bools:
        return np.abs(self.to_shares(points) - 0.5).max(axis=1) <= 0.5

    def cells(self, points: Floats, side: int) -> tuple[Ints, Ints]:
        """The rows and columns under these points, in a square of `side` pixels."""
        columns, rows = (self.to_shares(points) * side).astype(np.int64).clip(0, side - 1).T
        return rows, columns

    def contour(self, mask: NDArray) -> Contour | None:
        ring = trace(mask)
        return None if ring is None else ring / len(mask) * self.size + (self.x, self.y)
