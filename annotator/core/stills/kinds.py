"""The kinds of footage, and the sizes of their frames."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


class FootageKind(StrEnum):
    VIDEO = "video"
    SEQUENCE = "sequence"  # ordered pictures of one scene, at one size
    SET = "set"  # unrelated pictures of any size

    @property
    def label(self) -> str:
        return "video" if self is FootageKind.VIDEO else f"image {self.value}"

    @property
    def frames_are_linked(self) -> bool:
        """Whether a fish on one frame can be on the next, and frames have times."""
        return self is not FootageKind.SET


class FrameSizes:
    """The upright (width, height) of each frame. Only an image set has more than one."""

    def __init__(self, sizes: Sequence[tuple[int, int]] | NDArray[np.integer[Any]]) -> None:
        rows = np.array(sizes, np.int64).reshape(-1, 2)
        self._rows = rows[:1] if (rows == rows[:1]).all() else rows

    @classmethod
    def same(cls, width: int, height: int) -> Self:
        return cls([(width, height)])

    @property
    def are_same(self) -> bool:
        return len(self._rows) == 1

    @property
    def largest(self) -> tuple[int, int]:
        """The greatest width and the greatest height, which may be of different frames."""
        width, height = self._rows.max(axis=0, initial=0).tolist()
        return width, height

    def at(self, frame: int) -> tuple[int, int]:
        width, height = self._rows[0 if self.are_same else frame].tolist()
        return width, height

    def of(self, frames: Sequence[int] | NDArray[np.integer[Any]]) -> NDArray[np.int64]:
        """An (n, 2) array with a row for each of these frames."""
        numbers = np.asarray(frames, np.intp)
        return self._rows[np.zeros_like(numbers) if self.are_same else numbers]
