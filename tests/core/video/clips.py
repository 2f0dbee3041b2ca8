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
    sound_first=False,
):
    """`pictures` is a count or a list; `prepare` and `finish` get the container and stream."""
    if isinstance(pictures, int):
        pictures = [numbered(number) for number in range(pictures)]
    tick = 1 / Fraction(rate) if times is None else Fraction(1, 3000)
    with av.open(path, "w", container, container_options=muxing) as out:
        sound = out.add_stream("aac", rate=8000) if sound_first else None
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
        if sound:
            mux_silence(out, sound)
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


def spoil_frames(path, frames):
    """Make these frames of an MP4 undecodable, and leave its tables as they are."""
    with av.open(path) as container:
        packets = sorted((each.pts, each.pos, each.size) for each in container.demux(video=0) if each.size)
    with path.open("r+b") as file:
        for _, position, size in (packets[frame] for frame in frames):
            file.seek(position)
            file.write(b"\xff" * size)
    return path


class Collector:
    """A consumer of frames that keeps them."""

    def __init__(self, start=0):
        self.start, self.pictures, self.finished, self.closed = start, {}, False, False

    def feed(self, number, picture, damaged):
        assert number == self.start + len(self.pictures)
        self.pictures[number] = picture

    def finish(self):
        self.finished = True

    def close(self):
        self.closed = True

    @property
    def numbers(self):
        return [number_on(each.to_ndarray(format="rgb24", **ONE_THREAD)) for each in self.pictures.values()]
