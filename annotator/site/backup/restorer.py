"""Filling an empty installation from a backup: all of it, or nothing."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec
from django.apps import apps
from django.core.exceptions import SuspiciousFileOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.files.utils import validate_file_name
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader

from annotator.core import zips
from annotator.core.errors import InputError, prefix_errors
from annotator.core.progress import Progress, no_progress, sub_progress
from annotator.core.wording import format_count
from annotator.jobs.models import Job
from annotator.site.backup import services, tables, writer
from annotator.site.backup.writer import BackupReport
from annotator.videos.files import stored_picture_name

NO_MIGRATION = "zero"  # as `migrate` calls it: the app came after the backup
FIRST_RELEASE_MIGRATIONS = {
    **dict.fromkeys(("assist", "behaviours", "best", "challenges", "clicks", "evaluation"), "0001_initial"),
    **dict.fromkeys(("groundtruth", "jobs", "learning", "projects", "site", "species"), "0001_initial"),
    **dict.fromkeys(("surveys", "videos", "work", "games", "bonus", "match"), "0001_initial"),
    "flash": "0002_uncompressed_references",
}


def restore_backup(path: Path, progress: Progress = no_progress) -> BackupReport:
    with prefix_errors(str(path)), path.open("rb") as file:
        _require_no_data()
        with _explain_damage():
            archive = zipfile.ZipFile(file)
            manifest = _read_manifest(archive)
            earlier = _earlier_migrations(manifest)
            theirs = _tables_at_backup(manifest, earlier)
            _verify_archive(archive, manifest, sub_progress(progress, 0, 0.1, "Checking the backup"))
            pictures = _picture_names(archive, manifest)
        files = {name: writer.file_member(number) for number, name in enumerate(manifest.files)}
        files |= {_original_name(pk): writer.original_member(pk) for pk in manifest.originals}
        files |= {name: writer.picture_member(pk) for pk, name in pictures.items()}
        needed = {
            name: member for name, member in files.items() if not _is_already_stored(name, archive, member)
        }
        with _migrated_back(earlier, progress), ExitStack() as undo:
            with transaction.atomic():
                _add_rows(
                    archive,
                    manifest,
                    theirs,
                    pictures,
                    sub_progress(progress, 0.4, 0.6, "Restoring the database"),
                )
                for done, (name, member) in enumerate(needed.items()):
                    progress(0.6 + 0.2 * done / len(needed), "Restoring files")
                    undo.callback(default_storage.delete, name)
                    with archive.open(member) as source:
                        default_storage.save(name, File(source))
            undo.pop_all()
    Job.objects.filter(kind=services.BACKUP_JOB).delete()  # no backup holds another
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    rows = sum(entry.rows for entry in manifest.tables.values())
    restored = f"{format_count(rows, 'row')} and {format_count(len(files), 'file')}"
    summary = f"Restored {restored} of {manifest.made_at[:10]}."
    return BackupReport(summary, _missing_original_warnings())


def _require_no_data() -> None:
    if any(table._base_manager.exists() for table in tables.backed_up_tables().values()):
        raise InputError(
            "this installation already has accounts or projects, and nothing is restored over them. "
            "Set SHOALMARK_DATA to a new folder, or DATABASE_URL to an empty database."
        )


@contextmanager
def _explain_damage() -> Iterator[None]:
    # zipfile answers a damaged header with any of these.
    damage = (*zips.DAMAGED_ZIP_ERRORS, KeyError, RuntimeError, OSError, UnicodeError)
    try:
        yield
    except (*damage, msgspec.DecodeError, SuspiciousFileOperation) as error:
        raise InputError(f"this is not a Shoalmark backup, or it is damaged ({error})") from error


def _read_manifest(archive: zipfile.ZipFile) -> writer.BackupManifest:
    text = archive.read(writer.MANIFEST_NAME)
    heading = msgspec.json.decode(text, type=writer.BackupHeader)
    if heading.format == writer.BACKUP_FORMAT:
        return msgspec.json.decode(text, type=writer.BackupManifest)
    raise _unknown_version_error(heading)


def _unknown_version_error(heading: writer.BackupHeader) -> InputError:
    return InputError(
        f"this backup was made by a later Shoalmark ({heading.version}), or has been altered. "
        "Restore it with the version that made it, or a later one."
    )


def _earlier_migrations(manifest: writer.BackupManifest) -> dict[str, str]:
    """The last migration that the backup had, for each app that has had more since."""
    ours, theirs = (
        tables.last_migrations(),
        FIRST_RELEASE_MIGRATIONS if manifest.migrations is None else manifest.migrations,
    )
    if not MigrationLoader(None).graph.nodes.keys() >= theirs.items():
        raise _unknown_version_error(manifest)
    own_apps = {each.label for each in apps.get_app_configs() if each.name.startswith(("annotator", "games"))}
    had = {app: NO_MIGRATION for app in ours if app in own_apps} | theirs
    return {app: name for app, name in had.items() if name != ours[app]}


def _tables_at_backup(manifest: writer.BackupManifest, earlier: dict[str, str]) -> dict[str, tables.Table]:
    """The models as they were when the backup was made."""
    found = tables.backed_up_tables()
    if earlier:
        had = (tables.last_migrations() | earlier).items()
        state = MigrationLoader(None).project_state([each for each in had if each[1] != NO_MIGRATION])
        found = tables.backed_up_tables(state.apps)
    ours = {label: sorted(tables.column_names(table)) for label, table in found.items()}
    if ours != {label: sorted(entry.columns) for label, entry in manifest.tables.items()}:
        raise _unknown_version_error(manifest)
    return found


@contextmanager
def _migrated_back(earlier: dict[str, str], progress: Progress) -> Iterator[None]:
    """The empty database takes the backup's shape for a while, so its rows go through the usual upgrade."""
    try:
        for done, (app, name) in enumerate(earlier.items()):
            progress(0.1 + 0.3 * done / len(earlier), "Preparing for an earlier version's backup")
            call_command("migrate", app, name, verbosity=0, interactive=False)
        yield
        progress(0.8, "Bringing it up to date")
    finally:
        if earlier:
            call_command("migrate", verbosity=0, interactive=False)


