"""Reads exact frames of the original file, by number. `Footage` is what the vision algorithms see.

Decoding from the middle of a file gives the same result as decoding from its start.
"""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Self

import av
import numpy as np
from av.video import VideoFrame
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.stills.kinds import FootageKind, FrameSizes
from annotator.core.video.colour import ColourConverter
from annotator.core.video.decoder import (
    DecodedFrame,
    NumberedFrame,
    VideoDecoder,
    open_video,
    probe_video,
)
from annotator.core.video.index import INDEX_ROW, FrameFlag, FrameIndex

# Containers seek approximately, and timestamps may repeat or be absent, so neither is trusted. After a
# seek, counting starts at a keyframe recognised by its byte offset and picture, and every frame from
# there on must match the index. Failing that we go further back, in the end to the start of the file.
#
# An unchecked index has no checksums, but it is made only for a file whose timestamps are sound. Each frame
# is then known by its own timestamp, so a frame that is lost moves no other.

_KEYFRAMES_BACK = (0, 1, 3, 15)


def decode_from(
    source: VideoDecoder, path: Path, index: FrameIndex, start: int
) -> Generator[tuple[int, DecodedFrame], None, None]:
    """Decode from frame `start` to the end of the file, which may lie past the end of a partial index."""
    checked = index.checked
    # A palette comes with the packets before the frames that use it, and a seek would skip those.
    for back in () if source.has_palette else _KEYFRAMES_BACK:
        place = int(np.searchsorted(index.keyframes, start, side="right")) - 1 - back
        if place < 0 or index.keyframes[place] == 0:
            break
        for number, decoded in decode_at_keyframe(source, index, int(index.keyframes[place]), start):
            if checked and number < len(index) and decoded.checksum != index.rows["checksum"][number]:
                break
            if number >= start:
                yield number, decoded
                start = number + 1
        else:
            if start >= len(index):
                return
    # Only a newly opened file is sure to be at its very start.
    with open_video(path) as fresh:
        yield from islice(_number_frames(fresh.decode(), index, 0), start, None)
        source.ended_badly = fresh.ended_badly


def decode_at_keyframe(
    source: VideoDecoder, index: FrameIndex, key: int, start: int
) -> Iterator[tuple[int, DecodedFrame]]:
    """Seek to frame `key`. Gives numbered frames from a keyframe at or before `start`, if it found one."""
    row = index.rows[key]
    try:
        source.seek(int(row["timestamp"]), int(row["position"]))
    except av.FFmpegError:
        return
    frames = source.decode()
    for decoded in frames:
        if FrameFlag.KEY not in decoded.flags:
            continue
        if index.checked:
            number = index.keyframe_at(decoded.position, decoded.checksum)
        else:
            # Tables may call a frame a keyframe that is none, so the decoder has to say so too.
            number = index.frame_stamped(decoded.frame.pts) if decoded.frame.key_frame else None
        if number is not None and number <= start:
            yield from _number_frames(chain([decoded], frames), index, number)
            return
        if decoded.position >= row["position"]:
            return


def _number_frames(
    frames: Iterable[DecodedFrame], index: FrameIndex, first: int
) -> Iterator[tuple[int, DecodedFrame]]:
    """Number frames from `first`, with no gap.

    Where an unchecked index lists a frame that cannot be decoded, the picture before it stands in.
    """
    if index.checked:
        yield from enumerate(frames, first)
        return
    due, held = first, None
    for decoded in frames:
        number = index.frame_stamped(decoded.frame.pts)
        if number is not None and number >= due:
            yield from zip(range(due, number), repeat(held or decoded))
            yield number, decoded
            due, held = number + 1, decoded
    if held:
        yield from zip(range(due, len(index)), repeat(held))


RGB = NDArray[np.uint8]
Size = tuple[int, int]  # width and height
THUMBNAIL_WIDTH = 480


