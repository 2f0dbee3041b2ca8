"""Receiving a large file in pieces. Every step is harmless to repeat, so a sender can simply try again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from filelock import FileLock

from annotator.common.storage import local_path, scratch_path, store_file
from annotator.core.campaign import FilePlace
from annotator.core.errors import InputError, prefix_errors
from annotator.core.picture_folders import ZIP_SUFFIX, suffix_of
from annotator.jobs.runner import MAX_CRASHES
from annotator.projects.models import Project, User
from annotator.videos import files
from annotator.videos.adding import add_video_file, check_name_is_free
from annotator.videos.ingest import queue_ingest
from annotator.videos.models import Deployment, Upload, Video, VideoState

CHUNK_BYTES = 8 * 1024**2
UPLOAD_LIFETIME = timedelta(days=7)


def _upload_path(upload: Upload) -> Path:
    return scratch_path(f"upload-{upload.pk}")


def _upload_lock(upload: Upload) -> FileLock:
    return FileLock(_upload_path(upload).with_suffix(".lock"))


def _stored_name(upload: Upload) -> str:
    return f"uploads/{upload.pk}"


def is_zip(upload: Upload) -> bool:
    """A zip holds pictures. Once it has arrived it waits, until someone says how they are to be added."""
    return suffix_of(upload.name) == ZIP_SUFFIX


def bytes_received(upload: Upload) -> int:
    if upload.video_id:
        return upload.size
    with suppress(FileNotFoundError):
        return _upload_path(upload).stat().st_size
    return upload.size if is_zip(upload) and default_storage.exists(_stored_name(upload)) else 0


def _require_complete(upload: Upload) -> None:
    if (received := bytes_received(upload)) != upload.size:
        raise InputError(f"{upload.name}: only {received} of {upload.size} bytes have arrived")


def arrived_zip_path(upload: Upload) -> Path:
    _require_complete(upload)
    return _upload_path(upload) if _upload_path(upload).exists() else local_path(_stored_name(upload))


def store_zip(upload: Upload) -> None:
    """Move a complete zip to where a job on any machine can read it."""
    with _upload_lock(upload):
        _require_complete(upload)
        if _upload_path(upload).exists():
            store_file(_stored_name(upload), _upload_path(upload))
    Upload.objects.filter(pk=upload.pk).update(touched_at=timezone.now())


def unfinished_uploads(project: Project, user: User) -> QuerySet[Upload]:
    return project.uploads.filter(user=user, video=None).order_by("pk")


def begin_upload(
    project: Project,
    user: User,
    *,
    name: str,
    size: int,
    fingerprint: str = "",
    deployment: Deployment | None = None,
    place: dict[str, Any] | None = None,
) -> Upload:
    """Begin a new upload, or return this person's unfinished upload of the same file.

    `place` has the fields of a `FilePlace`. Its deployment is only made once the file has arrived.
    """
    for stale in Upload.objects.filter(touched_at__lt=timezone.now() - UPLOAD_LIFETIME):
        discard_upload(stale)
    if deployment and deployment.project_id != project.pk:
        raise InputError("There is no such deployment in this project.")
    identity = {"name": Path(name).name, "size": size, "fingerprint": fingerprint}
    upload = unfinished_uploads(project, user).filter(**identity).first()
    upload = upload or Upload(project=project, user=user, **identity)
    if deployment or place:
        upload.deployment, upload.place = deployment, place or {}
    with prefix_errors(name):
        if not upload.name:
            raise InputError("this is not a file's name")
        if size == 0:
            raise InputError("the file is empty")
        if size > settings.MAX_UPLOAD_BYTES:
            limit = filesizeformat(settings.MAX_UPLOAD_BYTES)
            raise InputError(f"the file is over the limit of {limit}. Add it from a server folder instead.")
        if size - bytes_received(upload) > files.free_bytes():
            raise InputError(f"the server has only {filesizeformat(files.free_bytes())} of disk free")
        if not is_zip(upload):
            check_name_is_free(project, upload.deployment, FilePlace(**upload.place), upload.name, size)
    upload.save()
    return upload


def append_chunk(upload: Upload, offset: int, piece: bytes) -> None:
    """Add a piece to the end of what has arrived. A piece for any other offset is ignored as a repeat."""
    if len(piece) > CHUNK_BYTES or offset + len(piece) > upload.size:
        raise InputError(f"A piece may have up to {CHUNK_BYTES} bytes, and must end within the file.")
    with _upload_lock(upload):
        if offset != bytes_received(upload) or not piece:
            return
        with _upload_path(upload).open("ab") as file:
            file.write(piece)
            file.flush()
            os.fsync(file.fileno())
    Upload.objects.filter(pk=upload.pk).update(touched_at=timezone.now())


def finish_upload(upload: Upload) -> Video:
    """Turn a complete upload into a video, and queue its ingest."""
    with _upload_lock(upload):
        upload.refresh_from_db()
        if is_zip(upload):
            raise InputError(f"{upload.name}: a zip is not a video. Add its pictures under Add videos.")
        if upload.video is None:
            _require_complete(upload)
            try:
                with _limit_crashes(upload):
                    upload.video = add_video_file(
                        upload.project,
                        _link_for_storage(upload),
                        user=upload.user,
                        deployment=upload.deployment,
                        place=FilePlace(**upload.place),
                        uploaded_as=upload.name,
                    )
            except InputError:
                discard_upload(upload)
                raise
            upload.save()
        _remove_files(upload, "", ".link")
        if upload.video.state != VideoState.READY:
            queue_ingest(upload.video, upload.user)
        return upload.video


def _link_for_storage(upload: Upload) -> Path:
    """A hard link to the received file, which storage may move.

    The file itself then stays until the database has the video.
    """
    link = _upload_path(upload).with_suffix(".link")
    link.unlink(missing_ok=True)
    try:
        link.hardlink_to(_upload_path(upload))
    except OSError:  # FAT has no links
        return _upload_path(upload)
    return link


@contextmanager
def _limit_crashes(upload: Upload) -> Iterator[None]:
    """Refuse a file that has crashed the server too often.

    A file that kills the decoder leaves its sender with no reply, so they would otherwise try for ever.
    """
    tries = _upload_path(upload).with_suffix(".tries")
    with tries.open("ab") as file:
        if file.tell() >= MAX_CRASHES:
            raise InputError(
                f"{upload.name}: the server stopped {MAX_CRASHES} times while opening it. It may be damaged."
            )
        file.write(b".")
    try:
        yield
    finally:
        tries.unlink()


def _remove_files(upload: Upload, *suffixes: str) -> None:
    for suffix in suffixes:
        _upload_path(upload).with_suffix(suffix).unlink(missing_ok=True)


def discard_upload(upload: Upload) -> None:
    _remove_files(upload, "", ".link", ".tries", ".lock")
    if is_zip(upload):
        default_storage.delete(_stored_name(upload))
    Upload.with_deleted.filter(pk=upload.pk).delete()
