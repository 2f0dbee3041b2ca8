"""Queues imports, their previews and exports, and holds their files. Each job's uploads or finished export
have a folder in storage, which is kept for a week.
"""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotator.common import storage
from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.wording import format_count
from annotator.exchange import planner
from annotator.exchange.exporter import EXPORT_FORMATS, ExportOptions, parse_split, require_may_export
from annotator.exchange.options import ImportOptions, parse_frames
from annotator.exchange.selectors import find_work_source
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User

KEPT_DAYS = 7
STORAGE_ROOT = "exchange"


def create_job_folder(uploads: Sequence[UploadedFile] = ()) -> str:
    """Store the uploads in a new folder, and return its name, which goes in the job's input as "folder"."""
    token = uuid.uuid4().hex
    for n, upload in enumerate(uploads):
        default_storage.save(f"{STORAGE_ROOT}/{token}/{n}", upload)
    return token


def job_file_name(job: Job, name: int | str) -> str:
    return f"{STORAGE_ROOT}/{job.input['folder']}/{name}"


def job_uploads(job: Job) -> list[SourceFile]:
    try:
        return [
            SourceFile(name, storage.local_path(job_file_name(job, n)))
            for n, name in enumerate(job.input["files"])
        ]
    except FileNotFoundError as error:
        raise InputError(
            f"Uploaded files are kept for {KEPT_DAYS} days, and these are gone. Import them again."
        ) from error


def delete_expired_files() -> None:
    oldest = timezone.now() - timedelta(days=KEPT_DAYS)
    for folder in storage.list_folder(STORAGE_ROOT)[0]:
        with suppress(FileNotFoundError):  # another worker is sweeping too
            names = storage.list_folder(folder)[1]
            if names and default_storage.get_modified_time(names[0]) < oldest:
                storage.delete_folder(folder)


IMPORT_JOB, PREVIEW_JOB, EXPORT_JOB = JOB_KINDS = ("exchange.import", "exchange.preview", "exchange.export")
DOWNLOAD_NAME = "download"
PREVIEW_PRIORITY = 10  # the priority of a preview, which someone is waiting to read


def queue_import(
    project: Project,
    user: User,
    uploads: Sequence[UploadedFile],
    options: ImportOptions,
    author: str = "",
    kind: str = IMPORT_JOB,
) -> Job:
    """Queue an import of the uploads, or its preview.

    `author` is a member, or a new name for someone who has no account. It is `user` unless given.
    """
    given = _validate_import_input(project, user, options, author or user.username)
    files = [upload.name or "upload" for upload in uploads]
    return _enqueue_import(
        kind, project, user, {**given, "files": files, "folder": create_job_folder(uploads)}
    )


def queue_new_preview(preview: Job, user: User, options: ImportOptions, author: str) -> Job:
    """Queue a preview of the same files with other options."""
    given = _validate_import_input(preview.project, user, options, author)
    return _enqueue_import(PREVIEW_JOB, preview.project, user, {**preview.input, **given})


def import_for_preview(preview: Job) -> Job | None:
    """The import job that a preview led to, unless it failed or was cancelled."""
    imports = preview.project.jobs.filter(kind=IMPORT_JOB, input__preview=preview.pk)
    return imports.exclude(state__in=[JobState.FAILED, JobState.CANCELLED]).first()


def confirm_import(preview: Job, user: User) -> Job:
    if preview.state != JobState.DONE:
        raise InputError(f"There is nothing to import: this preview is {preview.state}.")
    return import_for_preview(preview) or _enqueue_import(
        IMPORT_JOB, preview.project, user, {**preview.input, "preview": preview.pk}
    )


def _validate_import_input(
    project: Project, user: User, options: ImportOptions, author: str
) -> dict[str, Any]:
    parse_frames(options.frames)
    if planner.find_user(author) != user and not options.proposals:
        planner.refuse_outsider(project, author)
    return {"author": author, "options": asdict(options)}


def _enqueue_import(kind: str, project: Project, user: User, given: dict[str, Any]) -> Job:
    files = given["files"]
    what = files[0] if len(files) == 1 else format_count(len(files), "file")
    if kind == PREVIEW_JOB:
        return enqueue_job(
            kind, project, title=f"Preview of {what}", input=given, user=user, priority=PREVIEW_PRIORITY
        )
    # One at a time, so that two of the same file cannot both be stored.
    return enqueue_job(
        kind, project, title=f"Import {what}", input=given, user=user, key=f"{kind}:{project.pk}"
    )


def queue_export(project: Project, user: User, options: ExportOptions) -> Job:
    title = formats.find_format(options.format, EXPORT_FORMATS).title
    names = list(project.videos.filter(pk__in=options.videos).values_list("name", flat=True))
    if len(names) != len(set(options.videos)):
        raise InputError("One of those videos is not in this project.")
    require_may_export(user, project, options)
    parse_split(options)
    if options.release:
        subject, what = project.releases.get(pk=options.release).title, "release"
    else:
        subject, what = (
            names[0] if len(names) == 1 else project.name,
            find_work_source(project, options.source).title,
        )
    return enqueue_job(
        EXPORT_JOB,
        project,
        title=f"Export {subject}: {what} as {title}{', with frames' if options.images else ''}",
        input={"folder": create_job_folder(), "subject": subject, "options": asdict(options)},
        user=user,
    )


def stored_download(job: Job) -> str | None:
    """A finished export's name in storage, for as long as it is kept."""
    name = job_file_name(job, DOWNLOAD_NAME)
    return name if job.state == JobState.DONE and default_storage.exists(name) else None
