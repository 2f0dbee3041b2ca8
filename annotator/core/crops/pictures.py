"""Reading people's pictures and zips of them within limits, and encoding what is kept."""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from annotator.core import zips
from annotator.core.errors import InputError
from annotator.core.pictures import LONGEST_SIDE, read_picture
from annotator.core.video import RGB

MAX_FILES = 200_000
MAX_BYTES = 30 * 1024**2
MAX_EXPANSION = 50  # the most times its own size that a zip may unpack to, once that is more than MAX_BYTES
SMALLEST_SIDE = 8


def decode_crop(content: bytes) -> RGB:
    """The picture in a file's content, upright and no larger than is stored."""
    try:
        pixels = read_picture(BytesIO(content))
    except InputError as error:
        raise InputError(f"{str(error).capitalize()}.") from error
    if min(pixels.shape[:2]) < SMALLEST_SIDE:
        raise InputError(f"It is under {SMALLEST_SIDE} pixels on a side.")
    return pixels


def shrink_crop(pixels: RGB) -> RGB:
    image = Image.fromarray(pixels)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(image)


def encode_crop(pixels: RGB) -> bytes:
    """A JPEG with colour at full resolution, since a fish may be only twenty pixels long."""
    out = BytesIO()
    Image.fromarray(pixels).save(out, "JPEG", quality=95, subsampling=0)
    return out.getvalue()


def crop_digest(pixels: RGB) -> str:
    return hashlib.blake2b(str(pixels.shape).encode() + pixels.tobytes(), digest_size=16).hexdigest()


def member_path(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


@contextmanager
def open_picture_zip(path: Path, name: str) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """The zip and its files in order of name, without what operating systems leave in folders."""
    too_many = InputError(f"{name}: it holds more than {MAX_FILES:,} files. Split it.")
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zips.open_bounded_zip(path.open("rb"), MAX_FILES, too_many))
        except zipfile.BadZipFile as error:
            raise InputError(f"{name}: it is damaged, or is not a zip.") from error
        members = [
            each
            for each in archive.infolist()
            if not each.is_dir() and not _is_system_file(member_path(each))
        ]
        if sum(each.file_size for each in members) > max(MAX_EXPANSION * path.stat().st_size, MAX_BYTES):
            raise InputError(f"{name}: it would unpack to more than {MAX_EXPANSION} times its size.")
        if any(map(zips.has_password, members)):
            raise InputError(f"{name}: it has a password. Zip the pictures again without one.")
        yield archive, sorted(members, key=lambda each: each.filename)


def _is_system_file(path: PurePosixPath) -> bool:
    hidden = any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in path.parts)
    return hidden or path.name.lower() in ("thumbs.db", "desktop.ini")


def read_zipped_picture(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> RGB:
    if member.file_size > MAX_BYTES:
        raise InputError(f"It is larger than {MAX_BYTES // 1024**2} MB.")
    if zips.has_unsafe_compression(member):
        raise InputError("It is packed in an unusual way. Zip it again with ordinary compression.")
    try:
        with archive.open(member) as file:
            content = file.read(MAX_BYTES + 1)
    except (*zips.DAMAGED_ZIP_ERRORS, OSError) as error:
        raise InputError("Its part of the zip is damaged.") from error
    return decode_crop(content)
