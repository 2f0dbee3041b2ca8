"""The frames that someone looked at."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Coverage:
    """A set of frames, held as sorted, disjoint, half-open `(start, stop)` ranges."""

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, ranges: Iterable[Sequence[int]]) -> Coverage:
        """Builds a coverage from ranges in any order, which may overlap or be empty."""
        merged: list[tuple[int, int]] = []
        for start, stop in sorted((int(a), int(b)) for a, b in ranges if b > a):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], stop))
            else:
                merged.append((start, stop))
        return cls(tuple(merged))

    @classmethod
    def span(cls, start: int, stop: int) -> Coverage:
        """The frames from `start` up to, but not including, `stop`."""
        return cls.of([(start, stop)])

    @classmethod
    def whole(cls, frame_count: int) -> Coverage:
        return cls.span(0, frame_count)

    @classmethod
    def of_frames(cls, frames: ArrayLike) -> Coverage:
        rising = np.sort(np.asarray(frames, dtype=np.int64), axis=None)
        if not len(rising):
            return cls()
        last = (rising[1:] > rising[:-1] + 1).nonzero()[0]
        if not len(last):
            return cls(((int(rising[0]), int(rising[-1]) + 1),))
        starts = [int(rising[0]), *rising[last + 1].tolist()]
        stops = [*(rising[last] + 1).tolist(), int(rising[-1]) + 1]
        return cls(tuple(zip(starts, stops, strict=True)))

    @classmethod
    def union(cls, parts: Iterable[Coverage]) -> Coverage:
        return cls.of(span for part in parts for span in part.ranges)

    @property
    def hull(self) -> Coverage:
        """Every frame from its first to its last, including those in its gaps."""
        return Coverage(((self.ranges[0][0], self.ranges[-1][1]),)) if self.ranges else self

    def __len__(self) -> int:
        return sum(stop - start for start, stop in self.ranges)

    def __or__(self, other: Coverage) -> Coverage:
        return Coverage.of(self.ranges + other.ranges)

    def __sub__(self, other: Coverage) -> Coverage:
        edges = np.unique(self.ranges + other.ranges)
        kept = self.contains(edges[:-1]) & ~other.contains(edges[:-1])
        return Coverage.of(zip(edges[:-1][kept], edges[1:][kept], strict=True))

    def __and__(self, other: Coverage) -> Coverage:
        return self - (self - other)

    def __invert__(self) -> Coverage:
        """All the frames that it lacks, however long the video is."""
        return Coverage.whole(np.iinfo(np.int64).max) - self

    def contains(self, frames: ArrayLike) -> NDArray[np.bool_]:
        """For each frame, whether it is covered."""
        edges = np.asarray(self.ranges, dtype=np.int64).ravel()
        return np.searchsorted(edges, np.asarray(frames), side="right") % 2 == 1

    def frames(self) -> NDArray[np.int64]:
        return np.concatenate([np.empty(0, np.int64), *(np.arange(a, b) for a, b in self.ranges)])

    def as_lists(self) -> list[list[int]]:
        return [list(pair) for pair in self.ranges]
