"""Generates footage with a camera's size, rate and bit rate from the real HD clip, and makes it any length.

The clip is cleaner than a sensor's output, so noise is added to use up the bits.
"""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np

from tests.paths import SAMPLES

RATE = 60


@dataclass(frozen=True)
class CameraMode:
    name: str
    size: tuple[int, int]
    codec: str
    pixel_format: str
    bit_rate: int
    seconds: int
    options: dict[str, str]


HD = CameraMode(
    "1080p60-h264",
    (1920, 1080),
    "libx264",
    "yuv420p",
    45_000_000,
    3,
    {"preset": "veryfast", "g": "60", "bf": "2", "sc_threshold": "0"},
)
UHD = CameraMode(
    "4k60-hevc10",
    (3840, 2160),
    "libx265",
    "yuv420p10le",
    60_000_000,
    1,
    {"preset": "ultrafast", "x265-params": "log-level=none:keyint=60:scenecut=0:open-gop=0:bframes=2"},
)


def make_footage(mode: CameraMode, folder: Path) -> Path:
    """A few seconds of it, which are kept in `folder` and used again."""
    path = folder / f"{mode.name}.mp4"
    if path.exists():
        return path
    draft, chance = path.with_suffix(".part"), np.random.default_rng(0)
    limits = {"maxrate": str(mode.bit_rate), "bufsize": str(mode.bit_rate // 2)}
    with av.open(SAMPLES / "hd" / "limfjord.mp4") as source, av.open(draft, "w", "mp4") as out:
        stream = out.add_stream(mode.codec, RATE, mode.options | limits)
        stream.width, stream.height = mode.size
        stream.pix_fmt, stream.bit_rate = mode.pixel_format, mode.bit_rate
        codec = stream.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = codec.color_range = 1  # BT.709, limited
        for number, frame in enumerate(islice(source.decode(video=0), mode.seconds * RATE)):
            planes = frame.to_ndarray(format="yuv420p")
            noisy = planes + chance.integers(-2, 3, planes.shape, np.int16)
            picture = av.VideoFrame.from_ndarray(noisy.clip(0, 255).astype(np.uint8), "yuv420p")
            picture = picture.reformat(*mode.size, mode.pixel_format)
            picture.pts = number
            out.mux(stream.encode(picture))
        out.mux(stream.encode(None))
    return draft.replace(path)


def repeat_footage(source: Path, target: Path, seconds: int) -> Path:
    """Write the same packets again and again, with their times running on."""
    with av.open(source) as short, av.open(target, "w") as out:
        stream = out.add_stream_from_template(short.streams.video[0])
        packets = [each for each in short.demux(video=0) if each.size]
        tick = packets[0].time_base
        length = round(len(packets) / tick / RATE)
        for number in range(seconds * RATE):
            turn, place = divmod(number, len(packets))
            model, packet = packets[place], av.Packet(bytes(packets[place]))
            packet.pts, packet.dts = model.pts + turn * length, model.dts + turn * length
            packet.duration, packet.is_keyframe = model.duration, model.is_keyframe
            packet.stream, packet.time_base = stream, tick
            out.mux(packet)
    return target
