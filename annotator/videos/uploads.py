"""Receiving a large file in pieces. Every step is harmless to repeat, so a sender can simply try again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from filelock import FileLock

from annotator.common.storage import scratch_path
from annotator.core.campaign import FilePlace
from annotator.core.errors import InputError, prefix_errors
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


def bytes_received(upload: Upload) -> int:
    if upload.video_id:
        return upload.size
    return _upload_path(upload).stat().st_size if _upload_path(upload).exists() else 0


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
        check_name_is_free(project, upload.deployment, FilePlace(**upload.place), upload.name, size)
    upload.save()
    return upload


def append_chunk(upload: Upload, offset: int, piece: bytes) -> None:
    """Add a piece to the end of what has arrived. A piece for any other offset is ignored as a repeat."""
    if len(piece) > CHUNK_BYTES or offset + len(piece) > upload.size:
        raise InputError(f"A piece may have up to {CHUNK_BYTES} bytes, and must end within the file.")
    with _upload_lock(upload):
        if offset != bytes_received(upload):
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
        if upload.video is None:
            if bytes_received(upload) != upload.size:
                raise InputError(
                    f"{upload.name}: only {bytes_received(upload)} of {upload.size} bytes have arrived"
                )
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
    Upload.with_deleted.filter(pk=upload.pk).delete()
