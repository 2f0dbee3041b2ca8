"""Reads image files of any common kind as the pictures that people see in them."""

import warnings
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from annotator.core.errors import InputError
from annotator.core.stills.picture_file import PILLOW_FAULTS, to_rgb
from annotator.core.video.reader import RGB

PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "AVIF")
PICTURE_SUFFIXES = frozenset(
    suffix for suffix, kind in Image.registered_extensions().items() if kind in PICTURE_FORMATS
)
MAX_PIXELS = 50_000_000
LONGEST_SIDE = 512  # pixels, of a picture as it is stored


def read_picture(file: Path | IO[bytes], longest: int = LONGEST_SIDE) -> RGB:
    """The picture, upright and with no side over `longest`.

    The InputError that it raises gives only the cause, since the caller knows the file's name.
    """
    too_large = InputError(f"it has more than {MAX_PIXELS // 10**6} million pixels")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, formats=PICTURE_FORMATS) as image:
            image.draft(None, (longest, longest))  # a JPEG can be decoded small
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            rgb = to_rgb(image, stretch=True)
            rgb.thumbnail((longest, longest))
            return np.asarray(rgb)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise too_large from error
    except PILLOW_FAULTS as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or is not an image"
        raise InputError(cause) from error
