"""The one decode of a whole video. It makes the checked index, and feeds whatever else needs every frame.

The index so far is kept on disk, so that the work survives a pause or a kill.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Self

import av
import numpy as np
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.renumbering import Renumbering
from annotator.core.video.consumer import FrameConsumer
from annotator.core.video.decoder import (
    DecodedFrame,
    NumberedFrame,
    PictureFormat,
    VideoProbe,
    open_video,
    probe_video,
)
from annotator.core.video.index import INDEX_ROW, NO_TIMESTAMP, FrameFlag, FrameIndex
from annotator.core.video.reader import decode_from

CHECKPOINT_SECONDS = 5.0
# Headers round their length, and often count a sound track that runs on a little.
_SHORTFALL_SECONDS, _SHORTFALL_SHARE = 0.5, 0.01

OnProgress = Callable[[int, int | None], None]
"""Gets the number of frames done and a guess at their total, and may raise to stop the work."""

_Decoded = tuple[int, DecodedFrame]


class _Journal:
    """The index rows so far, with a checkpoint that says how many of them are safely written.

    `signature` stands for the file and the decoder, and work saved under another signature is discarded.
    """

    def __init__(self, folder: Path, signature: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._note = folder / "checkpoint.json"
        self._signature = signature
        self._rows = (folder / "rows.bin").open("a+b")
        self._saved_at = time.monotonic()
        self.frames = self._last_checkpoint()
        self._rows.truncate(self.frames * INDEX_ROW.itemsize)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stopped_by: object, *details: object) -> None:
        with self._rows:
            if stopped_by:
                self._checkpoint()

    def rows(self) -> NDArray[np.void]:
        self._rows.seek(0)
        packed = self._rows.read()
        return np.frombuffer(packed, INDEX_ROW, count=len(packed) // INDEX_ROW.itemsize)

    def add_row(self, timestamp: int, position: int, checksum: int, flags: int) -> None:
        self._rows.write(np.array((timestamp, position, checksum, flags), INDEX_ROW).tobytes())
        self.frames += 1
        if time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            self._checkpoint()

    def _checkpoint(self) -> None:
        self._rows.flush()
        os.fsync(self._rows.fileno())
        draft = self._note.with_suffix(".new")
        draft.write_text(json.dumps({"signature": self._signature, "frames": self.frames}))
        draft.replace(self._note)
        self._saved_at = time.monotonic()

    def _last_checkpoint(self) -> int:
        try:
            note = json.loads(self._note.read_text())
        except (FileNotFoundError, ValueError):
            return 0
        if note["signature"] == self._signature and note["frames"] <= len(self.rows()):
            return int(note["frames"])
        self._note.unlink()
        return 0


@dataclass(frozen=True)
class ScanResult:
    index: FrameIndex
    warnings: list[str]
    renumbering: Renumbering | None  # if the frames are not those of the unchecked index


def check_video(
    path: Path,
    folder: Path,
    on_progress: OnProgress = lambda done, expected: None,
    *,
    unchecked: FrameIndex | None = None,
    consumers: Sequence[FrameConsumer] = (),
) -> ScanResult:
    """Index a video by decoding all of it. The work so far is kept in `folder`, which the caller removes.

    Called again with the same folder, it carries on from the last checkpoint. The consumers are those made
    for the `unchecked` index, and are fed for as long as the frames agree with it. The caller finishes them.
    """
    found, stat = probe_video(path), path.stat()
    signature = repr((stat.st_size, stat.st_mtime_ns, av.library_versions, unchecked is None))
    listed = np.empty(0, np.int64) if unchecked is None else unchecked.rows["timestamp"]
    total = len(listed) or found.expected_frames
    with _Journal(folder, signature) as journal, open_video(path) as source:
        known = FrameIndex(journal.rows(), found.tick, float(found.nominal_rate))
        if not np.array_equal(known.rows["timestamp"], listed[: len(known)]):
            consumers = ()
        feeder = _Feeder(found.picture, consumers)
        # Decoding resumes on a frame that the journal has, and so can vouch for.
        start = feeder.first_needed(max(0, len(known) - 1))

        def recorded(frames: Iterable[_Decoded]) -> Iterator[_Decoded]:
            """Record every frame, and pass on those before the first that disagrees with the tables."""
            agrees = True
            for number, each in frames:
                timestamp = each.timestamp if unchecked is None else _stated_timestamp(each)
                agrees = agrees and number < len(listed) and timestamp == listed[number]
                if number >= journal.frames:
                    resized = (each.frame.width, each.frame.height) != found.picture.stored_size
                    flags = each.flags | FrameFlag.RESIZED if resized else each.flags
                    journal.add_row(timestamp, each.position, each.checksum, flags)
                if agrees:
                    yield number, each
                on_progress(number + 1, total)

        with closing(decode_from(source, path, known, start)) as decoded:
            feeder.feed(recorded(decoded))
        index = FrameIndex(journal.rows(), found.tick, float(found.nominal_rate))
        warnings = list(_describe_damage(found, index, source.ended_badly))
    if unchecked is None or np.array_equal(listed, index.rows["timestamp"]):
        return ScanResult(index, warnings, None)
    if lost := max(0, len(listed) - len(index)):
        warnings.append(
            f"{lost:,} of the file's {len(listed):,} frames cannot be decoded, and have no number. "
            "Anything marked before this was found has moved with its picture."
        )
    return ScanResult(index, warnings, Renumbering.between(listed, index.rows["timestamp"]))


def _stated_timestamp(decoded: DecodedFrame) -> int:
    """The time that the tables have for this frame. After damage, FFmpeg's best guess may be another."""
    return NO_TIMESTAMP if decoded.frame.pts is None else decoded.frame.pts


