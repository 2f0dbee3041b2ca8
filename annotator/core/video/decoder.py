"""Opens a video file, and nothing else, and decodes it the one way that defines frame numbers.

Decoded frames become the upright, progressive pictures that all coordinates refer to. A probe is a quick look
at a file: enough to refuse it, or to estimate the work.
"""

import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.codec.context import Flags
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition
from av.video import VideoFrame, VideoStream
from av.video.reformatter import VideoReformatter

from annotator.core.errors import InputError
from annotator.core.video.colour import Colour
from annotator.core.video.index import NO_POSITION, NO_TIMESTAMP, FrameFlag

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


@dataclass(frozen=True, slots=True)
class DecodedFrame:
    frame: VideoFrame
    timestamp: int
    position: int
    checksum: int
    flags: FrameFlag


class VideoDecoder:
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

    @property
    def has_palette(self) -> bool:
        return self.stream.codec_context.pix_fmt == "pal8"

    def seek(self, timestamp: int, position: int) -> None:
        """Move near a keyframe. The caller has to find out where it really landed."""
        if self.container.format.name in _STREAM_FORMATS:
            self.container.seek(position, unsupported_byte_offset=True)
        else:
            self.container.seek(timestamp, stream=self.stream)

    def decode(self) -> Iterator[DecodedFrame]:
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
                yield _describe_frame(frame, self._timestamp(frame), damaged)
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


def _describe_frame(frame: VideoFrame, timestamp: int, damaged: bool) -> DecodedFrame:
    position = frame.opaque[0] if isinstance(frame.opaque, list) else NO_POSITION
    flags = FrameFlag.KEY if position != NO_POSITION else FrameFlag(0)
    if damaged or frame.is_corrupt:
        flags |= FrameFlag.DAMAGED
    return DecodedFrame(frame, timestamp, position, _frame_checksum(frame), flags)


def _frame_checksum(frame: VideoFrame) -> int:
    plane, layout = frame.planes[0], frame.format
    if plane.line_size < 0:  # stored bottom-up, as uncompressed AVI is
        return zlib.crc32(frame.to_ndarray(format="gray")[::_CHECKSUM_ROW_STEP].tobytes())
    # Rows end in padding whose content is arbitrary.
    bits = layout.components[0].bits if layout.is_planar else layout.bits_per_pixel
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    return zlib.crc32(rows[::_CHECKSUM_ROW_STEP, : frame.width * bits // 8].tobytes())


@contextmanager
def open_video(path: Path) -> Iterator[VideoDecoder]:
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
        yield VideoDecoder(container, _picture_stream(container))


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


Filter = tuple[str, str | None]
NumberedFrame = tuple[int, VideoFrame]


@dataclass(frozen=True)
class PictureFormat:
    """The size and orientation of a video's pictures, as its first frame shows them.

    The size and the pixel aspect are those of the upright frame.
    """

    width: int
    height: int
    pixel_aspect: float
    interlaced: bool
    transposed: bool
    flip_x: bool
    flip_y: bool
    pixel_format: str
    colour: Colour

    @classmethod
    def of(cls, frame: VideoFrame, stream: VideoStream) -> "PictureFormat":
        # The display matrix sends (x, y) to (ax + cy, bx + dy), which covers mirrors as well as turns.
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        aspect = float(stream.sample_aspect_ratio or 1)
        return cls(
            width=frame.height if transposed else frame.width,
            height=frame.width if transposed else frame.height,
            pixel_aspect=1 / aspect if transposed else aspect,
            interlaced=bool(frame.interlaced_frame),
            transposed=transposed,
            flip_x=(c if transposed else a) < 0,
            flip_y=(b if transposed else d) < 0,
            pixel_format=frame.format.name,
            colour=Colour.of(frame, stream.codec_context),
        )

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.transposed else (self.width, self.height)

    @property
    def context(self) -> int:
        """How many earlier frames are needed to make a picture. Deinterlacing needs one."""
        return 1 if self.interlaced else 0

    def upright(self, frames: Iterable[NumberedFrame]) -> Iterator[NumberedFrame]:
        """Deinterlace, turn and flip a run of consecutive frames. Each frame gives one picture."""
        steps: list[tuple[bool, Filter]] = [
            (self.interlaced, ("bwdif", "mode=send_frame:deint=interlaced")),
            (self.transposed, ("transpose", "cclock_flip")),
            (self.flip_x, ("hflip", None)),
            (self.flip_y, ("vflip", None)),
        ]
        return apply_filters(self._uniform(frames), [step for wanted, step in steps if wanted])

    def _uniform(self, frames: Iterable[NumberedFrame]) -> Iterator[NumberedFrame]:
        """Give every frame the first one's size and format, so that coordinates hold if a stream changes."""
        width, height = self.stored_size
        scaler = VideoReformatter()
        for number, frame in frames:
            if (frame.width, frame.height, frame.format.name) != (width, height, self.pixel_format):
                frame = scaler.reformat(frame, width, height, self.pixel_format)
            yield number, frame


def apply_filters(frames: Iterable[NumberedFrame], filters: Sequence[Filter]) -> Iterator[NumberedFrame]:
    """Run FFmpeg filters. Each must give one frame for each that it takes, though it may give it late."""
    frames = iter(frames)
    if not filters:
        yield from frames
        return
    first = next(frames, None)
    if first is None:
        return
    graph = _build_graph(first[1], filters)
    waiting: deque[int] = deque()
    for number, frame in chain([first], frames):
        frame.pts, frame.time_base = number, Fraction(1)
        waiting.append(number)
        graph.vpush(frame)
        yield from ((waiting.popleft(), ready) for ready in _drain_graph(graph))
    graph.vpush(None)
    yield from ((waiting.popleft(), ready) for ready in _drain_graph(graph))


def _build_graph(like: VideoFrame, filters: Sequence[Filter]) -> Graph:
    graph = Graph()
    source = graph.add(
        "buffer",
        video_size=f"{like.width}x{like.height}",
        pix_fmt=like.format.name,
        time_base="1/1",
        colorspace=str(like.colorspace),
        range=str(like.color_range),
    )
    steps = [graph.add(name, arguments) for name, arguments in filters]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    return graph


def _drain_graph(graph: Graph) -> Iterator[VideoFrame]:
    while True:
        try:
            yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return


@dataclass(frozen=True)
class VideoProbe:
    """What a quick look at a file shows.

    `seconds` and `declared_frames` come from the header, and only decoding the whole file can confirm them.
    """

    picture: PictureFormat
    codec: str
    nominal_rate: Fraction
    tick: float
    seconds: float | None
    declared_frames: int | None

    @property
    def expected_frames(self) -> int | None:
        return self.declared_frames or (round(self.seconds * self.nominal_rate) if self.seconds else None)


def probe_video(path: Path) -> VideoProbe:
    """Read the header and the first frame. Raises InputError if no frame can be decoded."""
    with open_video(path) as source:
        first = next(source.decode(), None)
        if first is None:
            # FFmpeg forgets a size that is past its limit, so the two causes look alike.
            raise InputError("no frame of the video can be decoded: it is damaged, or over the limit of 8K")
        return VideoProbe(
            picture=PictureFormat.of(first.frame, source.stream),
            codec=source.stream.codec_context.name,
            nominal_rate=source.nominal_rate,
            tick=source.tick,
            seconds=source.declared_seconds,
            declared_frames=source.stream.frames or None,
        )
