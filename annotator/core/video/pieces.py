"""A playback copy that is made a piece at a time, in any order, and joined once all of it is there.

The pieces at a viewer's playhead are made first. The decode that checks the video makes the rest.
"""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from io import BytesIO
from pathlib import Path

from av.video import VideoFrame

from annotator.core.video.decoder import PictureFormat
from annotator.core.video.playback import GOP_FRAMES, CopyEncoder, wrap_in_fragments, wrap_in_mp4

PIECE_FRAMES = 2 * GOP_FRAMES


@dataclass(frozen=True)
class Pieces:
    """The pieces of one video's copy, each a file of raw H.264 that appears whole or not at all."""

    folder: Path
    frame_count: int
    rate: Fraction

    def __len__(self) -> int:
        return -(-self.frame_count // PIECE_FRAMES)

    def frames(self, piece: int) -> range:
        return range(piece * PIECE_FRAMES, min((piece + 1) * PIECE_FRAMES, self.frame_count))

    def has(self, piece: int) -> bool:
        return self._path(piece).exists()

    def missing(self) -> Iterator[int]:
        return (piece for piece in range(len(self)) if not self.has(piece))

    def save(self, piece: int, packets: Iterable[bytes]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{uuid.uuid4().hex}.new"
        with draft.open("wb") as file:
            file.writelines(packets)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path(piece))

    def make(self, piece: int, picture: PictureFormat, read: Callable[[int], VideoFrame]) -> None:
        """Encode a piece from the upright pictures that `read` gives by number."""
        encoder = CopyEncoder(picture, self.rate)
        packets = [packet for number in self.frames(piece) for packet in encoder.encode(read(number))]
        self.save(piece, packets + encoder.flush())

    def as_mp4(self, piece: int) -> bytes:
        """A fragmented MP4 of the piece alone, with its frames at their times in the whole video."""
        out, frames = BytesIO(), self.frames(piece)
        with self._path(piece).open("rb") as raw:
            _check_count(wrap_in_fragments(raw, out, self.rate, frames.start), len(frames))
        return out.getvalue()

    def join(self, target: Path) -> None:
        """Write the whole copy as an ordinary MP4."""
        joined = target.with_suffix(".h264")
        with joined.open("wb") as out:
            for piece in range(len(self)):
                out.write(self._path(piece).read_bytes())
        _check_count(wrap_in_mp4(joined, target, self.rate), self.frame_count)
        joined.unlink()

    def _path(self, piece: int) -> Path:
        return self.folder / f"{piece}.h264"


def _check_count(found: int, expected: int) -> None:
    if found != expected:
        raise RuntimeError(f"The playback copy has {found} frames where the original has {expected}")


def without_header(mp4: bytes) -> bytes:
    """The fragments of a fragmented MP4, which can follow those of another."""
    start = 0
    while start < len(mp4) and mp4[start + 4 : start + 8] != b"moof":
        start += int.from_bytes(mp4[start : start + 4], "big")
    return mp4[start:]


class PieceWriter:
    """A `FrameConsumer` that makes the missing pieces, and calls `on_complete` after the last."""

    def __init__(self, pieces: Pieces, picture: PictureFormat, on_complete: Callable[[], None]) -> None:
        self._pieces, self._on_complete = pieces, on_complete
        self._encoder = CopyEncoder(picture, pieces.rate)
        self._packets: list[bytes] | None = None  # None while passing over a piece that exists

    @property
    def start(self) -> int:
        return min(next(self._pieces.missing(), len(self._pieces)) * PIECE_FRAMES, self._pieces.frame_count)

    def feed(self, number: int, picture: VideoFrame, damaged: bool) -> None:
        piece, place = divmod(number, PIECE_FRAMES)
        if place == 0 and not self._pieces.has(piece):
            self._packets = []
        if self._packets is not None:
            self._packets += self._encoder.encode(picture)
            if number == self._pieces.frames(piece)[-1]:
                self._pieces.save(piece, self._packets + self._encoder.flush())
                self._packets = None

    def finish(self) -> None:
        self._on_complete()

    def close(self) -> None:
        self._encoder.flush()
