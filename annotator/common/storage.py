"""Stored files by name, the same whether storage is the data folder or an S3-compatible store."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from filelock import FileLock

from annotator.core.errors import InputError

if TYPE_CHECKING:
    from annotator.core.formats.interface import SourceFile

IN_USE_FOR = timedelta(hours=2)  # a job may open a copy again long after it asked for it


class _MovableFile(File):
    """Local storage moves a file that says it is temporary, instead of copying it."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def is_local_storage() -> bool:
    return isinstance(default_storage, FileSystemStorage)


def check_storage() -> None:
    if is_local_storage():
        return
    from botocore.exceptions import BotoCoreError, ClientError

    store: Any = default_storage
    try:
        with closing(store.connection.meta.client) as client:  # or forked processes would share its sockets
            client.head_bucket(Bucket=store.bucket_name)
    except (BotoCoreError, ClientError) as error:
        hint = "Create it, and check the SHOALMARK_S3_ settings."
        raise InputError(f"The bucket {store.bucket_name} cannot be opened: {error}. {hint}") from error


def store_file(name: str, path: Path, *, move: bool = True) -> str:
    """Store a local file in place of any with that name, and give its name in storage."""
    default_storage.delete(name)
    with path.open("rb") as file:
        name = default_storage.save(name, _MovableFile(file) if move else File(file))
    if move:
        path.unlink(missing_ok=True)
    return name


def scratch_path(name: str) -> Path:
    """For unfinished work that no other machine needs. With local storage, finishing is then a rename."""
    folder = Path(settings.MEDIA_ROOT) / "unfinished"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=scratch_path(""))


def list_folder(folder: str) -> tuple[list[str], list[str]]:
    """The full names of a folder's folders and of its files, in order."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
    return sorted(f"{folder}/{name}" for name in folders), sorted(f"{folder}/{name}" for name in files)


def delete_folder(folder: str) -> None:
    folders, files = list_folder(folder)
    for inner in folders:
        delete_folder(inner)
    for name in (*files, folder):
        default_storage.delete(name)


def local_path(name: str) -> Path:
    """A path to read a stored file at: the file itself, or this machine's copy. Raises FileNotFoundError."""
    if is_local_storage():
        path = Path(default_storage.path(name))
        path.stat()
        return path
    opened: Any = default_storage.open(name)  # fetches only its headers
    path = _copies_folder() / hashlib.sha256(f"{name} {opened.obj.e_tag}".encode()).hexdigest()
    with FileLock(_copies_folder() / "locks" / path.name[:2]):
        if not path.exists():
            _evict_copies(opened.size)
            opened.obj.download_file(str(path))  # renamed into place once complete
        # Its access time says when it was last wanted. Browsers' caches go by the other.
        os.utime(path, (time.time(), opened.obj.last_modified.timestamp()))
    return path


@contextmanager
def temporary_copies(files: Sequence[Sequence[str]]) -> Iterator[list["SourceFile"]]:
    """Copies that leave nothing behind. `files` holds each one's own name and its name in storage."""
    from annotator.core.formats.interface import (
        SourceFile,  # it brings every format, which `serve` has no use for
    )

    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        sources = [SourceFile(name, Path(folder, str(n))) for n, (name, _) in enumerate(files)]
        for source, (_, stored) in zip(sources, files, strict=True):
            with default_storage.open(stored) as original, source.path.open("wb") as copy:
                shutil.copyfileobj(original, copy)
        yield sources


def _copies_folder() -> Path:
    return Path(settings.MEDIA_ROOT) / "copies"


def _evict_copies(needed: int) -> None:
    """Drop the copies that have gone unused for longest."""
    copies = []
    for path in _copies_folder().iterdir():
        with suppress(FileNotFoundError):
            if path.is_file():
                copies.append((path.stat(), path))
    excess = needed + sum(stat.st_size for stat, _ in copies) - settings.MAX_COPIES_BYTES
    for stat, path in sorted(copies, key=lambda each: each[0].st_atime):
        if excess <= 0 or stat.st_atime > time.time() - IN_USE_FOR.total_seconds():
            return
        path.unlink(missing_ok=True)
        excess -= stat.st_size
