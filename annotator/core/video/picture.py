"""Turns decoded frames into the upright, progressive pictures that all coordinates refer to."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

import av
import numpy as np
from av.filter import Graph
from av.video import VideoFrame, VideoStream
from av.video.reformatter import VideoReformatter

Filter = tuple[str, str | None]
Numbered = tuple[int, VideoFrame]


@dataclass(frozen=True)
class Picture:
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

    @classmethod
    def of(cls, frame: VideoFrame, stream: VideoStream) -> "Picture":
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
        )

    @property
    def stored_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.transposed else (self.width, self.height)

    @property
    def context(self) -> int:
        """How many earlier frames are needed to make a picture. Deinterlacing needs one."""
        return 1 if self.interlaced else 0

    def upright(self, frames: Iterable[Numbered]) -> Iterator[Numbered]:
        """Deinterlace, turn and flip a run of consecutive frames. Each frame gives one picture."""
        steps: list[tuple[bool, Filter]] = [
            (self.interlaced, ("bwdif", "mode=send_frame:deint=interlaced")),
            (self.transposed, ("transpose", "cclock_flip")),
            (self.flip_x, ("hflip", None)),
            (self.flip_y, ("vflip", None)),
        ]
        return filtered(self._uniform(frames), [step for wanted, step in steps if wanted])

    def _uniform(self, frames: Iterable[Numbered]) -> Iterator[Numbered]:
        """Give every frame the first one's size and format, so that coordinates hold if a stream changes."""
        width, height = self.stored_size
        scaler = VideoReformatter()
        for number, frame in frames:
            if (frame.width, frame.height, frame.format.name) != (width, height, self.pixel_format):
                frame = scaler.reformat(frame, width, height, self.pixel_format)
            yield number, frame


def filtered(frames: Iterable[Numbered], filters: Sequence[Filter]) -> Iterator[Numbered]:
    """Run FFmpeg filters. Each must give one frame for each that it takes, though it may give it late."""
    frames = iter(frames)
    if not filters:
        yield from frames
        return
    first = next(frames, None)
    if first is None:
        return
    graph = _graph(first[1], filters)
    waiting: deque[int] = deque()
    for number, frame in chain([first], frames):
        frame.pts, frame.time_base = number, Fraction(1)
        waiting.append(number)
        graph.vpush(frame)
        yield from ((waiting.popleft(), ready) for ready in _drain(graph))
    graph.vpush(None)
    yield from ((waiting.popleft(), ready) for ready in _drain(graph))


def _graph(like: VideoFrame, filters: Sequence[Filter]) -> Graph:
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


def _drain(graph: Graph) -> Iterator[VideoFrame]:
    while True:
        try:
            yield graph.vpull()
        except (av.BlockingIOError, av.EOFError):
            return
