"""Imports, their previews, and exports as background jobs."""

import shutil
import stat
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse

from annotator.assist.signals import detection_job_finished
from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.base import safe_name
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress, share
from annotator.exchange import keeping, people
from annotator.exchange.exporting import OFFERED, ExportOptions, export, require_open_to
from annotator.exchange.gathering import uploaded
from annotator.exchange.importing import preview_import, store_import
from annotator.exchange.matching import ImportOptions
from annotator.exchange.planning import Plan, parse_frames, plan_import
from annotator.exchange.reading import read_files
from annotator.exchange.sources import work_named
from annotator.groundtruth.signals import ground_truth_submitted
from annotator.jobs.models import Job, JobState
from annotator.jobs.registry import job_kind
from annotator.jobs.services import enqueue
from annotator.projects import storage
from annotator.projects.models import Project, User

IMPORT, PREVIEW, EXPORT = KINDS = ("exchange.import", "exchange.preview", "exchange.export")
DOWNLOAD = "download"
WATCHED = 10  # the priority of a preview, which someone is waiting to read


def start_import(
    project: Project,
    user: User,
    uploads: Sequence[UploadedFile],
    options: ImportOptions,
    author: str = "",
    kind: str = IMPORT,
) -> Job:
    """Queue an import of the uploads, or its preview.

    `author` is a member, or a new name for someone who has no account. It is `user` unless given.
    """
    given = _checked(project, user, options, author or user.username)
    files = [upload.name or "upload" for upload in uploads]
    return _queue(kind, project, user, {**given, "files": files, "folder": keeping.new_folder(uploads)})


def preview_again(preview: Job, user: User, options: ImportOptions, author: str) -> Job:
    """Queue a preview of the same files with other options."""
    given = _checked(preview.project, user, options, author)
    return _queue(PREVIEW, preview.project, user, {**preview.input, **given})


def import_of(preview: Job) -> Job | None:
    """The import job that a preview led to, unless it failed or was cancelled."""
    imports = preview.project.jobs.filter(kind=IMPORT, input__preview=preview.pk)
    return imports.exclude(state__in=[JobState.FAILED, JobState.CANCELLED]).first()


def confirm(preview: Job, user: User) -> Job:
    if preview.state != JobState.DONE:
        raise InputError(f"There is nothing to import: this preview is {preview.state}.")
    return import_of(preview) or _queue(
        IMPORT, preview.project, user, {**preview.input, "preview": preview.pk}
    )


def _checked(project: Project, user: User, options: ImportOptions, author: str) -> dict[str, Any]:
    parse_frames(options.frames)
    if people.known(author) != user and not options.proposals:
        people.refuse_outsider(project, author)
    return {"author": author, "options": asdict(options)}


def _queue(kind: str, project: Project, user: User, given: dict[str, Any]) -> Job:
    files = given["files"]
    what = files[0] if len(files) == 1 else counted(len(files), "file")
    if kind == PREVIEW:
        return enqueue(kind, project, title=f"Preview of {what}", input=given, user=user, priority=WATCHED)
    # One at a time, so that two of the same file cannot both be stored.
    return enqueue(kind, project, title=f"Import {what}", input=given, user=user, key=f"{kind}:{project.pk}")


def _plan(job: Job, progress: Progress) -> Plan:
    keeping.sweep()
    options = ImportOptions(**job.input["options"])
    files = read_files(uploaded(keeping.uploads_of(job)), options.format, share(progress, 0, 0.8))
    return plan_import(job.project, files, options, share(progress, 0.8, 1))


@job_kind(PREVIEW)
def run_preview(job: Job, progress: Progress) -> dict[str, Any]:
    report = preview_import(_plan(job, progress), job.input["author"])
    return {**report, "url": reverse("exchange:job", args=[job.pk])}


@job_kind(IMPORT)
def run_import(job: Job, progress: Progress) -> dict[str, Any]:
    plan = _plan(job, share(progress, 0, 0.4))
    report, changed = store_import(plan, job.input["author"], share(progress, 0.4, 1))
    for ground_truth in () if plan.options.proposals else changed:
        ground_truth_submitted.send(ground_truth)
    if plan.options.proposals:
        detection_job_finished.send(job.project, None)
    return {**report, "url": reverse("exchange:job", args=[job.pk])}


def start_export(project: Project, user: User, options: ExportOptions) -> Job:
    title = formats.named(options.format, OFFERED).title
    names = list(project.videos.filter(pk__in=options.videos).values_list("name", flat=True))
    if len(names) != len(set(options.videos)):
        raise InputError("One of those videos is not in this project.")
    require_open_to(user, project, options)
    if options.release:
        subject, what = project.releases.get(pk=options.release).title, "release"
    else:
        subject, what = (
            names[0] if len(names) == 1 else project.name,
            work_named(project, options.source).title,
        )
    return enqueue(
        EXPORT,
        project,
        title=f"Export {subject}: {what} as {title}{', with frames' if options.images else ''}",
        input={"folder": keeping.new_folder(), "subject": subject, "options": asdict(options)},
        user=user,
    )


@job_kind(EXPORT)
def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    keeping.sweep()
    options = ExportOptions(**job.input["options"])
    work = storage.scratch(f"export-{job.pk}")
    staging, download = work / "files", work / DOWNLOAD
    stem = safe_name(
        f"{job.input['subject']}-{'release' if options.release else options.source}-{options.format}"
    )
    shutil.rmtree(work, ignore_errors=True)
    try:
        report = export(job.project, options, staging, share(progress, 0, 0.9))
        files = sorted(path for path in staging.rglob("*") if path.is_file())
        if len(files) == 1:
            # A file named for its video keeps that name, which is how it is matched on import.
            name = stem + files[0].suffix if files[0].stem == "annotations" else files[0].name
            files[0].replace(download)
        else:
            name = f"{stem}.zip"
            _zip(files, staging, download, share(progress, 0.9, 1, "Packing the zip"))
        size = download.stat().st_size
        storage.keep(keeping.stored(job, DOWNLOAD), download)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return {
        **report,
        "url": reverse("exchange:job", args=[job.pk]),
        "download": reverse("exchange:api-download", args=[job.pk]),
        "file_name": name,
        "size": size,
    }


def _zip(files: list[Path], root: Path, target: Path, progress: Progress) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for n, path in enumerate(files):
            progress(n / len(files))
            # Undated, so that the same files give the same zip.
            entry = zipfile.ZipInfo(path.relative_to(root).as_posix())
            entry.compress_type = zipfile.ZIP_STORED if path.suffix == ".jpg" else zipfile.ZIP_DEFLATED
            entry.file_size, entry.external_attr = path.stat().st_size, (stat.S_IFREG | 0o644) << 16
            with path.open("rb") as source, archive.open(entry, "w") as copy:
                shutil.copyfileobj(source, copy)
            path.unlink()  # or the frames would take twice their room on the disk


def download_of(job: Job) -> str | None:
    """A finished export's name in storage, for as long as it is kept."""
    name = keeping.stored(job, DOWNLOAD)
    return name if job.state == JobState.DONE and default_storage.exists(name) else None
