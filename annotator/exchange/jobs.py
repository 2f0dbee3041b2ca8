"""Imports and exports as background jobs. Each job has a folder in storage, which is kept for a week."""

import shutil
import uuid
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.urls import reverse
from django.utils import timezone

from annotator.core import formats
from annotator.core.errors import InputError
from annotator.core.formats.base import Source, safe_name
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress, share
from annotator.exchange.exporting import ExportOptions, export
from annotator.exchange.gathering import uploaded
from annotator.exchange.importing import store_import
from annotator.exchange.planning import ImportOptions, parse_frames, plan_import
from annotator.exchange.reading import read_files
from annotator.exchange.sources import work_named
from annotator.jobs.models import Job, JobState
from annotator.jobs.registry import announce, job_kind
from annotator.jobs.services import enqueue
from annotator.projects import storage
from annotator.projects.models import Project, User
from annotator.projects.services import member_named
from annotator.videos.files import scratch

IMPORT, EXPORT = "exchange.import", "exchange.export"
KEPT_DAYS = 7
ROOT, DOWNLOAD = "exchange", "download"


def _stored(job: Job, name: int | str) -> str:
    return f"{ROOT}/{job.input['folder']}/{name}"


def _sweep() -> None:
    oldest = timezone.now() - timedelta(days=KEPT_DAYS)
    for folder in storage.listing(ROOT)[0]:
        with suppress(FileNotFoundError):  # another worker is sweeping too
            names = storage.listing(folder)[1]
            if names and default_storage.get_modified_time(names[0]) < oldest:
                storage.delete_folder(folder)


def start_import(
    project: Project, user: User, uploads: Sequence[UploadedFile], options: ImportOptions, author: str = ""
) -> Job:
    """`author` is a member, or a new name for someone who has no account. It is `user` unless given."""
    parse_frames(options.frames)
    author = author or user.username
    known = User.objects.filter(username__iexact=author).first()
    if known and known != user and not known.memberships.filter(project=project).exists():
        raise InputError(f"'{author}' is someone outside this project. Invite them, or use another name.")
    token = uuid.uuid4().hex
    for n, upload in enumerate(uploads):
        default_storage.save(f"{ROOT}/{token}/{n}", upload)
    names = [upload.name or "upload" for upload in uploads]
    return enqueue(
        IMPORT,
        project,
        title=f"Import {names[0] if len(names) == 1 else counted(len(names), 'file')}",
        input={"folder": token, "files": names, "author": author, "options": asdict(options)},
        user=user,
        key=f"{IMPORT}:{project.pk}",  # one at a time, so that two of the same file cannot both be stored
    )


@job_kind(IMPORT)
def run_import(job: Job, progress: Progress) -> dict[str, Any]:
    _sweep()
    try:
        names = enumerate(job.input["files"])
        sources = [Source(name, storage.local_path(_stored(job, n))) for n, name in names]
    except FileNotFoundError as error:
        raise InputError(
            f"Uploaded files are kept for {KEPT_DAYS} days, and these are gone. Import them again."
        ) from error
    options = ImportOptions(**job.input["options"])
    files = read_files(uploaded(sources), options.format, share(progress, 0, 0.25))
    plan = plan_import(job.project, files, options, share(progress, 0.25, 0.3))
    report, changed = store_import(
        plan, member_named(job.project, job.input["author"]), share(progress, 0.3, 1)
    )
    for ground_truth in changed:
        announce("groundtruth.submitted", ground_truth)
    return {**report, "url": reverse("exchange:job", args=[job.pk])}


def start_export(project: Project, user: User, options: ExportOptions) -> Job:
    title = formats.named(options.format, formats.WRITABLE).title
    names = list(project.videos.filter(pk__in=options.videos).values_list("name", flat=True))
    if len(names) != len(set(options.videos)):
        raise InputError("One of those videos is not in this project.")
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
        input={"folder": uuid.uuid4().hex, "subject": subject, "options": asdict(options)},
        user=user,
    )


@job_kind(EXPORT)
def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    _sweep()
    options = ExportOptions(**job.input["options"])
    work = scratch(f"export-{job.pk}")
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
        storage.keep(_stored(job, DOWNLOAD), download)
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
            archive.write(path, path.relative_to(root), zipfile.ZIP_STORED if path.suffix == ".jpg" else None)
            path.unlink()  # or the frames would take twice their room on the disk


def download_of(job: Job) -> str | None:
    """A finished export's name in storage, for as long as it is kept."""
    name = _stored(job, DOWNLOAD)
    return name if job.state == JobState.DONE and default_storage.exists(name) else None
