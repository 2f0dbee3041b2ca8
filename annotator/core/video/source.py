"""Opens a video file, and nothing else, and decodes it the one way that defines frame numbers."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.codec.context import Flags
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoFrame, VideoStream

from annotator.core.errors import InputError
from annotator.core.video.index import NO_POSITION, NO_TIMESTAMP, Flag

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".h265", ".hevc", ".m2t", ".m2ts", ".m4v", ".mkv"}
    | {".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
)
MAX_PIXELS = 8192 * 4352
DEFAULT_RATE = Fraction(25)

# These have no index of their own, so they are entered by byte offset rather than by time.
_STREAM_FORMATS = ("mpegts", "mpeg", "mpegvideo", "h264", "hevc", "m4v")
# Playlist formats (hls, concat, dash, sdp...) are absent, and with no protocol allowed FFmpeg
# cannot open anything but the file object it is handed.
_FORMATS = ("mov", "matroska", "avi", "flv", "asf", "mxf", "ogg", "dv", *_STREAM_FORMATS)
_OPEN_OPTIONS = {"format_whitelist": ",".join(_FORMATS), "protocol_whitelist": "none"}
_LIMITS = {"max_pixels": str(MAX_PIXELS)}
_CHECKSUM_ROW_STEP = 4

# macOS 13 on Apple silicon has wheels of PyAV only up to version 15.
_OLD_PYAV = int(av.__version__.partition(".")[0]) < 17
# An old one crashes if it is given options and then finds more streams, as in FLV. The size is checked later.
_PROBE_LIMITS = {} if _OLD_PYAV else _LIMITS
# A new one converts a frame on every core unless told otherwise.
ONE_THREAD: dict[str, Any] = {} if _OLD_PYAV else {"threads": 1}


@dataclass(frozen=True, slots=True)
class Decoded:
    frame: VideoFrame
    timestamp: int
    position: int
    checksum: int
    flags: Flag


class Source:
    """Decodes the picture stream of an open file."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self.container = container
        self.stream = stream
        self.ended_badly = False
        # Frame threading stays off: after a damaged packet it loses frames, by a number that depends
        # on the machine's cores, and frame numbers must be the same everywhere.
        stream.thread_type = "SLICE"
        stream.codec_context.flags |= Flags.copy_opaque
        stream.codec_context.options = dict(_LIMITS)

    @property
    def nominal_rate(self) -> Fraction:
        return self.stream.guessed_rate or self.stream.average_rate or DEFAULT_RATE

    @property
    def tick(self) -> float:
        return float(self.stream.time_base or 1 / self.nominal_rate)

    @property
    def declared_seconds(self) -> float | None:
        """The length that the header states. It may be wrong, so use it only for estimates."""
        if self.stream.duration:
            return self.stream.duration * self.tick
        return self.container.duration / av.time_base if self.container.duration else None

    def seek(self, timestamp: int, position: int) -> None:
        """Move near a keyframe. The caller has to find out where it really landed."""
        if self.container.format.name in _STREAM_FORMATS:
            self.container.seek(position, unsupported_byte_offset=True)
        else:
            self.container.seek(timestamp, stream=self.stream)

    def decode(self) -> Iterator[Decoded]:
        """Every frame that can be decoded. The frame after a packet that cannot is flagged as damaged."""
        damaged = False
        for packet in self._packets():
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError:
                damaged = self.ended_badly = True
                continue
            damaged |= packet is not None and packet.is_corrupt
            for frame in frames:
                yield _describe(frame, self._timestamp(frame), damaged)
                damaged = self.ended_badly = False

    def _timestamp(self, frame: VideoFrame) -> int:
        # AVI stores no presentation times, and those that FFmpeg makes up go wrong around B-frames.
        if self.container.format.name == "avi":
            found = frame.dts
        else:
            # PyAV before 18.1 lacks FFmpeg's choice between the two times, which nearly always is this one.
            found = getattr(frame, "best_effort_timestamp", frame.dts if frame.pts is None else frame.pts)
        return NO_TIMESTAMP if found is None else found

    def _packets(self) -> Iterator["av.Packet[VideoStream] | None"]:
        unreadable = False
        try:
            for packet in self.container.demux(self.stream):
                # An empty packet would end decoding early; AVI and Ogg use them for dropped frames.
                if packet.size:
                    if packet.is_keyframe and packet.pos is not None:
                        packet.opaque = [packet.pos]
                    yield packet
        except av.FFmpegError:
            unreadable = True
        yield None
        self.ended_badly |= unreadable


def _describe(frame: VideoFrame, timestamp: int, damaged: bool) -> Decoded:
    position = frame.opaque[0] if isinstance(frame.opaque, list) else NO_POSITION
    flags = Flag.KEY if position != NO_POSITION else Flag(0)
    if damaged or frame.is_corrupt:
        flags |= Flag.DAMAGED
    return Decoded(frame, timestamp, position, _checksum(frame), flags)


def _checksum(frame: VideoFrame) -> int:
    plane, layout = frame.planes[0], frame.format
    if plane.line_size < 0:  # stored bottom-up, as uncompressed AVI is
        return zlib.crc32(frame.to_ndarray(format="gray")[::_CHECKSUM_ROW_STEP].tobytes())
    # Rows end in padding whose content is arbitrary.
    bits = layout.components[0].bits if layout.is_planar else layout.bits_per_pixel
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    return zlib.crc32(rows[::_CHECKSUM_ROW_STEP, : frame.width * bits // 8].tobytes())


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open a video file. Errors give only the cause, and the caller adds the file's name."""
    with ExitStack() as stack:
        try:
            if not path.is_file():
                raise InputError("the file is missing")
            if path.stat().st_size == 0:
                raise InputError("the file is empty")
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"the file cannot be read ({error.strerror})") from error
        try:
            container = av.open(
                file, "r", options=_PROBE_LIMITS, container_options=_OPEN_OPTIONS, metadata_errors="replace"
            )
        except (av.FFmpegError, OSError) as error:
            raise InputError(
                "not a video that can be opened: it is cut short, or is a playlist, sound or other file"
            ) from error
        stack.enter_context(container)
        yield Source(container, _picture_stream(container))


def _picture_stream(container: InputContainer) -> VideoStream:
    streams = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError("the file has no picture, only sound or data")
    stream = streams[0]
    if stream.codec_context is None:
        raise InputError("the video's codec is not supported")
    if stream.width * stream.height > MAX_PIXELS:
        raise InputError(f"{stream.width}x{stream.height} frames are over the limit of 8K")
    return stream
