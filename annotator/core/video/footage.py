"""A video as the vision algorithms see it: numbered pictures of one size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from annotator.core.video.index import ROW, FrameIndex
from annotator.core.video.probe import probe
from annotator.core.video.reader import RGB, FrameReader
from annotator.core.video.source import open_source


@dataclass(frozen=True)
class Footage:
    path: Path
    index: FrameIndex
    size: tuple[int, int]  # width and height

    @classmethod
    def of(cls, path: Path) -> Self:
        """Index a file that was never ingested, by decoding it once."""
        found = probe(path)
        with open_source(path) as source:
            rows = [(each.timestamp, each.position, each.checksum, each.flags) for each in source.decode()]
        index = FrameIndex(np.array(rows, ROW), found.tick, float(found.nominal_rate))
        return cls(path, index, (found.picture.width, found.picture.height))

    def __len__(self) -> int:
        return len(self.index)

    def read(
        self, frames: Iterable[int] | None = None, size: tuple[int, int] | None = None
    ) -> Iterator[tuple[int, RGB]]:
        """Frames in the order asked, or all of them, scaled to `size`. Rising order is much the fastest."""
        with FrameReader(self.path, self.index, size) as reader:
            yield from reader.frames(frames)