class FrameReader:
    """Reads upright RGB frames in any order; rising order is fastest. Use it in a `with`, on one thread.

    With `size`, a (width, height), frames are scaled in the same step that converts them to RGB. The last
    `kept_frames` that were decoded can be read again at no cost.
    """

    def __init__(
        self, path: Path, index: FrameIndex, size: tuple[int, int] | None = None, *, kept_frames: int = 1
    ) -> None:
        self.picture = probe_video(path).picture
        self._path = path
        self._index = index
        self._size = size
        self._converter = ColourConverter(self.picture.colour)
        self._stack = ExitStack()
        self._source = self._stack.enter_context(open_video(path))
        self._run: Generator[NumberedFrame, None, None] | None = None
        self._kept_frames = max(1, kept_frames)
        self._recent: deque[NumberedFrame] = deque(maxlen=self._kept_frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop()
        self._stack.close()

    def frame(self, number: int) -> RGB:
        """A (height, width, 3) array that the caller may keep and change."""
        return self._converter.to_rgb(self.decoded(number), self._size)

    def decoded(self, number: int) -> VideoFrame:
        """The upright frame at full size, in the file's own pixel format and colours."""
        if not 0 <= number < len(self._index):
            raise InputError(f"there is no frame {number}: the video has frames 0 to {len(self._index) - 1}")
        return self._advance_to(number)

    def frames(self, numbers: Iterable[int] | None = None) -> Iterator[tuple[int, RGB]]:
        """The frames asked for, in that order, or all of them."""
        for number in range(len(self._index)) if numbers is None else numbers:
            yield number, self.frame(number)

    def frames_before(self, number: int) -> float:
        """How many frames it has to decode to reach this one. It is infinite if a seek is less work."""
        if not self._recent or number < self._recent[0][0]:
            return math.inf
        latest = self._recent[-1][0]
        bounds = [latest + 1, number - self.picture.context]
        here, there = np.searchsorted(self._index.keyframes, bounds, side="right")
        return math.inf if there > here and not self._source.has_palette else max(0, number - latest)

    def _advance_to(self, number: int) -> VideoFrame:
        if self._run is None or self.frames_before(number) == math.inf:
            self._stop()
            self._run = self._pictures_from(number)
        while not self._recent or self._recent[-1][0] < number:
            picture = next(self._run, None)
            if picture is None:
                self._stop()
                raise InputError(f"frame {number} cannot be read: the file has changed since it was added")
            self._recent.append(picture)
        return self._recent[number - self._recent[0][0]][1]

    def _pictures_from(self, number: int) -> Generator[NumberedFrame, None, None]:
        """It starts a little early, with the frames to be kept that have to be decoded in any case."""
        context, keyframes = self.picture.context, self._index.keyframes
        key = int(keyframes[keyframes <= number - context].max(initial=0))
        first = min(number, max(key + context, number + 1 - self._kept_frames))
        start = max(0, first - context)
        with closing(decode_from(self._source, self._path, self._index, start)) as run:
            pictures = self.picture.upright((each, decoded.frame) for each, decoded in run)
            yield from (each for each in pictures if each[0] >= first)

    def _stop(self) -> None:
        if self._run is not None:
            self._run.close()
        self._run = None
        self._recent.clear()


class Footage(ABC):
    """Upright frames, numbered from 0: those of a video, an image sequence or an image set."""

    @classmethod
    def of(cls, path: Path) -> "VideoFootage":
        """Index a video file that was never ingested, by decoding it once."""
        return VideoFootage.of(path)

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def kind(self) -> FootageKind: ...

    @property
    @abstractmethod
    def sizes(self) -> FrameSizes: ...

    @property
    def size(self) -> Size:
        """Of every frame, except in an image set, where it is only the largest."""
        return self.sizes.largest

    @property
    @abstractmethod
    def rate(self) -> float:
        """Frames a second, for choosing a stride."""

    @property
    @abstractmethod
    def key(self) -> Hashable:
        """Tells this footage from any other, for a cache."""

    @property
    @abstractmethod
    def keyframes(self) -> NDArray[np.intp]:
        """The frames that are quick to jump to."""

    @property
    @abstractmethod
    def damaged(self) -> frozenset[int]:
        """The frames that decode with faults."""

    @abstractmethod
    def reader(self, size: Size | None = None) -> AbstractContextManager[Callable[[int], RGB]]:
        """A function from a frame's number to its pixels, scaled to `size`. Use it on one thread."""

    def read(
        self, frames: Iterable[int] | None = None, size: Size | None = None
    ) -> Iterator[tuple[int, RGB]]:
        """Frames in the order asked, or all of them, scaled to `size`. Rising order is much the fastest."""
        with self.reader(size) as read_frame:
            for number in range(len(self)) if frames is None else frames:
                yield number, read_frame(number)

    def thumbnail(self, pixel_aspect: float = 1) -> RGB:
        """A small picture from near the middle, in the shape that it has on screen."""
        middle, keys = len(self) // 2, self.keyframes
        # The keyframe before the middle is quick to reach, but the first is often black or above water.
        number = int(max(keys[(keys > 0) & (keys <= middle)], default=middle))
        [(_, pixels)] = self.read([number], thumbnail_size(self.sizes.at(number), pixel_aspect))
        return pixels


def thumbnail_size(size: Size, pixel_aspect: float = 1, longest: int = THUMBNAIL_WIDTH) -> Size:
    shape = size[0] * pixel_aspect / size[1]
    width = longest * min(1.0, shape)
    return max(1, round(width)), max(1, round(width / shape))


@dataclass(frozen=True)
class VideoFootage(Footage):
    path: Path
    index: FrameIndex
    frame_size: Size

    @classmethod
    def of(cls, path: Path) -> Self:
        found = probe_video(path)
        with open_video(path) as source:
            rows = [(each.timestamp, each.position, each.checksum, each.flags) for each in source.decode()]
        index = FrameIndex(np.array(rows, INDEX_ROW), found.tick, float(found.nominal_rate))
        return cls(path, index, (found.picture.width, found.picture.height))

    def __len__(self) -> int:
        return len(self.index)

    @property
    def kind(self) -> FootageKind:
        return FootageKind.VIDEO

    @property
    def sizes(self) -> FrameSizes:
        return FrameSizes.same(*self.frame_size)

    @property
    def size(self) -> Size:
        return self.frame_size

    @property
    def rate(self) -> float:
        return self.index.rate

    @property
    def key(self) -> Hashable:
        return self.path

    @property
    def keyframes(self) -> NDArray[np.intp]:
        return self.index.keyframes

    @property
    def damaged(self) -> frozenset[int]:
        return frozenset(self.index.flagged(FrameFlag.DAMAGED).tolist())

    @contextmanager
    def reader(self, size: Size | None = None) -> Iterator[Callable[[int], RGB]]:
        with FrameReader(self.path, self.index, size) as reader:
            yield reader.frame
