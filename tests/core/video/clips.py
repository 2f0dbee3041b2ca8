"""Generated clips whose frames carry their own number, as ten black or white bars."""

from fractions import Fraction

import av
import numpy as np

from annotator.core.video.colour import ONE_THREAD

BARS = 10


def numbered(number, width=160, height=96):
    """Bars in the top half; below them a moving ramp, so that codecs predict between frames."""
    picture = np.empty((height, width, 3), np.uint8)
    columns = np.arange(width)
    picture[:] = ((columns * 2 + number * 3) % 256)[None, :, None]
    picture[: height // 2] = (255 * (number >> (columns * BARS // width) & 1))[None, :, None]
    return picture


def number_on(picture):
    height, width = picture.shape[:2]
    bits = [picture[height // 4, (2 * bar + 1) * width // (2 * BARS)].mean() > 127 for bar in range(BARS)]
    return sum(int(bit) << bar for bar, bit in enumerate(bits))


def make_clip(
    path,
    pictures=30,
    *,
    codec="libx264",
    rate=25,
    times=None,
    pix_fmt="yuv420p",
    options=None,
    container=None,
    muxing=None,
    prepare=None,
    finish=None,
):
    """`pictures` is a count or a list; `prepare` and `finish` get the container and stream."""
    if isinstance(pictures, int):
        pictures = [numbered(number) for number in range(pictures)]
    tick = 1 / Fraction(rate) if times is None else Fraction(1, 3000)
    with av.open(path, "w", container, container_options=muxing) as out:
        stream = out.add_stream(codec, rate=rate, options={"g": "10"} | (options or {}))
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = pix_fmt
        stream.codec_context.time_base = tick
        if prepare:
            prepare(out, stream)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = number if times is None else round(times[number] / tick), tick
            out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
        if finish:
            finish(out, stream)
    return path


def make_hd_clip(path, count, *, size=(1280, 720), options=None, codec="libx264", **settings):
    """Large enough for a browser to be given the original."""
    quick = {"preset": "superfast"} if codec == "libx264" else {}
    pictures = [numbered(number, *size) for number in range(count)]
    return make_clip(path, pictures, codec=codec, options=quick | (options or {}), **settings)


def mux_silence(out, stream, seconds=1):
    sound = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    sound.sample_rate, sound.pts = 8000, 0
    out.mux(stream.encode(sound))
    out.mux(stream.encode(None))


def make_sound_only(path):
    with av.open(path, "w") as out:
        mux_silence(out, out.add_stream("aac", rate=8000))
    return path


def decoded(path):
    """Plain PyAV decoding, the independent count that everything must agree with."""
    with av.open(path) as container:
        return [frame.to_ndarray(format="rgb24", **ONE_THREAD) for frame in container.decode(video=0)]
