"""Keeps a few frame readers open between requests.

A new reader has to decode from the keyframe before its frame, which takes seconds in footage with long groups
of pictures. One that stayed open has the next frame after decoding only that.
"""

import atexit
import math
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from annotator.core.video.reader import RGB, FrameReader, VideoFootage

MAX_IDLE_READERS = 4  # one of 4K footage holds some 300 MB
PLACES_PER_VIDEO = 2  # a reader is left where it is for a jump, since someone else may be working there
IDLE_SECONDS = 120  # after this long with no reading, the files are closed and the memory is given back
KEPT_PIXELS = 32_000_000  # of the frames just passed, for stepping back: 15 of 1080p
MAX_KEPT_FRAMES = 30

Size = tuple[int, int] | None


@dataclass(frozen=True, eq=False)
class _IdleReader:
    footage: VideoFootage
    size: Size
    reader: FrameReader


class ReaderPool:
    """Lends each reader to one thread at a time. Threads that read at once get a reader each."""

    def __init__(self) -> None:
        self._idle: list[_IdleReader] = []  # the one used last comes last
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    @contextmanager
    def borrow(self, footage: VideoFootage, first: int, size: Size = None) -> Iterator[FrameReader]:
        """A reader of the footage, if possible one that is about to reach the frame `first`."""
        kept_frames = KEPT_PIXELS // (footage.size[0] * footage.size[1])
        reader = self._take(footage, first, size) or FrameReader(
            footage.path, footage.index, size, kept_frames=min(kept_frames, MAX_KEPT_FRAMES)
        )
        try:
            yield reader
        except GeneratorExit:  # the borrower only stopped early, so the reader is sound
            self._give_back(_IdleReader(footage, size, reader))
            raise
        except BaseException:
            reader.close()
            raise
        self._give_back(_IdleReader(footage, size, reader))

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for each in idle:
            each.reader.close()

    def _take(self, footage: VideoFootage, first: int, size: Size) -> FrameReader | None:
        with self._lock:
            alike = [each for each in self._idle if each.footage == footage and each.size == size]
            nearest = min(alike, key=lambda each: each.reader.frames_before(first), default=None)
            if nearest is None:
                return None
            if nearest.reader.frames_before(first) == math.inf and len(alike) < PLACES_PER_VIDEO:
                return None
            self._idle.remove(nearest)
            return nearest.reader

    def _give_back(self, idle: _IdleReader) -> None:
        with self._lock:
            self._idle.append(idle)
            oldest = self._idle.pop(0) if len(self._idle) > MAX_IDLE_READERS else None
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(IDLE_SECONDS, self.close_idle)
            self._timer.daemon = True
            self._timer.start()
        if oldest:
            oldest.reader.close()


reader_pool = ReaderPool()
atexit.register(reader_pool.close_idle)


class PooledFootage(VideoFootage):
    """Footage for someone who is waiting, and will soon ask for frames nearby. Threads may share one."""

    def read(self, frames: Iterable[int] | None = None, size: Size = None) -> Iterator[tuple[int, RGB]]:
        numbers = iter(range(len(self)) if frames is None else frames)
        first = next(numbers, None)
        if first is not None:
            with reader_pool.borrow(self, first, size) as reader:
                yield from reader.frames(chain([first], numbers))
