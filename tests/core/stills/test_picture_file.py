import struct
import zlib
from datetime import datetime
from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from annotator.core.errors import InputError
from annotator.core.stills import decode_picture, read_header

# Four plain quarters, which no turn or flip leaves as they were.
UPRIGHT = np.kron([[0, 80], [160, 240]], np.ones((16, 32))).astype(np.uint8)
NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
# What a camera stores for each orientation, from the EXIF standard's table of row 0 and column 0.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.T,
    6: UPRIGHT.T[::-1],
    7: UPRIGHT.T[::-1, ::-1],
    8: UPRIGHT.T[:, ::-1],
}


def saved(image, format, **options):
    file = BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, format, **options)
    return BytesIO(file.getvalue())


def exif(orientation=1, taken=None, subseconds=None):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    times = {ExifTags.Base.DateTimeOriginal: taken, ExifTags.Base.SubsecTimeOriginal: subseconds}
    if taken:
        tags[ExifTags.IFD.Exif] = {tag: value for tag, value in times.items() if value}
    return tags


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("JPEG", {}),
        ("PNG", {}),
        ("WEBP", {"lossless": True}),
        ("TIFF", {}),
        ("TIFF", {"compression": "tiff_lzw"}),
    ],
)
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_set_upright(format, options, orientation):
    file = saved(np.ascontiguousarray(STORED[orientation]), format, exif=exif(orientation), **options)
    header = read_header(file, check_whole=True)
    assert (header.size, header.orientation) == ((64, 32), orientation)
    assert np.abs(decode_picture(file)[..., 0] - UPRIGHT.astype(int)).max() <= 3
    small = decode_picture(file, (16, 8))
    assert small.shape == (8, 16, 3)
    assert small[::7, ::15, 0].ravel() == pytest.approx([0, 80, 160, 240], abs=3)
    # Only a JPEG is turned by every browser, and none shows a TIFF.
    assert bool(header.media_type) == (format == "JPEG" or (format != "TIFF" and orientation == 1))


def plain(mode, colour):
    return Image.new(mode, (8, 8), colour)


@pytest.mark.parametrize(
    ("image", "format", "colour", "is_sent_as_it_is"),
    [
        (plain("RGB", (200, 100, 0)), "BMP", (200, 100, 0), False),
        (plain("RGB", (200, 100, 0)).quantize(), "PNG", (200, 100, 0), True),
        (plain("L", 90), "JPEG", (90, 90, 90), True),
        (plain("1", 1), "PNG", (255, 255, 255), False),
        (plain("RGBA", (255, 0, 0, 0)), "PNG", (128, 128, 128), False),
        (plain("RGBA", (200, 100, 0, 255)), "WEBP", (200, 100, 0), True),
        (plain("LA", (0, 128)), "PNG", (64, 64, 64), False),
        (plain("CMYK", (0, 255, 255, 0)), "JPEG", (255, 0, 0), False),
        (plain("I;16", 32768), "PNG", (128, 128, 128), False),
        (plain("I;16", 2048), "TIFF", (128, 128, 128), False),  # from a 12-bit sensor
        (plain("F", 0.5), "TIFF", (128, 128, 128), False),
    ],
)
def test_any_kind_of_pixel_gives_the_colour_that_people_see(image, format, colour, is_sent_as_it_is):
    file = saved(image, format)
    assert bool(read_header(file, check_whole=True).media_type) == is_sent_as_it_is
    assert decode_picture(file)[4, 4] == pytest.approx(colour, abs=3)


@pytest.mark.parametrize(
    ("taken", "subseconds", "expected"),
    [
        ("2024:05:06 07:08:09", None, datetime(2024, 5, 6, 7, 8, 9)),
        ("2024:05:06 07:08:09", "05", datetime(2024, 5, 6, 7, 8, 9, 50_000)),
        ("2024-05-06T07:08:09+02:00", None, datetime(2024, 5, 6, 7, 8, 9)),
        ("0000:00:00 00:00:00", None, None),
        ("    :  :     :  :  ", None, None),
    ],
)
def test_the_time_is_the_cameras_own(taken, subseconds, expected):
    header = read_header(saved(UPRIGHT, "JPEG", exif=exif(6, taken, subseconds)))
    assert (header.taken_at, header.orientation) == (expected, 6)


@pytest.mark.parametrize("tags", [exif(0), exif(9), b"Exif\0\0not a directory"])
def test_a_damaged_orientation_is_as_good_as_none(tags):
    assert read_header(saved(UPRIGHT, "JPEG", exif=tags)).size == (64, 32)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "BMP"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.5, 0.95])
def test_a_file_that_was_cut_short_is_refused(format, kept):
    whole = saved(NOISE, format).getvalue()
    with pytest.raises(InputError, match="damaged"):
        read_header(BytesIO(whole[: int(kept * len(whole))]), check_whole=True)


def test_data_after_a_jpeg_does_no_harm():
    file = BytesIO(saved(NOISE, "JPEG").getvalue() + b"a phone's own notes")
    assert read_header(file, check_whole=True).size == (64, 64)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_a_small_file_of_a_vast_picture_is_refused_unread(side):
    png = bytearray(saved(UPRIGHT, "PNG").getvalue())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    for read in (read_header, decode_picture):
        with pytest.raises(InputError, match="80 million pixels"):
            read(BytesIO(png))


def test_an_iphones_photograph_is_told_how_to_convert():
    with pytest.raises(InputError, match="Save them as JPEG"):
        read_header(BytesIO(b"\0\0\0\x18ftypheic" + bytes(50)))
