"""Still pictures as the vision algorithms see them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.stills.kinds import FootageKind, FrameSizes
from annotator.core.video.reader import RGB, Footage, Size


@dataclass(frozen=True, eq=False)
class StillsFootage(Footage):
    """Any picture is as quick to read as any other, and threads may share one of these."""

    stills_kind: FootageKind
    count: int
    picture_sizes: FrameSizes
    usual_rate: float
    identity: Hashable
    decode: Callable[[int, Size | None], RGB]  # a frame, scaled to a size

    def __len__(self) -> int:
        return self.count

    @property
    def kind(self) -> FootageKind:
        return self.stills_kind

    @property
    def sizes(self) -> FrameSizes:
        return self.picture_sizes

    @property
    def rate(self) -> float:
        return self.usual_rate

    @property
    def key(self) -> Hashable:
        return self.identity

    @property
    def keyframes(self) -> NDArray[np.intp]:
        return np.arange(self.count)

    @property
    def damaged(self) -> frozenset[int]:
        return frozenset()

    @contextmanager
    def reader(self, size: Size | None = None) -> Iterator[Callable[[int], RGB]]:
        yield partial(self._read_one, size=size)

    def _read_one(self, frame: int, size: Size | None) -> RGB:
        if not 0 <= frame < self.count:
            raise InputError(f"there is no picture {frame}: they are numbered 0 to {self.count - 1}")
        return self.decode(frame, size)
