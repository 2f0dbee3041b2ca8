"""Zip archives, read where they lie. A member's path is only ever a name: nothing is unpacked by it."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import IO, BinaryIO, cast

from annotator.core import zips
from annotator.core.formats.interface import SourceFile
from annotator.core.stills import PICTURE_SUFFIXES

SUFFIX = ".zip"
MAX_MEMBERS = 250_000
MAX_NAME_LENGTH = 1000
MAX_EXPANDED_BYTES = 4 * 1024**3
MAX_EXPANSION = 200  # annotation text shrinks 5 to 50 times, and a run of one byte 1,000 times
ALWAYS_ALLOWED_BYTES = 16 * 1024**2
MAX_PICTURE_EXPANSION = 20  # only uncompressed TIFF and BMP shrink at all
ALWAYS_ALLOWED_PICTURE_BYTES = 256 * 1024**2
MAX_NESTING = 2  # a BIIGLE project's report is a zip of its volumes' zips
_TOO_MANY = f"the archive has more than {MAX_MEMBERS:,} files; split it"


@dataclass(frozen=True, kw_only=True)
class ZipMember(SourceFile):
    """A file inside a zip. Its `path` is that of the outermost archive."""

    archive: zipfile.ZipFile = field(repr=False)
    entry: zipfile.ZipInfo

    def size(self) -> int:
        return self.entry.file_size  # zipfile stops there, whatever the data holds

    def stream(self) -> BinaryIO:
        if zips.has_password(self.entry):
            raise self.error("it needs a password; zip it again without one")
        if zips.has_unsafe_compression(self.entry):
            raise self.error("it is packed in an unusual way; zip it again with standard compression")
        try:
            return cast(BinaryIO, self.archive.open(self.entry))
        except ValueError as error:
            raise zipfile.BadZipFile from error


def is_archive(source: SourceFile) -> bool:
    with source.open(limited=False) as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def open_archive(source: SourceFile, wanted: list[str]) -> Iterator[dict[PurePosixPath, SourceFile]]:
    """List every file in an archive, and in the archives inside it, by path.

    Only pictures, and files with one of the `wanted` suffixes, count towards the limits on expanded size.
    """
    with ExitStack() as stack:
        unpacker = _ArchiveLister(source, wanted, stack)
        with damage_named(source):
            unpacker.add(source, stack.enter_context(source.open(limited=False)), PurePosixPath(), 1)
        yield unpacker.files


@contextmanager
def damage_named(archive: SourceFile) -> Iterator[None]:
    """Goes around the reading of an archive's members."""
    try:
        yield
    except (*zips.DAMAGED_ZIP_ERRORS, OSError) as error:
        raise archive.error("the archive is damaged or cut short; zip or download it again") from error


class _ArchiveLister:
    def __init__(self, outermost: SourceFile, wanted: list[str], stack: ExitStack) -> None:
        self.files: dict[PurePosixPath, SourceFile] = {}
        self._wanted, self._stack = {SUFFIX, *wanted}, stack
        self._members = self._expanded = self._pictures_expanded = 0
        self._allowed_pictures = max(MAX_PICTURE_EXPANSION * outermost.size(), ALWAYS_ALLOWED_PICTURE_BYTES)
        self._allowed = min(max(MAX_EXPANSION * outermost.size(), ALWAYS_ALLOWED_BYTES), MAX_EXPANDED_BYTES)

    def add(self, source: SourceFile, file: IO[bytes], folder: PurePosixPath, depth: int) -> None:
        inner = []
        for path, member in self._list(source, file):
            if path.suffix.lower() == SUFFIX:
                inner.append((folder / path.with_suffix(""), member))
            elif self.files.setdefault(folder / path, member) is not member:
                raise member.error("the archive has two files of this name")
        for path, member in inner:
            if depth == MAX_NESTING:
                raise member.error(f"archives are nested more than {MAX_NESTING} deep; unzip the outer one")
            copy = self._stack.enter_context(TemporaryFile())  # noqa: SIM115  (the stack closes it)
            with member.open(limited=False) as packed:
                shutil.copyfileobj(packed, copy)  # zipfile seeks, which is slow in compressed data
            self.add(member, copy, path, depth + 1)

    def _list(self, source: SourceFile, file: IO[bytes]) -> Iterator[tuple[PurePosixPath, ZipMember]]:
        archive = self._stack.enter_context(zips.open_bounded_zip(file, MAX_MEMBERS, source.error(_TOO_MANY)))
        self._members += len(archive.filelist)
        if self._members > MAX_MEMBERS:
            raise source.error(_TOO_MANY)
        if "xl/workbook.xml" in archive.NameToInfo:
            raise source.error("this is an Excel workbook; save it as CSV")
        for entry in archive.filelist:
            if len(entry.filename) > MAX_NAME_LENGTH:
                raise source.error(f"a file in it has a name of more than {MAX_NAME_LENGTH:,} characters")
            name = entry.filename.replace("\\", "/")
            path = PurePosixPath(name.lstrip("/"))
            if name.endswith("/") or not path.name or is_hidden(path):
                continue
            suffix = path.suffix.lower()
            self._expanded += entry.file_size if suffix in self._wanted else 0
            self._pictures_expanded += entry.file_size if suffix in PICTURE_SUFFIXES else 0
            if self._expanded > self._allowed or self._pictures_expanded > self._allowed_pictures:
                allowed = self._allowed if self._expanded > self._allowed else self._allowed_pictures
                raise source.error(
                    f"it would expand to more than {allowed // 1024**2:,} MB; "
                    "unzip it and import the files inside"
                )
            yield path, ZipMember(f"{source.name}/{path}", source.path, archive=archive, entry=entry)


def is_hidden(path: PurePosixPath) -> bool:
    """Whether any part of the path starts with a dot, as the files that macOS adds to a folder do."""
    return any(part.startswith(".") for part in path.parts)
