"""What browsers play: constant-rate H.264 in which frame n is shown at n / rate.

A camera's own file is played if it is already that. Any other gets a copy, whose short groups of pictures and
lack of B-frames keep a seek quick and exact. The copy of large footage is smaller than the footage.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video import VideoFrame, VideoStream
from av.video.codeccontext import VideoCodecContext
from av.video.frame import PictureType
from av.video.reformatter import Colorspace, VideoReformatter
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.video.colour import BT601, BT709, ONE_THREAD, ColourConverter
from annotator.core.video.decoder import Filter, NumberedFrame, PictureFormat, apply_filters, open_video
from annotator.core.video.index import FrameFlag, FrameIndex

GOP_FRAMES = 12
X264_OPTIONS = {"preset": "veryfast", "crf": "21", "g": str(GOP_FRAMES), "bf": "0", "sc_threshold": "0"}

_QUARTER_HD_PIXELS, _HD_PIXELS, _FULL_HD_PIXELS = 960 * 540, 1280 * 720, 1920 * 1080
_HIGH_RATE = 40
# A reduced copy is for following the action, since the player fetches the detail of a frame that is studied.
_REDUCED_X264_OPTIONS = {"preset": "ultrafast", "crf": "22", "x264-params": "deblock=0,0:cabac=1"}
_REDUCED_BITS_PER_PIXEL = 0.1  # at most, which bounds the disk that a copy takes
COPY_SETTINGS = (X264_OPTIONS, _REDUCED_X264_OPTIONS, _REDUCED_BITS_PER_PIXEL, av.library_versions)
_MAX_THREADS = 4
_RATES = (1, 240)
_MP4_OPTIONS = {"movflags": "+faststart"}
# A fragment keeps its own times, so that a browser can put fragments together in any order.
_FRAGMENT_OPTIONS = {
    "movflags": "empty_moov+default_base_moof+frag_keyframe+frag_discont+skip_trailer",
    "use_editlist": "0",
    "avoid_negative_ts": "disabled",
}


def playback_rate(rate: float | Fraction) -> Fraction:
    return Fraction(min(max(rate, _RATES[0]), _RATES[1])).limit_denominator(1001)


# A browser decodes from the keyframe at every step, so this much video between keyframes is the most to bear.
_MAX_GOP_PIXELS = 64 * _FULL_HD_PIXELS
_PACKETS_INSPECTED = 300
_BROWSER_PROFILES = ("Constrained Baseline", "Baseline", "Main", "High")


def browsers_play_exactly(path: Path, index: FrameIndex) -> bool:
    """Whether the file needs no copy: every browser shows frame n at n / rate, as we decode it."""
    if len(index.flagged(FrameFlag.DAMAGED | FrameFlag.RESIZED)):
        return False
    ideal = np.arange(len(index)) / float(playback_rate(index.rate))
    # The player allows a quarter of a frame either way.
    if np.abs(index.rows["timestamp"] * index.tick - ideal).max() * index.rate > 0.1:
        return False
    longest_gop = int(np.diff([0, *index.keyframes, len(index)]).max())
    return suits_browsers(path, longest_gop)


def suits_browsers(path: Path, longest_gop: int = 1) -> bool:
    """Whether the start of the file is as `browsers_play_exactly` needs it. Small footage never is: its copy
    costs little, and steps more quickly.
    """
    with open_video(path) as source:
        container, stream = source.container, source.stream
        pixels = stream.width * stream.height
        if not (
            "mp4" in container.format.name
            and stream.codec_context.codec_tag == "avc1"
            and stream.profile in _BROWSER_PROFILES
            and _HD_PIXELS <= pixels <= min(4096 * 2304, _MAX_GOP_PIXELS // longest_gop)
            and len(container.streams.video) == 1
            and not any(each.start_time for each in (stream, *container.streams.audio))
        ):
            return False
        first = next(source.decode(), None)
        if first is None or not _is_plain_picture(PictureFormat.of(first.frame, stream)):
            return False
    with open_video(path) as source:
        return _has_closed_gops(source.container, source.stream)


def _is_plain_picture(picture: PictureFormat) -> bool:
    # From 720 rows up, browsers too take a matrix that is not stated for BT.709.
    colour = replace(picture.colour, stated=True) if picture.height >= 720 else picture.colour
    return (
        picture.pixel_format in ("yuv420p", "yuvj420p")
        and picture.pixel_aspect == 1
        and not (picture.interlaced or picture.transposed or picture.flip_x or picture.flip_y)
        and colour.browsers_agree
        and colour.matrix == BT709  # Chromium overlooks another, unless the primaries are stated too
    )


def _has_closed_gops(container: InputContainer, stream: VideoStream) -> bool:
    """Whether no frame is trimmed away, or shown before the keyframe that it follows in the file."""
    keyframe_time = None
    for packet in islice(container.demux(stream), _PACKETS_INSPECTED):
        if not packet.size:
            continue
        if packet.is_keyframe:
            keyframe_time = packet.pts
        if packet.is_discard or packet.pts is None or keyframe_time is None or packet.pts < keyframe_time:
            return False
    return True


def _reduced_size(picture: PictureFormat, rate: Fraction) -> tuple[int, int] | None:
    """The size of the copy if it is smaller than the footage.

    It is half as wide, so that making it costs less than decoding. But it is at most 1080p, and at least 720p
    unless there are many frames a second.
    """
    pixels = picture.width * picture.height
    least = _QUARTER_HD_PIXELS if rate > _HIGH_RATE else _HD_PIXELS
    most = _HD_PIXELS if picture.colour.needs_mapping else _FULL_HD_PIXELS  # mapping HDR is dear
    scale = (min(max(pixels / 4, least), most) / pixels) ** 0.5
    if scale > 0.9:
        return None
    return max(2, round(picture.width * scale / 2) * 2), max(2, round(picture.height * scale / 2) * 2)


class CopyEncoder:
    """Encodes upright pictures as H.264, with an Annex B packet for each frame, in order.

    Streams that were made here for one video can be joined at any keyframe.
    """

    def __init__(self, picture: PictureFormat, rate: Fraction) -> None:
        self._picture, self._rate = picture, playback_rate(rate)
        self._reduced = _reduced_size(picture, rate)
        self._converter = ColourConverter(picture.colour)
        self._encoder: VideoCodecContext | None = None
        self._count = 0

    def encode(self, source: VideoFrame) -> list[bytes]:
        """The packets that are ready, which lag a few frames behind."""
        frame = self._convert(source)
        # Left as decoded, the source's frame types would dictate the copy's.
        frame.pts, frame.time_base, frame.pict_type = self._count, 1 / self._rate, PictureType.NONE
        self._count += 1
        self._encoder = self._encoder or self._open(frame)
        return [bytes(packet) for packet in self._encoder.encode(frame)]

    def flush(self) -> list[bytes]:
        """The remaining packets. The next picture starts a new stream."""
        encoder, self._encoder = self._encoder, None
        return [bytes(packet) for packet in encoder.encode(None)] if encoder else []

    def _convert(self, source: VideoFrame) -> VideoFrame:
        if self._reduced is None and (source.width % 2 or source.height % 2):
            return self._converter.to_yuv(_pad_to_even(source))
        return self._converter.to_yuv(source, self._reduced)

    def _open(self, first: VideoFrame) -> VideoCodecContext:
        encoder = av.CodecContext.create("libx264", "w")
        encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, "yuv420p"
        encoder.framerate, encoder.time_base = self._rate, 1 / self._rate
        encoder.sample_aspect_ratio = Fraction(self._picture.pixel_aspect).limit_denominator(1000)
        self._picture.colour.tag_encoder(encoder)
        encoder.thread_type = "FRAME"
        encoder.thread_count = min(_MAX_THREADS, os.cpu_count() or 1)
        options = dict(X264_OPTIONS)
        if self._reduced:
            bits = _REDUCED_BITS_PER_PIXEL * first.width * first.height * max(float(self._rate), 30)
            options |= _REDUCED_X264_OPTIONS | {
                "maxrate": f"{bits:.0f}",
                "bufsize": f"{bits / 4:.0f}",
            }
        encoder.options = options
        return encoder


def _pad_to_even(frame: VideoFrame) -> VideoFrame:
    """Odd sizes gain a repeated column or row at the right or bottom."""
    right, bottom = frame.width % 2, frame.height % 2
    padding: list[Filter] = [
        ("format", "yuv444p"),  # padding a subsampled frame would first drop its odd column
        ("pad", f"{frame.width + right}:{frame.height + bottom}:0:0"),
        ("fillborders", f"right={right}:bottom={bottom}:mode=smear"),
    ]
    [(_, padded)] = apply_filters([(0, frame)], padding)
    return padded


def encode_h264(pictures: Iterable[NumberedFrame], picture: PictureFormat, rate: Fraction) -> Iterator[bytes]:
    encoder = CopyEncoder(picture, rate)
    for _, frame in pictures:
        yield from encoder.encode(frame)
    yield from encoder.flush()


def wrap_in_mp4(raw: Path, target: Path, rate: Fraction) -> int:
    """Put an Annex B stream into an MP4 that plays before it has fully arrived. Returns its frame count."""
    return _wrap(raw, target, rate, 0, _MP4_OPTIONS)


def wrap_in_fragments(raw: BinaryIO, target: BinaryIO, rate: Fraction, first_frame: int) -> int:
    """Put part of a copy into a fragmented MP4, at its own time in the video. Returns its frame count."""
    return _wrap(raw, target, rate, first_frame, _FRAGMENT_OPTIONS)


def _wrap(
    raw: Path | BinaryIO, target: Path | BinaryIO, rate: Fraction, first_frame: int, options: dict[str, str]
) -> int:
    number = first_frame
    with (
        av.open(raw, "r", "h264", container_options={"probesize": "32"}) as source,
        av.open(target, "w", "mp4", container_options=options) as out,
    ):
        stream = out.add_stream_from_template(source.streams.video[0])
        stream.time_base = 1 / rate
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream, packet.time_base = stream, 1 / rate
                packet.pts, packet.dts, packet.duration = number, number, 1
                out.mux(packet)
                number += 1
    return number - first_frame


def write_video(path: Path | str, frames: Iterable[NDArray[np.uint8]], rate: float | Fraction) -> None:
    """Write (height, width, 3) RGB arrays as an H.264 MP4 of the same size, good enough to be an original."""
    arrays = iter(frames)
    first = next(arrays, None)
    if first is None:
        raise InputError("a video needs at least one frame")
    with av.open(Path(path), "w", "mp4", container_options=_MP4_OPTIONS) as out:
        options = X264_OPTIONS | {"crf": "17"}
        stream = out.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt = "yuv444p" if stream.width % 2 or stream.height % 2 else "yuv420p"
        stream.codec_context.colorspace = BT601
        stream.thread_type = "FRAME"
        scaler = VideoReformatter()
        for array in chain([first], arrays):
            rgb = VideoFrame.from_ndarray(np.ascontiguousarray(array), "rgb24")
            frame = scaler.reformat(
                rgb,
                format=stream.pix_fmt,
                dst_colorspace=Colorspace.ITU601,
                dst_color_range="MPEG",
                **ONE_THREAD,
            )
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
