"""One decoding pass that makes a video's index, playback copy and thumbnail.

The work so far is kept on disk, so that it survives a pause or a kill. What it will cost is estimated by
transcoding a little of the footage on this machine.
"""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Self

import av
import numpy as np
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.video import playback
from annotator.core.video.decoder import (
    DecodedFrame,
    NumberedFrame,
    PictureFormat,
    VideoProbe,
    open_video,
    probe_video,
)
from annotator.core.video.index import INDEX_ROW, FrameFlag, FrameIndex
from annotator.core.video.reader import decode_from


class TranscodeJournal:
    """The index rows and encoded frames so far, with a checkpoint that says how much of each is complete.

    Both files are only appended to. `signature` stands for the source file and the settings, and work that
    was saved under another signature is discarded.
    """

    def __init__(self, folder: Path, signature: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.stream_path = folder / "stream.h264"
        self._note = folder / "checkpoint.json"
        self._signature = signature
        self._rows = (folder / "rows.bin").open("a+b")
        self._stream = self.stream_path.open("ab")
        self.frames, size = self._last_checkpoint()
        self._rows.truncate(self.frames * INDEX_ROW.itemsize)
        self._stream.truncate(size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._rows, self._stream:
            pass

    def rows(self) -> NDArray[np.void]:
        self._rows.seek(0)
        packed = self._rows.read()
        return np.frombuffer(packed, INDEX_ROW, count=len(packed) // INDEX_ROW.itemsize)

    def add_row(self, timestamp: int, position: int, checksum: int, flags: int) -> None:
        self._rows.write(np.array((timestamp, position, checksum, flags), INDEX_ROW).tobytes())

    def add_frame(self, packet: bytes) -> None:
        self._stream.write(packet)
        self.frames += 1

    def checkpoint(self) -> None:
        """Save the progress. Call it between two groups of pictures, where a new encoder can take over."""
        for file in (self._rows, self._stream):
            file.flush()
            os.fsync(file.fileno())
        note = {"signature": self._signature, "frames": self.frames, "size": self.stream_path.stat().st_size}
        draft = self._note.with_suffix(".new")
        draft.write_text(json.dumps(note))
        draft.replace(self._note)

    def _last_checkpoint(self) -> tuple[int, int]:
        try:
            note = json.loads(self._note.read_text())
        except (FileNotFoundError, ValueError):
            return 0, 0
        if (
            note["signature"] == self._signature
            and note["size"] <= self.stream_path.stat().st_size
            and note["frames"] <= len(self.rows())
        ):
            return note["frames"], note["size"]
        self._note.unlink()
        return 0, 0


CHECKPOINT_SECONDS = 5.0
# Headers round their length, and often count a sound track that runs on a little.
_SHORTFALL_SECONDS, _SHORTFALL_SHARE = 0.5, 0.01

OnProgress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class TranscodeResult:
    picture: PictureFormat
    codec: str
    index: FrameIndex
    playback: Path
    playback_rate: Fraction
    thumbnail: Path
    warnings: list[str]


def transcode_video(
    path: Path, folder: Path, on_progress: OnProgress = lambda done, expected: None
) -> TranscodeResult:
    """Make a video's index, playback copy and thumbnail in `folder`, which the caller removes afterwards.

    Called again with the same folder, it carries on from the last checkpoint. `on_progress` gets the number
    of frames done and a guess at their total, and may raise to stop the work.
    """
    found, stat = probe_video(path), path.stat()
    signature = repr((stat.st_size, stat.st_mtime_ns, av.library_versions, playback.X264_OPTIONS))
    with TranscodeJournal(folder, signature) as journal:
        ended_badly = _encode_remaining(path, found, journal, on_progress)
        index = FrameIndex(journal.rows(), found.tick, float(found.nominal_rate))
    rate = playback.playback_rate(index.rate)
    copy, thumbnail = folder / "playback.mp4", folder / "thumbnail.jpg"
    count = playback.wrap_in_mp4(journal.stream_path, copy, rate)
    if count != len(index):
        raise RuntimeError(f"The playback copy has {count} frames where the original has {len(index)}")
    playback.write_thumbnail(copy, thumbnail, found.picture.pixel_aspect)
    warnings = list(_describe_damage(found, index, ended_badly))
    return TranscodeResult(found.picture, found.codec, index, copy, rate, thumbnail, warnings)


def _encode_remaining(
    path: Path, found: VideoProbe, journal: TranscodeJournal, on_progress: OnProgress
) -> bool:
    """Encode the remaining frames into the journal, and return whether the file's end was unreadable."""
    picture, done = found.picture, journal.frames
    known = FrameIndex(journal.rows(), found.tick, float(found.nominal_rate))
    # Decoding resumes on the last frame done, which the index can vouch for and deinterlacing needs.
    with open_video(path) as source, closing(decode_from(source, path, known, max(0, done - 1))) as decoded:
        pictures = picture.upright(_record_in_journal(decoded, journal, picture))
        remaining = (each for each in pictures if each[0] >= done)
        saved_at = time.monotonic()
        for packet in playback.encode_h264(remaining, picture, found.nominal_rate):
            journal.add_frame(packet)
            if journal.frames % playback.GOP_FRAMES == 0:
                if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    journal.checkpoint()
                    saved_at = time.monotonic()
                on_progress(journal.frames, found.expected_frames)
        return source.ended_badly


def _record_in_journal(
    frames: Iterator[tuple[int, DecodedFrame]], journal: TranscodeJournal, picture: PictureFormat
) -> Iterator[NumberedFrame]:
    already = journal.frames
    for number, each in frames:
        if number >= already:
            resized = (each.frame.width, each.frame.height) != picture.stored_size
            flags = each.flags | FrameFlag.RESIZED if resized else each.flags
            journal.add_row(each.timestamp, each.position, each.checksum, flags)
        yield number, each.frame


def _describe_damage(found: VideoProbe, index: FrameIndex, ended_badly: bool) -> Iterator[str]:
    seconds, claimed = len(index) / index.rate, found.seconds or 0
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


_SAMPLED_FILES = 4
_SAMPLED_PIXELS = 50_000_000
_MAX_SAMPLED_GOPS = 10


@dataclass(frozen=True)
class TranscodeEstimate:
    footage_seconds: float
    work_seconds: float
    playback_bytes: float


def estimate_transcode(paths: Sequence[Path]) -> TranscodeEstimate | None:
    """Estimate the cost of transcoding these files, from a few of them, scaled up by file size.

    Returns None if none of those few states its length.
    """
    count = min(len(paths), _SAMPLED_FILES)
    chosen = [paths[(2 * place + 1) * len(paths) // (2 * count)] for place in range(count)]
    trials = {path: trial for path in chosen if (trial := _time_trial(path))}
    if not trials:
        return None
    scale = sum(path.stat().st_size for path in paths) / sum(path.stat().st_size for path in trials)
    return TranscodeEstimate(
        footage_seconds=scale * sum(each.footage_seconds for each in trials.values()),
        work_seconds=scale * sum(each.work_seconds for each in trials.values()),
        playback_bytes=scale * sum(each.playback_bytes for each in trials.values()),
    )


def _time_trial(path: Path) -> TranscodeEstimate | None:
    try:
        found = probe_video(path)
    except InputError:
        return None
    if not found.seconds or not found.expected_frames:
        return None
    picture = found.picture
    groups = min(
        _MAX_SAMPLED_GOPS, max(1, _SAMPLED_PIXELS // (picture.width * picture.height * playback.GOP_FRAMES))
    )
    started = time.monotonic()
    with open_video(path) as source:
        decoded = enumerate(each.frame for each in islice(source.decode(), groups * playback.GOP_FRAMES))
        packets = playback.encode_h264(picture.upright(decoded), picture, found.nominal_rate)
        sizes = [len(packet) for packet in packets]
    scale = found.expected_frames / len(sizes)
    return TranscodeEstimate(found.seconds, (time.monotonic() - started) * scale, sum(sizes) * scale)