def _checksum(file: IO[bytes]) -> int:
    crc = 0
    while block := file.read(writer.BLOCK_BYTES):
        crc = zlib.crc32(block, crc)
    return crc


def _verify_archive(archive: zipfile.ZipFile, manifest: writer.BackupManifest, progress: Progress) -> None:
    for name in manifest.files:
        validate_file_name(name, allow_relative_path=True)
    members = [
        *map(writer.table_member, manifest.tables),
        *map(writer.file_member, range(len(manifest.files))),
        *map(writer.original_member, manifest.originals),
        *map(writer.picture_member, manifest.pictures),
    ]
    for done, member in enumerate(members):
        progress(done / len(members))
        with archive.open(member) as file:
            while file.read(writer.BLOCK_BYTES):  # zipfile compares the CRC at the end
                pass


def _is_already_stored(name: str, archive: zipfile.ZipFile, member: str) -> bool:
    """In a move to another database, the files are already in place."""
    if not default_storage.exists(name):
        return False
    with default_storage.open(name) as file:
        if _checksum(file) != archive.getinfo(member).CRC:
            raise InputError(
                f"storage already has a different {name}. Restore into an empty folder or bucket."
            )
    return True


def _add_rows(
    archive: zipfile.ZipFile,
    manifest: writer.BackupManifest,
    models: dict[str, tables.Table],
    pictures: dict[int, str],
    progress: Progress,
) -> None:
    done, total = 0, sum(entry.rows for entry in manifest.tables.values())

    def counting(lines: IO[bytes]) -> Iterator[bytes]:
        nonlocal done
        for line in lines:
            if (done := done + 1) % 1000 == 0:
                progress(done / max(total, done))
            yield line

    for label, table in models.items():
        with _explain_refused_rows(label), archive.open(writer.table_member(label)) as member:
            tables.insert_rows(table, manifest.tables[label].columns, counting(member))
            tables.set_last_id(table, manifest.tables[label].last_id)
    if done != total:
        raise InputError(f"it is damaged: it should have {format_count(total, 'row')}, and has {done:,}")
    with _explain_refused_rows("a table"):
        connection.check_constraints()
    for pk in manifest.originals:
        models["videos.video"]._base_manager.filter(pk=pk).update(original=_original_name(pk), source_path="")
    for pk, name in pictures.items():
        models["videos.picture"]._base_manager.filter(pk=pk).update(file=name, source_path="")


@contextmanager
def _explain_refused_rows(label: str) -> Iterator[None]:
    try:
        yield
    except (DatabaseError, ValidationError, ValueError) as error:
        raise InputError(
            f"the database refused a row of {label}, so nothing was restored: {error}"
        ) from error


def _original_name(video_id: int) -> str:
    return f"videos/{video_id}/original"


def _picture_names(archive: zipfile.ZipFile, manifest: writer.BackupManifest) -> dict[int, str]:
    """Where in storage each picture that came from a server folder is to go, by its id."""
    if not (copied := set(manifest.pictures)):
        return {}
    columns = manifest.tables["videos.picture"].columns
    with archive.open(writer.table_member("videos.picture")) as lines:
        rows = (dict(zip(columns, msgspec.json.decode(line), strict=False)) for line in lines)
        return {
            row["id"]: stored_picture_name(row["video_id"], row["frame"])
            for row in rows
            if row["id"] in copied
        }


def _missing_original_warnings() -> list[str]:
    paths = (rows.values_list("source_path", flat=True) for rows in writer.rows_left_in_place())
    absent = [path for path in chain(*paths) if not Path(path).is_file()]
    if not absent:
        return []
    return [
        f"Neither in the backup nor here: {format_count(len(absent), 'original')}, such as {absent[0]}. "
        "Pictures, frames and crops need the file. Put it back, or add it from its new place."
    ]
