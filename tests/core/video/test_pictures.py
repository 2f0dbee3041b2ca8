from fractions import Fraction

import av
import numpy as np
import pytest

from annotator.core.video import FrameReader
from tests.core.video.clips import decoded, make_clip, numbered


def frame_of(path, result, number=0):
    with FrameReader(path, result.index) as reader:
        return reader.frame(number)


def extent(picture):
    """Left, top, right and bottom of what is bright."""
    rows, columns = np.nonzero(np.asarray(picture).mean(axis=2) > 127)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def write_display_matrix(path, degrees, mirrored):
    """Into an MP4's track header, since PyAV can write one only from version 17."""
    cos, sin, flip = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), -1 if mirrored else 1
    matrix = (np.round([flip * cos, -sin, 0, flip * sin, cos]) * 2**16).astype(">i4").tobytes()
    data = path.read_bytes()
    start = data.rindex(b"tkhd") + 44
    path.write_bytes(data[:start] + matrix + data[start + len(matrix) :])


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, False), (0, True)])
def test_turned_or_mirrored_footage_is_upright_everywhere(degrees, mirrored, tmp_path, ingested):
    # The tag says how far to turn the stored frame anticlockwise.
    stored = [np.rot90(numbered(n)[:, :: -1 if mirrored else 1], -degrees // 90) for n in range(25)]
    path = make_clip(tmp_path / "phone.mp4", stored)
    write_display_matrix(path, degrees, mirrored)
    result = ingested(path, range(25))
    assert (result.picture.width, result.picture.height) == (160, 96)
    assert result.thumbnail.shape == (288, 480, 3)
    with av.open(result.playback) as copy:
        assert next(copy.decode(video=0)).rotation == 0


def test_wide_pixels_keep_their_coordinates_and_show_a_circle_round(tmp_path, ingested):
    y, x = np.mgrid[:1080, :1440]
    disc = np.dstack([255 * (np.hypot((x - 719.5) * 4 / 3, y - 539.5) < 400).astype(np.uint8)] * 3)

    def prepare(_, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    path = make_clip(tmp_path / "hdv.mp4", [disc] * 2, prepare=prepare)
    result = ingested(path)
    assert result.picture.pixel_aspect == pytest.approx(4 / 3)
    assert extent(frame_of(path, result)) == (420, 140, 1020, 940)
    copy = decoded(result.playback)[0]
    assert np.multiply(extent(copy), 1080 / len(copy)) == pytest.approx((420, 140, 1020, 940), abs=2)
    left, top, right, bottom = extent(result.thumbnail)
    assert right - left == pytest.approx(bottom - top, abs=2)


def make_interlaced(path, count):
    """A bar that moves 6 px between the two fields of each frame, starting at an hour on the clock."""
    pictures = [numbered(number) for number in range(count)]
    for number, picture in enumerate(pictures):
        picture[48:] = 0
        for field in (0, 1):
            left = (12 * number + 6 * field) % 132
            picture[48 + field :: 2, left : left + 20] = 255
    options = {"x264-params": "interlaced=1:tff=1", "crf": "10"}
    return make_clip(path, pictures, container="mpegts", options=options, muxing={"output_ts_offset": "3600"})


def combing(picture):
    rows = picture[56:90].astype(float)
    return np.abs(rows[::2] - rows[1::2]).mean()


def test_interlaced_footage_gives_25_clean_frames_a_second_from_zero(tmp_path, ingested):
    path = make_interlaced(tmp_path / "00001.MTS", 50)
    result = ingested(path, range(50))
    assert result.playback_rate == 25
    assert result.index.times[[0, 25]] == pytest.approx([0, 1])
    assert combing(decoded(path)[15]) > 15
    assert combing(frame_of(path, result, 15)) < 3
    assert combing(decoded(result.playback)[15]) < 3


@pytest.mark.parametrize(
    ("name", "kind"), [("odd.mp4", {"pix_fmt": "yuv444p"}), ("odd.webm", {"codec": "libvpx-vp9"})]
)
def test_an_odd_size_is_padded_without_moving_anything(name, kind, tmp_path, ingested):
    picture = np.zeros((49, 65, 3), np.uint8)
    picture[30:, 64:] = picture[48:, 40:] = 255
    path = make_clip(tmp_path / name, [picture] * 3, **kind)
    result = ingested(path)
    copy = decoded(result.playback)[0]
    assert (result.picture.width, result.picture.height) == (65, 49)
    assert copy.shape == (50, 66, 3)
    for shown in (frame_of(path, result), copy[:49, :65]):
        assert np.array_equal(shown.mean(axis=2) > 127, picture[..., 0] > 127)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("full-range.avi", {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        ("rgb.avi", {"codec": "rawvideo", "pix_fmt": "bgr24"}),
        ("untagged.mp4", {}),
    ],
)
def test_the_copy_has_the_colours_of_the_original(name, kind, tmp_path, ingested):
    path = make_clip(tmp_path / name, [np.full((48, 64, 3), (20, 150, 230), np.uint8)] * 3, **kind)
    result = ingested(path)
    for shown in (frame_of(path, result), decoded(result.playback)[0]):
        assert shown[20, 20].tolist() == pytest.approx([20, 150, 230], abs=5)


def test_a_change_of_size_part_way_keeps_one_set_of_coordinates(tmp_path, ingested):
    small = make_clip(tmp_path / "small.ts", 20).read_bytes()
    large = make_clip(tmp_path / "large.ts", [numbered(n, 320, 192) for n in range(20, 40)]).read_bytes()
    (tmp_path / "both.ts").write_bytes(small + large)
    result = ingested(tmp_path / "both.ts", range(40))
    assert frame_of(tmp_path / "both.ts", result, 35).shape == (96, 160, 3)
    assert any("changes size at frame 20" in warning for warning in result.warnings)
