"""Opening a zip that somebody sent."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from annotator.core.errors import InputError

DIRECTORY_BYTES_PER_FILE = 200  # 46 and its path
DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)  # what reading a member may raise


class _Guarded(io.BufferedReader):
    """zipfile takes the whole directory in one read, and needs a minute for a million names."""

    longest: int | None = None
    too_many: InputError

    def read(self, size: int | None = -1, /) -> bytes:
        if self.longest and (size or 0) > self.longest:
            raise self.too_many
        return super().read(size)


@contextmanager
def listed(file: IO[bytes], most_files: int, too_many: InputError) -> Iterator[zipfile.ZipFile]:
    """Raises `too_many`, if it can before reading the names, or else BadZipFile."""
    with _Guarded(cast(io.RawIOBase, file)) as guarded:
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
            yield archive


def has_password(member: zipfile.ZipInfo) -> bool:
    return bool(member.flag_bits & 1)


def is_unusual(member: zipfile.ZipInfo) -> bool:
    """Packed in a way for which zipfile does not bound what a read unpacks."""
    return member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
