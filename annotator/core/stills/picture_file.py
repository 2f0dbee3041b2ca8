"""Reads one picture's file: its header, or its pixels as people see them.

Each InputError gives only the cause, since the caller knows the file's name.
"""

import hashlib
import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from annotator.core.errors import InputError

PICTURE_SUFFIXES = frozenset({".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp"})
# Photographs that have to be converted first: Apple's, and cameras' raw files.
UNREAD_SUFFIXES = frozenset(
    {".heic", ".heif", ".hif", ".dng", ".gpr", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf", ".pef"}
)
CONVERT_FIRST = "HEIC and raw photographs are not read. Save them as JPEG, PNG or TIFF first"
MAX_PIXELS = 80_000_000
BACKDROP = (128, 128, 128)  # a grey on which both a white fish and a black one show

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
_MEDIA_TYPES = {"JPEG": "image/jpeg", "MPO": "image/jpeg", "PNG": "image/png", "WEBP": "image/webp"}
_JPEG_END = b"\xff\xd9"
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ON_ITS_SIDE = (5, 6, 7, 8)
PILLOW_FAULTS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)
_BLOCKS, _BLOCK_BYTES = 16, 16 * 1024


@dataclass(frozen=True, slots=True)
class PictureHeader:
    width: int  # upright
    height: int
    orientation: int = 1  # EXIF's, from 1 to 8
    taken_at: datetime | None = None  # by the camera's clock, with no zone
    media_type: str = ""  # blank unless every browser shows the file just as `decode_picture` does

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@contextmanager
def _open_image(stream: IO[bytes]) -> Iterator[Image.Image]:
    too_large = InputError(f"it has more than {MAX_PIXELS // 10**6} million pixels")
    try:
        with Image.open(stream, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        stream.seek(0)
        is_heic = stream.read(12)[4:] in (b"ftypheic", b"ftypheix", b"ftypmif1")
        unknown = "it is damaged, or is not a JPEG, PNG, TIFF, WebP or BMP picture"
        raise InputError(CONVERT_FIRST if is_heic else unknown) from error
    except PILLOW_FAULTS as error:
        raise InputError(getattr(error, "strerror", None) or "it is damaged or cut short") from error


def read_header(stream: IO[bytes], *, check_whole: bool = False) -> PictureHeader:
    """Nothing is decoded, unless `check_whole` asks to refuse a cut file and its ending cannot tell."""
    with _open_image(stream) as image:
        orientation, taken_at = _read_exif(image)
        width, height = image.size[::-1] if _turn_needed(image, orientation) in _ON_ITS_SIDE else image.size
        header = PictureHeader(width, height, orientation, taken_at, _media_type(image, orientation))
        if check_whole and image.format == "PNG":
            image.verify()
        elif check_whole and not _ends_properly(stream, image.format or ""):
            image.draft(None, (1, 1))
            image.load()
        return header


def _ends_properly(stream: IO[bytes], format: str) -> bool:
    """A sound file may fail this too, since some cameras add data after the end."""
    if format not in ("JPEG", "MPO"):
        return format == "WEBP"  # opening one checks its length
    stream.seek(-len(_JPEG_END), io.SEEK_END)
    return stream.read() == _JPEG_END


def _read_exif(image: Image.Image) -> tuple[int, datetime | None]:
    """The orientation and the time. A damaged tag is as good as none."""
    orientation, taken_at = 1, None
    with suppress(*PILLOW_FAULTS, TypeError):
        if image.format == "TIFF":
            exif = image.getexif()
        elif "exif" in image.info:
            # `getexif` would decode a PNG, and would heed an XMP orientation, which browsers ignore.
            exif = Image.Exif()
            exif.load(image.info["exif"])
        else:
            return orientation, taken_at
        if (stated := exif.get(ExifTags.Base.Orientation)) in _TO_UPRIGHT:
            orientation = int(stated)
        # The main directory's DateTime is when the file was last edited.
        tags = exif.get_ifd(ExifTags.IFD.Exif)
        text = str(tags.get(ExifTags.Base.DateTimeOriginal, ""))
        taken_at = _parse_time(text, str(tags.get(ExifTags.Base.SubsecTimeOriginal, "")))
    return orientation, taken_at


def _parse_time(text: str, subseconds: str) -> datetime | None:
    time = datetime.fromisoformat(text[:10].replace(":", "-").replace("/", "-") + text[10:19])
    digits = subseconds.strip("\0 ")
    fraction = float(f"0.{digits}") if digits.isdecimal() else 0
    return time + timedelta(seconds=fraction) if 1900 < time.year < 2200 else None


def _turn_needed(image: Image.Image, orientation: int) -> int:
    """Pillow sets a TIFF upright by itself, and no other format."""
    return 1 if image.format == "TIFF" else orientation


def _media_type(image: Image.Image, orientation: int) -> str:
    media_type = _MEDIA_TYPES.get(image.format or "", "")
    is_plain = image.mode in ("RGB", "L", "P") and not image.has_transparency_data
    # Only a JPEG is turned by every browser, and only a JPEG with more pictures inside stays still.
    is_still_and_upright = orientation == 1 and not getattr(image, "is_animated", False)
    return media_type if is_plain and (media_type == "image/jpeg" or is_still_and_upright) else ""


def decode_picture(stream: IO[bytes], size: tuple[int, int] | None = None) -> NDArray[np.uint8]:
    """The upright picture as a (height, width, 3) array, scaled to `size`, a (width, height), if given."""
    with _open_image(stream) as image:
        turn = _turn_needed(image, _read_exif(image)[0])
        stored_size = (size[1], size[0]) if size and turn in _ON_ITS_SIDE else size
        # A JPEG can be decoded at a half, a quarter or an eighth of its size, in far less time.
        draft = image.draft(None, stored_size) if stored_size else None
        pixels = to_rgb(image)
        if stored_size:
            pixels = pixels.resize(stored_size, Image.Resampling.BILINEAR, draft[1] if draft else None)
        return np.array(pixels.transpose(_TO_UPRIGHT[turn]) if turn in _TO_UPRIGHT else pixels)


def to_rgb(image: Image.Image, *, stretch: bool = False) -> Image.Image:
    """With `stretch`, the brightest pixel of a picture in deep grey becomes white."""
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image, stretch)
    if image.has_transparency_data:
        layer, image = image.convert("RGBA"), Image.new("RGB", image.size, BACKDROP)
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _to_eight_bits(image: Image.Image, stretch: bool) -> Image.Image:
    """Pillow would clip deep grey at 255, to a blank white.

    Sensors fill 10, 12, 14 or 16 of the bits. White is the top of that range, since to `stretch` would make a
    sequence flicker.
    """
    grey = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
    brightest, tops = float(grey.max()) or 1, () if stretch else (1, 255, 1023, 4095, 16383, 65535)
    white = next((top for top in tops if brightest <= top), brightest)
    return Image.fromarray((grey * (255 / white)).round().astype(np.uint8))


def picture_fingerprint(stream: IO[bytes]) -> tuple[int, str]:
    """A file's size, and a SHA-256 of that and of 256 kB spread over it: all of a small one."""
    size = stream.seek(0, io.SEEK_END)
    digest = hashlib.sha256(str(size).encode())
    if size <= _BLOCKS * _BLOCK_BYTES:
        stream.seek(0)
        digest.update(stream.read())
    else:
        for block in range(_BLOCKS):
            stream.seek((size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
            digest.update(stream.read(_BLOCK_BYTES))
    return size, digest.hexdigest()
