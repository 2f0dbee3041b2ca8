"""Opening a zip that somebody sent."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from annotator.core.errors import InputError

DIRECTORY_BYTES_PER_FILE = 200  # 46 and its path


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
