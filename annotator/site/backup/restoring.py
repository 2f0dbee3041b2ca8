"""Filling an empty installation from a backup: all of it, or nothing."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import msgspec
from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.utils import validate_file_name
from django.db import DatabaseError, connection, transaction

from annotator.core import zips
from annotator.core.errors import InputError
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress, share, silent
from annotator.jobs.models import Job
from annotator.site.backup import layout, tables, tasks
from annotator.site.backup.writing import Report
from annotator.videos.models import Video
from annotator.videos.registering import naming


def restore(path: Path, progress: Progress = silent) -> Report:
    with naming(str(path)), path.open("rb") as file:
        _require_no_data()
        with _readable():
            archive = zipfile.ZipFile(file)
            manifest = _manifest(archive)
            _verify(archive, manifest, share(progress, 0, 0.2, "Checking the backup"))
        files = {name: layout.file_member(number) for number, name in enumerate(manifest.files)}
        files |= {_original_name(pk): layout.original_member(pk) for pk in manifest.originals}
        needed = {name: member for name, member in files.items() if not _is_there(name, archive, member)}
        with ExitStack() as undo:
            with transaction.atomic():
                _add_rows(archive, manifest, share(progress, 0.2, 0.7, "Restoring the database"))
                for done, (name, member) in enumerate(needed.items()):
                    progress(0.7 + 0.3 * done / len(needed), "Restoring files")
                    undo.callback(default_storage.delete, name)
                    with archive.open(member) as source:
                        default_storage.save(name, File(source))
            undo.pop_all()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    rows = sum(entry.rows for entry in manifest.tables.values())
    summary = f"Restored {counted(rows, 'row')} and {counted(len(files), 'file')} of {manifest.made_at[:10]}."
    return Report(summary, _absent_originals())


def _require_no_data() -> None:
    if any(table._base_manager.exists() for table in tables.tables().values()):
        raise InputError(
            "this installation already has accounts or projects, and nothing is restored over them. "
            "Set SHOALMARK_DATA to a new folder, or DATABASE_URL to an empty database."
        )


@contextmanager
def _readable() -> Iterator[None]:
    # zipfile answers a damaged header with any of these.
    damage = (*zips.DAMAGED, KeyError, RuntimeError, OSError, UnicodeError)
    try:
        yield
    except (*damage, msgspec.DecodeError, SuspiciousFileOperation) as error:
        raise InputError(f"this is not a Shoalmark backup, or it is damaged ({error})") from error


def _manifest(archive: zipfile.ZipFile) -> layout.Manifest:
    text = archive.read(layout.MANIFEST)
    heading = msgspec.json.decode(text, type=layout.Heading)
    if heading.format == layout.FORMAT:
        manifest = msgspec.json.decode(text, type=layout.Manifest)
        ours = {label: tables.columns(table) for label, table in tables.tables().items()}
        if ours == {label: entry.columns for label, entry in manifest.tables.items()}:
            return manifest
    raise InputError(
        f"this backup was made by Shoalmark {heading.version}, with other tables or another format. "
        "Restore it with the version that made it, and then upgrade."
    )


def _checksum(file: IO[bytes]) -> int:
    crc = 0
    while block := file.read(layout.BLOCK_BYTES):
        crc = zlib.crc32(block, crc)
    return crc


def _verify(archive: zipfile.ZipFile, manifest: layout.Manifest, progress: Progress) -> None:
    for name in manifest.files:
        validate_file_name(name, allow_relative_path=True)
    members = [
        *map(layout.table_member, manifest.tables),
        *map(layout.file_member, range(len(manifest.files))),
        *map(layout.original_member, manifest.originals),
    ]
    for done, member in enumerate(members):
        progress(done / len(members))
        with archive.open(member) as file:
            while file.read(layout.BLOCK_BYTES):  # zipfile compares the CRC at the end
                pass


def _is_there(name: str, archive: zipfile.ZipFile, member: str) -> bool:
    """In a move to another database, the files are already in place."""
    if not default_storage.exists(name):
        return False
    with default_storage.open(name) as file:
        if _checksum(file) != archive.getinfo(member).CRC:
            raise InputError(
                f"storage already has a different {name}. Restore into an empty folder or bucket."
            )
    return True


def _add_rows(archive: zipfile.ZipFile, manifest: layout.Manifest, progress: Progress) -> None:
    done, total = 0, sum(entry.rows for entry in manifest.tables.values())

    def counting(lines: IO[bytes]) -> Iterator[bytes]:
        nonlocal done
        for line in lines:
            if (done := done + 1) % 1000 == 0:
                progress(done / max(total, done))
            yield line

    for label, table in tables.tables().items():
        with _fitting(label), archive.open(layout.table_member(label)) as member:
            tables.insert(table, counting(member))
            tables.set_last_id(table, manifest.tables[label].last_id)
    if done != total:
        raise InputError(f"it is damaged: it should have {counted(total, 'row')}, and has {done:,}")
    with _fitting("a table"):
        connection.check_constraints()
    for pk in manifest.originals:
        Video.objects.filter(pk=pk).update(original=_original_name(pk), source_path="")
    Job.objects.filter(kind=tasks.JOB_KIND).delete()  # no backup holds another


@contextmanager
def _fitting(label: str) -> Iterator[None]:
    try:
        yield
    except (DatabaseError, ValidationError, ValueError) as error:
        raise InputError(
            f"the database refused a row of {label}, so nothing was restored: {error}"
        ) from error


def _original_name(video_id: int) -> str:
    return f"videos/{video_id}/original"


def _absent_originals() -> list[str]:
    paths = Video.objects.exclude(source_path="").values_list("source_path", flat=True)
    absent = [path for path in paths if not Path(path).is_file()]
    if not absent:
        return []
    return [
        f"Neither in the backup nor here: {counted(len(absent), 'original')}, such as {absent[0]}. "
        "Those videos play, but frames and crops need the file. Put it back, or add it from its new place."
    ]
