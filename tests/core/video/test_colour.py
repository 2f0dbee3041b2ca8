"""One picture, stored in each way that cameras store colour, looks the same when it is read."""

import av
import numpy as np
import pytest

from annotator.core.video import Footage, FrameReader, probe_video
from annotator.core.video.colour import BT601, BT709, BT2020, FULL, HLG, LIMITED, PQ, ColourConverter

PATCHES = np.array([(40, 180, 60), (20, 110, 170), (200, 120, 70), (128, 128, 128), (30, 30, 30)])
HD, SD = (1280, 720), (640, 480)
LUMA_WEIGHTS = {BT601: (0.299, 0.114), BT709: (0.2126, 0.0722), BT2020: (0.2627, 0.0593)}  # red and blue
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])


def wide_light(colours):
    return (colours / 255) ** 2.4 @ BT709_TO_BT2020.T


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def write_patches(path, signal, size, matrix, *, full=False, bits=8, **tags):
    """Upright bands of these R'G'B' values, from 0 to 1. YCbCr is worked out here, and not by FFmpeg."""
    red, blue = LUMA_WEIGHTS[matrix]
    luma = signal @ [red, 1 - red - blue, blue]
    chroma = [(signal[:, 2] - luma) / (2 - 2 * blue), (signal[:, 0] - luma) / (2 - 2 * red)]
    values = [255 * luma if full else 16 + 219 * luma, *(128 + (255 if full else 224) * c for c in chroma)]
    frame = av.VideoFrame(*size, "yuv420p" if bits == 8 else "yuv420p10le")
    kind = np.dtype("u1" if bits == 8 else "<u2")
    for plane, levels in zip(frame.planes, values, strict=True):
        rows = np.zeros((plane.height, plane.line_size // kind.itemsize), kind)
        bands = np.arange(plane.width) * len(signal) // plane.width
        rows[:, : plane.width] = np.rint(levels * 2 ** (bits - 8))[bands]
        plane.update(rows.tobytes())
    with av.open(path, "w") as out:
        stream = out.add_stream("libx264", 25, {"preset": "ultrafast", "qp": "1"})
        stream.width, stream.height, stream.pix_fmt = *size, frame.format.name
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        frame.colorspace, frame.color_range = tags.get("colorspace", 2), tags.get("color_range", 0)
        out.mux(stream.encode(frame))
        out.mux(stream.encode(None))
    return path


def middles(picture, count):
    return picture[len(picture) // 2, (2 * np.arange(count) + 1) * picture.shape[1] // (2 * count)].astype(
        int
    )


def every_reading(path, number=0):
    """The frame at full size, scaled, and as the playback copy holds it."""
    footage = Footage.of(path)
    with FrameReader(path, footage.index) as reader:
        colour = reader.picture.colour
        copied = ColourConverter(colour).to_yuv(reader.decoded(number), (320, 180))
        [(_, scaled)] = footage.read([number], (160, 90))
        return [reader.frame(number), scaled, ColourConverter.for_copy(colour).to_rgb(copied)]


WIDE = {"bits": 10, "colorspace": BT2020, "color_primaries": BT2020, "color_range": LIMITED}
CASES = {
    "tagged HD": (PATCHES / 255, HD, BT709, {"colorspace": BT709}, True),
    "untagged HD": (PATCHES / 255, HD, BT709, {}, False),
    "untagged HD, upright": (PATCHES / 255, HD[::-1], BT709, {}, False),
    "untagged SD": (PATCHES / 255, SD, BT601, {}, False),
    "HD tagged as SD": (PATCHES / 255, HD, BT601, {"colorspace": 6}, True),
    "SD tagged as HD": (PATCHES / 255, SD, BT709, {"colorspace": BT709}, True),
    "full range": (PATCHES / 255, SD, BT709, {"full": True, "colorspace": BT709, "color_range": FULL}, True),
    "10 bits, full range": (
        *(PATCHES / 255, SD, BT709),
        {"bits": 10, "full": True, "colorspace": BT709, "color_range": FULL},
        True,
    ),
    "wide gamut": (wide_light(PATCHES) ** (1 / 2.4), SD, BT2020, WIDE | {"color_trc": 14}, False),
    "HLG": (hlg(203 * wide_light(PATCHES)), SD, BT2020, WIDE | {"color_trc": HLG}, False),
    "PQ": (pq(203 * wide_light(PATCHES)), SD, BT2020, WIDE | {"color_trc": PQ}, False),
    "PQ, and no other tag": (pq(203 * wide_light(PATCHES)), SD, BT2020, {"bits": 10, "color_trc": PQ}, False),
}


@pytest.mark.parametrize("case", CASES)
def test_the_picture_is_the_same_however_it_was_stored_and_read(case, tmp_path):
    signal, size, matrix, tags, browsers_agree = CASES[case]
    path = write_patches(tmp_path / "patches.mp4", signal, size, matrix, **tags)
    for picture in every_reading(path):
        assert np.abs(middles(picture, len(PATCHES)) - PATCHES).max() <= 5
    assert probe_video(path).picture.colour.browsers_agree == browsers_agree


@pytest.mark.parametrize(("transfer", "encode"), [(HLG, hlg), (PQ, pq)])
def test_highlights_brighter_than_white_keep_their_order(transfer, encode, tmp_path):
    greys = encode(np.array([0.0, 150, 203, 350, 1000]))[:, None].repeat(3, axis=1)
    path = write_patches(tmp_path / "greys.mp4", greys, SD, BT2020, **WIDE, color_trc=transfer)
    levels = middles(every_reading(path)[0], 5)
    assert np.ptp(levels, axis=1).max() <= 1
    assert (np.diff(levels[:, 1]) >= 4).all()
    assert levels[0, 1] == 0
    assert levels[2, 1] > 225


@pytest.mark.parametrize("name", ["hd_untagged.mp4", "hlg.mov"])
def test_the_reported_clips_look_like_their_ordinary_twin(name, samples):
    folder = samples / "reports" / "colour"
    expected = every_reading(folder / "sdr.mp4")[0].mean(axis=(0, 1))
    for picture in every_reading(folder / name):
        assert picture.mean(axis=(0, 1)) == pytest.approx(expected, abs=5)


def test_a_frame_keeps_its_palette_however_it_is_reached(samples):
    path = samples / "reports" / "palette" / "palette.avi"
    with av.open(path) as container:
        expected = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    for number, picture in Footage.of(path).read([10, 19, 3, 4]):
        assert expected[number].mean() > 50
        assert np.array_equal(picture, expected[number])