def feed_consumers(
    path: Path,
    index: FrameIndex,
    consumers: Sequence[FrameConsumer],
    on_progress: OnProgress = lambda done, expected: None,
) -> None:
    """Decode as much of an indexed video as the consumers still need. The caller finishes them."""
    feeder = _Feeder(probe_video(path).picture, consumers)
    start = feeder.first_needed(len(index))

    def reported(frames: Iterator[_Decoded]) -> Iterator[_Decoded]:
        for number in range(start, len(index)):
            if (decoded := next(frames, None)) is None:
                raise InputError(f"frame {number} cannot be read: the file has changed since it was added")
            yield decoded
            on_progress(number + 1, len(index))

    with open_video(path) as source, closing(decode_from(source, path, index, start)) as frames:
        feeder.feed(reported(frames))


class _Feeder:
    """Makes each decoded frame upright once, for all the consumers that need it."""

    def __init__(self, picture: PictureFormat, consumers: Sequence[FrameConsumer]) -> None:
        self._picture = picture
        self._consumers = [(consumer.start, consumer) for consumer in consumers]

    def first_needed(self, at_latest: int) -> int:
        return min([at_latest, *(max(0, start - self._picture.context) for start, _ in self._consumers)])

    def feed(self, frames: Iterable[_Decoded]) -> None:
        """Goes through all the frames, even if nobody needs them."""
        damaged: set[int] = set()
        first = self.first_needed(np.iinfo(np.int64).max)

        def needed() -> Iterator[NumberedFrame]:
            for number, each in dropwhile(lambda pair: pair[0] < first, frames):
                if FrameFlag.DAMAGED in each.flags:
                    damaged.add(number)
                yield number, each.frame

        for number, picture in self._picture.upright(needed()):
            for start, consumer in self._consumers:
                if number >= start:
                    consumer.feed(number, picture, number in damaged)


def _describe_damage(found: VideoProbe, index: FrameIndex, ended_badly: bool) -> Iterator[str]:
    seconds, claimed = index.clock.duration, (found.seconds or 0) - index.jumped_seconds
    fewer = found.declared_frames is None or len(index) < found.declared_frames
    if fewer and claimed - seconds > max(_SHORTFALL_SECONDS, claimed * _SHORTFALL_SHARE):
        yield (
            f"The file seems cut short: it claims {claimed:.1f} s, and {seconds:.1f} s "
            f"({len(index):,} frames) could be decoded and were kept."
        )
    elif ended_badly:
        yield f"The end of the file is cut short or damaged. The {len(index):,} frames before it were kept."
    if len(damaged := index.flagged(FrameFlag.DAMAGED)):
        yield (
            f"The file is damaged at {len(damaged):,} of its frames, first at frame {damaged[0]}. "
            "Pictures there may be spoilt or missing."
        )
    if len(resized := index.flagged(FrameFlag.RESIZED)):
        yield (
            f"The picture changes size at frame {resized[0]}. "
            f"All frames are scaled to {found.picture.width}x{found.picture.height}."
        )
