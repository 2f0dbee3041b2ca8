from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

from annotator.core import pictures
from annotator.core.errors import InputError
from annotator.core.pictures import read_picture


def saved(image, kind="PNG", **options):
    file = BytesIO()
    image.save(file, kind, **options)
    file.seek(0)
    return file


@pytest.mark.parametrize(
    ("mode", "colour", "kind", "seen"),
    [
        ("L", 90, "PNG", (90, 90, 90)),
        ("1", 1, "BMP", (255, 255, 255)),
        ("RGBA", (255, 0, 0, 0), "PNG", (128, 128, 128)),
        ("LA", (20, 255), "PNG", (20, 20, 20)),
        ("P", (200, 10, 10), "GIF", (200, 10, 10)),
        ("CMYK", (0, 255, 255, 0), "JPEG", (255, 0, 0)),
        ("RGB", (10, 200, 90), "WEBP", (10, 200, 90)),
    ],
)
def test_any_mode_is_read_as_rgb(mode, colour, kind, seen):
    picture = read_picture(saved(Image.new(mode, (30, 20), colour), kind))
    assert picture.shape == (20, 30, 3)
    assert picture[5, 5].tolist() == pytest.approx(seen, abs=3)


def test_sixteen_bits_are_scaled_and_not_clipped():
    image = Image.fromarray(np.array([[0, 1000, 4000]], np.uint16))
    assert read_picture(saved(image, "TIFF"))[0, :, 0].tolist() == [0, 64, 255]


def test_a_photograph_is_turned_upright_and_shrunk():
    image, exif = Image.new("RGB", (3000, 1500)), Image.Exif()
    image.paste("white", (0, 0, 1500, 1500))
    exif[ExifTags.Base.Orientation] = 6
    picture = read_picture(saved(image, "JPEG", exif=exif))
    assert picture.shape == (512, 256, 3)
    assert picture[:250].min() > 200 > picture[260:].max()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP"])
@pytest.mark.parametrize("kept", [0, 20, 400])
def test_a_file_cut_short_is_refused(kind, kept):
    whole = saved(Image.effect_noise((64, 64), 60), kind).read()
    with pytest.raises(InputError, match="damaged"):
        read_picture(BytesIO(whole[:kept]))


def test_too_many_pixels_are_refused(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 2_000_000)
    with pytest.raises(InputError, match="more than 2 million pixels"):
        read_picture(saved(Image.new("1", (2000, 1001))))
