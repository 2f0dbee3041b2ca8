"""Exact frames of the original file, by number."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import numpy as np
from av.video import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.video.index import FrameIndex
from annotator.core.video.picture import Numbered
from annotator.core.video.probe import probe
from annotator.core.video.seeking import decode_from
from annotator.core.video.source import ONE_THREAD, open_source

RGB = NDArray[np.uint8]


class FrameReader:
    """Reads upright RGB frames in any order; rising order is fastest. Use it in a `with`, on one thread.

    With `size`, a (width, height), frames are scaled in the same step that converts them to RGB.
    """

    def __init__(self, path: Path, index: FrameIndex, size: tuple[int, int] | None = None) -> None:
        self.picture = probe(path).picture
        self._path = path
        self._index = index
        self._size = size or (self.picture.width, self.picture.height)
        self._interpolation = "AREA" if size else "BILINEAR"
        self._scaler = VideoReformatter()
        self._stack = ExitStack()
        self._source = self._stack.enter_context(open_source(path))
        self._run: Generator[Numbered, None, None] | None = None
        self._current: Numbered | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop()
        self._stack.close()

    def frame(self, number: int) -> RGB:
        """A (height, width, 3) array that the caller may keep and change."""
        if not 0 <= number < len(self._index):
            raise InputError(f"there is no frame {number}: the video has frames 0 to {len(self._index) - 1}")
        decoded = self._advance_to(number)
        rgb = self._scaler.reformat(
            decoded, *self._size, "rgb24", interpolation=self._interpolation, **ONE_THREAD
        )
        pixels = rgb.to_ndarray()
        return np.array(pixels, np.uint8, order="C", copy=True if rgb is decoded else None)

    def frames(self, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, RGB]]:
        """The frames asked for, in that order, or all of them."""
        for number in range(len(self._index)) if numbers is None else numbers:
            yield number, self.frame(number)

    def _advance_to(self, number: int) -> VideoFrame:
        if self._run is None or not self._is_on_the_way(number):
            self._stop()
            self._run = self._pictures_from(number)
        while self._current is None or self._current[0] < number:
            self._current = next(self._run, None)
            if self._current is None:
                self._stop()
                raise InputError(f"frame {number} cannot be read: the file has changed since it was added")
        return self._current[1]

    def _is_on_the_way(self, number: int) -> bool:
        """Whether decoding onward is no more work than seeking."""
        if self._current is None or number < self._current[0]:
            return False
        bounds = [self._current[0] + 1, number - self.picture.context]
        here, there = np.searchsorted(self._index.keyframes, bounds, side="right")
        return bool(there <= here)

    def _pictures_from(self, number: int) -> Generator[Numbered, None, None]:
        start = max(0, number - self.picture.context)
        with closing(decode_from(self._source, self._path, self._index, start)) as run:
            yield from self.picture.upright((each, decoded.frame) for each, decoded in run)

    def _stop(self) -> None:
        if self._run is not None:
            self._run.close()
        self._run = self._current = None
