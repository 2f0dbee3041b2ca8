"""Opens a zip that somebody sent, within limits."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

from annotator.core.errors import InputError

DIRECTORY_BYTES_PER_FILE = 200  # an entry takes 46 bytes plus its path
_UTF8_NAME = 1 << 11
DAMAGED_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
)  # what reading a member may raise


class _BoundedReader(io.BufferedReader):
    """Refuses a read longer than `longest`.

    zipfile takes the whole directory in one read, and then needs a minute to parse a million names.
    """

    longest: int | None = None
    too_many: InputError

    def read(self, size: int | None = -1, /) -> bytes:
        if self.longest and (size or 0) > self.longest:
            raise self.too_many
        return super().read(size)


@contextmanager
def open_bounded_zip(file: IO[bytes], most_files: int, too_many: InputError) -> Iterator[zipfile.ZipFile]:
    """Opens a zip of at most `most_files` files.

    For a larger one it raises `too_many`, before reading the names if it can. For a damaged one it raises
    BadZipFile.
    """
    with _BoundedReader(cast(io.RawIOBase, file)) as guarded:
        guarded.longest, guarded.too_many = most_files * DIRECTORY_BYTES_PER_FILE, too_many
        try:
            archive = zipfile.ZipFile(guarded)
        except InputError:
            raise
        except (ValueError, NotImplementedError) as error:
            raise zipfile.BadZipFile from error
        guarded.longest = None
        with archive:
            if len(archive.filelist) > most_files:
                raise too_many
            for member in archive.filelist:
                _read_name_as_utf8(member)
            yield archive


def _read_name_as_utf8(member: zipfile.ZipInfo) -> None:
    """macOS writes names in UTF-8 without saying so, and zipfile then takes them for code page 437."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            member.filename = member.filename.encode("cp437").decode()


def has_password(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & 1)


def has_unsafe_compression(member: zipfile.ZipInfo) -> bool:
    """Whether the member is compressed in a way for which zipfile does not bound what a read unpacks."""
    return member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
