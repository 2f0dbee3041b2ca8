"""What a backup's zip holds, and writing one while people go on working. Members are numbered or named for a
model, and none is unpacked by its name.
"""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import msgspec
from django.core.files.storage import default_storage
from django.db.models import FileField, QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from msgspec import Struct

from annotator.common import storage
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.wording import format_count
from annotator.site.backup import tables
from annotator.videos.models import Picture, Video

BACKUP_FORMAT = 1
MANIFEST_NAME = "shoalmark-backup.json"
BLOCK_BYTES = 1024**2
BACKUPS_FOLDER = "backups"  # the folder in storage for those made in the browser


class BackupHeader(Struct):
    """The part of a manifest that every format has."""

    format: int
    version: str  # of Shoalmark


class BackupTableEntry(Struct):
    columns: list[str]
    rows: int
    last_id: int


class BackupManifest(BackupHeader):
    made_at: str
    tables: dict[str, BackupTableEntry]
    files: list[str]  # names in storage
    originals: list[int]  # the videos whose originals were copied from a server folder
    migrations: dict[str, str] | None = None  # each app's last. The first release's backups do not say.
    pictures: list[int] = []  # as `originals`, for still pictures


def table_member(label: str) -> str:
    return f"tables/{label}.jsonl"


def file_member(number: int) -> str:
    return f"files/{number}"


def original_member(video_id: int) -> str:
    return f"originals/{video_id}"


def picture_member(picture_id: int) -> str:
    return f"pictures/{picture_id}"


def rows_left_in_place() -> tuple[QuerySet[Video], QuerySet[Picture]]:
    """The videos and the pictures whose files lie in the server's own folders."""
    return Video.with_deleted.exclude(source_path=""), Picture.with_deleted.exclude(source_path="")


_SKIPPED_FOLDERS = (BACKUPS_FOLDER, "unfinished", "copies")


@dataclass(frozen=True)
class BackupReport:
    summary: str
    warnings: list[str]


def write_backup(target: Path, progress: Progress = no_progress, *, originals: bool = True) -> BackupReport:
    """`target` appears only once it is complete."""
    if target.exists():
        raise InputError(f"{target}: this already exists. Give the name of a new file.")
    if not target.parent.is_dir():
        raise InputError(f"{target.parent}: there is no such folder.")
    with TemporaryDirectory(dir=target.parent, prefix="unfinished-backup-") as folder:
        path = Path(folder) / "backup.zip"
        path.touch(mode=0o600)  # it holds password hashes and tokens
        with path.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                rows, files, warnings = _write_archive(archive, progress, originals)
            file.flush()
            os.fsync(file.fileno())
        path.rename(target)
    size = filesizeformat(target.stat().st_size)
    return BackupReport(
        f"{format_count(rows, 'row')} and {format_count(files, 'file')}, in {size}.", warnings
    )


def _write_archive(
    archive: zipfile.ZipFile, progress: Progress, originals: bool
) -> tuple[int, int, list[str]]:
    # Files take longest, so they go before the snapshot. A second pass adds those that came meanwhile.
    files: list[str] = []
    _add_files(archive, files, sub_progress(progress, 0, 0.5, "Copying files"))
    with tables.open_snapshot() as snapshot:
        made_at = timezone.now().isoformat()
        _add_files(archive, files, sub_progress(progress, 0.5, 0.55, "Copying files"))
        entries = _add_tables(archive, snapshot, sub_progress(progress, 0.55, 0.9, "Copying the database"))
        lost = sorted(set(_referenced_files(snapshot)).difference(files))
        videos, pictures = (
            dict[int, str](snapshot.read(rows.values_list("pk", "source_path")))
            for rows in rows_left_in_place()
        )
    manifest = BackupManifest(
        BACKUP_FORMAT, version("shoalmark"), made_at, entries, files, [], tables.last_migrations()
    )
    if originals:
        copying = sub_progress(progress, 0.9, 0.95, "Copying originals")
        manifest.originals = _add_originals(archive, videos, original_member, lost, copying)
        copying = sub_progress(progress, 0.95, 1, "Copying pictures")
        manifest.pictures = _add_originals(archive, pictures, picture_member, lost, copying)
    archive.writestr(MANIFEST_NAME, msgspec.json.encode(manifest))
    warnings = []
    if lost:
        warnings.append(f"{format_count(len(lost), 'file')} could not be found, such as {lost[0]}.")
    if not originals and (left_out := len(videos) + len(pictures)):
        warnings.append(f"Left out: {format_count(left_out, 'original')} in the server's own folders.")
    copied = len(files) + len(manifest.originals) + len(manifest.pictures)
    return sum(entry.rows for entry in entries.values()), copied, warnings


def _add_originals(
    archive: zipfile.ZipFile,
    paths: dict[int, str],
    member_of: Callable[[int], str],
    lost: list[str],
    progress: Progress,
) -> list[int]:
    """Returns the ids of the rows whose files were copied, and adds the other paths to `lost`."""
    copied = []
    for done, (pk, path) in enumerate(paths.items()):
        if Path(path).is_file():
            with Path(path).open("rb") as source:
                _copy_into_archive(source, archive, member_of(pk), partial(progress, done / len(paths)))
            copied.append(pk)
        else:
            lost.append(path)
    return copied


def _stored_files() -> Iterator[str]:
    waiting, files = default_storage.listdir("")
    yield from files
    waiting = [folder for folder in waiting if folder not in _SKIPPED_FOLDERS]
    while waiting:
        folders, files = storage.list_folder(waiting.pop())
        waiting += folders
        yield from files


def _referenced_files(snapshot: tables.DatabaseSnapshot) -> Iterator[str]:
    for table in tables.backed_up_tables().values():
        if fields := [field.name for field in table._meta.fields if isinstance(field, FileField)]:
            for names in snapshot.read(table._base_manager.order_by().values_list(*fields)):
                yield from filter(None, names)


def _add_files(archive: zipfile.ZipFile, files: list[str], progress: Progress) -> None:
    new = sorted(set(_stored_files()).difference(files))
    for done, name in enumerate(new):
        with suppress(FileNotFoundError), default_storage.open(name) as source:  # it may just have gone
            _copy_into_archive(source, archive, file_member(len(files)), partial(progress, done / len(new)))
            files.append(name)


def _copy_into_archive(
    source: IO[bytes], archive: zipfile.ZipFile, member: str, tick: Callable[[], None]
) -> None:
    block = source.read(BLOCK_BYTES)  # a remote file is fetched, or found to be gone, only now
    with archive.open(zipfile.ZipInfo(member), "w", force_zip64=True) as kept:  # video does not compress
        while block:
            tick()
            kept.write(block)
            block = source.read(BLOCK_BYTES)


def _add_tables(
    archive: zipfile.ZipFile, snapshot: tables.DatabaseSnapshot, progress: Progress
) -> dict[str, BackupTableEntry]:
    every = tables.backed_up_tables()
    entries = {
        label: BackupTableEntry(tables.column_names(table), snapshot.count(table), snapshot.last_id(table))
        for label, table in every.items()
    }
    done, total = 0, sum(entry.rows for entry in entries.values())
    for label, table in every.items():
        lines = snapshot.lines(table)
        with archive.open(table_member(label), "w", force_zip64=True) as member:
            while some := list(islice(lines, 100)):
                member.write("\n".join([*some, ""]).encode())
                done += len(some)
                progress(done / total)
    return entries
