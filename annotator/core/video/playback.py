"""The copy that browsers play: constant-rate H.264 in which frame n is shown at n / rate.

Short groups of pictures and no B-frames keep a seek quick and exact.
"""

import os
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video import VideoFrame
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

from annotator.core.errors import InputError
from annotator.core.video.colour import ONE_THREAD
from annotator.core.video.decoder import Filter, NumberedFrame, PictureFormat, apply_filters

GOP_FRAMES = 12
X264_OPTIONS = {"preset": "veryfast", "crf": "21", "g": str(GOP_FRAMES), "bf": "0", "sc_threshold": "0"}
THUMBNAIL_WIDTH = 480

_MP4_OPTIONS = {"movflags": "+faststart"}
_RATES = (1, 240)
# x264 holds a frame for each thread and each step of look-ahead, so both are bounded to bound memory.
_MAX_THREADS = 6
_LARGE_PIXELS = 2048 * 1536
_LARGE_X264_OPTIONS = {"rc-lookahead": "0", "mbtree": "0", "x264-params": "sync-lookahead=0"}
# Browsers do not decode H.264 beyond 4K.
_MAX_PIXELS = 4096 * 2304
# Values of FFmpeg's AVColorSpace. Browsers guess at an untagged matrix, so the copy always states one.
_RGB, _UNSPECIFIED, _BT601 = 0, 2, 6


def playback_rate(rate: float | Fraction) -> Fraction:
    return Fraction(min(max(rate, _RATES[0]), _RATES[1])).limit_denominator(1001)


def _encodable_frames(frames: Iterable[NumberedFrame], width: int, height: int) -> Iterator[VideoFrame]:
    """8-bit 4:2:0 frames. Odd sizes gain a repeated column or row at the right or bottom."""
    even_width, even_height = width + width % 2, height + height % 2
    padding: list[Filter] = [
        ("format", "yuv444p"),  # padding a subsampled frame would first drop its odd column
        ("pad", f"{even_width}:{even_height}:0:0"),
        ("fillborders", f"right={width % 2}:bottom={height % 2}:mode=smear"),
    ]
    shrink = min(1.0, (_MAX_PIXELS / (even_width * even_height)) ** 0.5)
    size = round(even_width * shrink / 2) * 2, round(even_height * shrink / 2) * 2
    scaler = VideoReformatter()
    for number, source in apply_filters(frames, padding if width % 2 or height % 2 else []):
        matrix = Colorspace.ITU601 if source.colorspace == _RGB else None
        frame = scaler.reformat(
            source, *size, "yuv420p", dst_colorspace=matrix, dst_color_range="MPEG", **ONE_THREAD
        )
        # Left as decoded, the source's frame types would dictate the copy's.
        frame.pts, frame.pict_type = number, PictureType.NONE
        yield frame


def encode_h264(
    pictures: Iterable[NumberedFrame], picture: PictureFormat, nominal_rate: Fraction
) -> Iterator[bytes]:
    """Encode pictures as H.264, with an Annex B packet for each frame, in order.

    Streams that were made here can be joined at any keyframe.
    """
    frames, rate = _encodable_frames(pictures, picture.width, picture.height), playback_rate(nominal_rate)
    first = next(frames, None)
    if first is None:
        return
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, "yuv420p"
    encoder.framerate, encoder.time_base = rate, 1 / rate
    encoder.sample_aspect_ratio = Fraction(picture.pixel_aspect).limit_denominator(1000)
    encoder.color_range = ColorRange.MPEG
    encoder.colorspace = _BT601 if first.colorspace == _UNSPECIFIED else first.colorspace
    large = first.width * first.height > _LARGE_PIXELS
    encoder.thread_type = "SLICE" if large else "FRAME"
    encoder.thread_count = min(_MAX_THREADS, (os.cpu_count() or 1) * 3 // 2)
    encoder.options = X264_OPTIONS | (_LARGE_X264_OPTIONS if large else {})
    for frame in chain([first], frames):
        frame.time_base = 1 / rate
        yield from map(bytes, encoder.encode(frame))
    yield from map(bytes, encoder.encode(None))


def wrap_in_mp4(raw: Path, target: Path, rate: Fraction) -> int:
    """Put an Annex B stream into an MP4 that plays before it has fully arrived. Returns its frame count."""
    count = 0
    with (
        av.open(raw, "r", "h264", container_options={"probesize": "32"}) as source,
        av.open(target, "w", "mp4", container_options=_MP4_OPTIONS) as out,
    ):
        stream = out.add_stream_from_template(source.streams.video[0])
        stream.time_base = 1 / rate
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream, packet.time_base = stream, 1 / rate
                packet.pts, packet.dts, packet.duration = count, count, 1
                out.mux(packet)
                count += 1
    return count


def write_thumbnail(playback: Path, target: Path, pixel_aspect: float) -> None:
    """A JPEG from the middle of the video, in the shape it has on screen."""
    with av.open(playback) as container:
        container.seek((container.duration or 0) // 2)
        frame = next(container.decode(video=0))
    shape = frame.width * pixel_aspect / frame.height
    width = THUMBNAIL_WIDTH * min(1.0, shape)
    image = frame.to_image(width=max(1, round(width)), height=max(1, round(width / shape)), **ONE_THREAD)
    image.save(target, "JPEG", quality=82)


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
        stream.codec_context.colorspace = _BT601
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
