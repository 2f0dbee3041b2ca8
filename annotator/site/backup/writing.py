"""Making a backup while people go on working."""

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
from django.db.models import FileField
from django.template.defaultfilters import filesizeformat
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress, share, silent
from annotator.projects import storage
from annotator.site.backup import layout, tables
from annotator.videos.models import Video

_NOT_KEPT = (layout.BACKUPS, "unfinished", "copies")


@dataclass(frozen=True)
class Report:
    summary: str
    warnings: list[str]


def back_up(target: Path, progress: Progress = silent, *, originals: bool = True) -> Report:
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
                rows, files, warnings = _write(archive, progress, originals)
            file.flush()
            os.fsync(file.fileno())
        path.rename(target)
    size = filesizeformat(target.stat().st_size)
    return Report(f"{counted(rows, 'row')} and {counted(files, 'file')}, in {size}.", warnings)


def _write(archive: zipfile.ZipFile, progress: Progress, originals: bool) -> tuple[int, int, list[str]]:
    # Files take longest, so they go before the snapshot. A second pass adds those that came meanwhile.
    files: list[str] = []
    _add_files(archive, files, share(progress, 0, 0.5, "Copying files"))
    with tables.snapshot() as snapshot:
        made_at = timezone.now().isoformat()
        _add_files(archive, files, share(progress, 0.5, 0.55, "Copying files"))
        entries = _add_tables(archive, snapshot, share(progress, 0.55, 0.9, "Copying the database"))
        lost = sorted(set(_named_files(snapshot)).difference(files))
        in_place = list(
            snapshot.read(Video.with_deleted.exclude(source_path="").values_list("pk", "source_path"))
        )
    copied = []
    for done, (video_id, path) in enumerate(in_place if originals else ()):
        tick = partial(progress, 0.9 + 0.1 * done / len(in_place), "Copying originals")
        if Path(path).is_file():
            with Path(path).open("rb") as source:
                _copy(source, archive, layout.original_member(video_id), tick)
            copied.append(video_id)
        else:
            lost.append(path)
    manifest = layout.Manifest(
        layout.FORMAT, version("shoalmark"), made_at, entries, files, copied, tables.last_migrations()
    )
    archive.writestr(layout.MANIFEST, msgspec.json.encode(manifest))
    warnings = []
    if lost:
        warnings.append(f"{counted(len(lost), 'file')} could not be found, such as {lost[0]}.")
    if in_place and not originals:
        warnings.append(f"Left out: {counted(len(in_place), 'original')} in the server's own folders.")
    return sum(entry.rows for entry in entries.values()), len(files) + len(copied), warnings


def _stored_files() -> Iterator[str]:
    waiting, files = default_storage.listdir("")
    yield from files
    waiting = [folder for folder in waiting if folder not in _NOT_KEPT]
    while waiting:
        folders, files = storage.listing(waiting.pop())
        waiting += folders
        yield from files


def _named_files(snapshot: tables.Snapshot) -> Iterator[str]:
    for table in tables.tables().values():
        if fields := [field.name for field in table._meta.fields if isinstance(field, FileField)]:
            for names in snapshot.read(table._base_manager.order_by().values_list(*fields)):
                yield from filter(None, names)


def _add_files(archive: zipfile.ZipFile, files: list[str], progress: Progress) -> None:
    new = sorted(set(_stored_files()).difference(files))
    for done, name in enumerate(new):
        with suppress(FileNotFoundError), default_storage.open(name) as source:  # it may just have gone
            _copy(source, archive, layout.file_member(len(files)), partial(progress, done / len(new)))
            files.append(name)


def _copy(source: IO[bytes], archive: zipfile.ZipFile, member: str, tick: Callable[[], None]) -> None:
    block = source.read(layout.BLOCK_BYTES)  # a remote file is fetched, or found to be gone, only now
    with archive.open(zipfile.ZipInfo(member), "w", force_zip64=True) as kept:  # video does not compress
        while block:
            tick()
            kept.write(block)
            block = source.read(layout.BLOCK_BYTES)


def _add_tables(
    archive: zipfile.ZipFile, snapshot: tables.Snapshot, progress: Progress
) -> dict[str, layout.TableEntry]:
    every = tables.tables()
    entries = {
        label: layout.TableEntry(tables.columns(table), snapshot.count(table), snapshot.last_id(table))
        for label, table in every.items()
    }
    done, total = 0, sum(entry.rows for entry in entries.values())
    for label, table in every.items():
        lines = snapshot.lines(table)
        with archive.open(layout.table_member(label), "w", force_zip64=True) as member:
            while some := list(islice(lines, 100)):
                member.write("\n".join([*some, ""]).encode())
                done += len(some)
                progress(done / total)
    return entries
