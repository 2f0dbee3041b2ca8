"""Imports, their previews, and exports as background jobs."""

import shutil
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.urls import reverse

from annotator.assist.signals import detection_job_finished
from annotator.common import storage
from annotator.core.formats.interface import safe_name
from annotator.core.progress import Progress, sub_progress
from annotator.core.stills import PICTURE_SUFFIXES
from annotator.exchange import services
from annotator.exchange.exporter import ExportOptions, export_project
from annotator.exchange.importer import preview_import, store_import
from annotator.exchange.options import ImportOptions
from annotator.exchange.planner import ImportPlan, plan_import
from annotator.exchange.reader import open_files, sources_from_uploads
from annotator.exchange.services import DOWNLOAD_NAME, EXPORT_JOB, IMPORT_JOB, PREVIEW_JOB
from annotator.groundtruth.signals import ground_truth_submitted
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind


@contextmanager
def _plan_from_job(job: Job, progress: Progress) -> Iterator[ImportPlan]:
    services.delete_expired_files()
    options = ImportOptions(**job.input["options"])
    sources = sources_from_uploads(services.job_uploads(job))
    with open_files(sources, options.format, sub_progress(progress, 0, 0.6)) as files:
        yield plan_import(job.project, files, options, sub_progress(progress, 0.6, 1))


@job_kind(PREVIEW_JOB)
def run_preview(job: Job, progress: Progress) -> dict[str, Any]:
    with _plan_from_job(job, progress) as plan:
        report = preview_import(plan, job.input["author"])
    return {**report, "url": reverse("exchange:job", args=[job.pk])}


@job_kind(IMPORT_JOB)
def run_import(job: Job, progress: Progress) -> dict[str, Any]:
    with _plan_from_job(job, sub_progress(progress, 0, 0.4)) as plan:
        report, changed = store_import(plan, job.input["author"], sub_progress(progress, 0.4, 1))
    for ground_truth in () if plan.options.proposals else changed:
        ground_truth_submitted.send(ground_truth)
    if plan.options.proposals:
        detection_job_finished.send(job.project, None)
    return {**report, "url": reverse("exchange:job", args=[job.pk])}


@job_kind(EXPORT_JOB)
def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    services.delete_expired_files()
    options = ExportOptions(**job.input["options"])
    work = storage.scratch_path(f"export-{job.pk}")
    staging, download = work / "files", work / DOWNLOAD_NAME
    stem = safe_name(
        f"{job.input['subject']}-{'release' if options.release else options.source}-{options.format}"
    )
    shutil.rmtree(work, ignore_errors=True)
    try:
        report = export_project(job.project, options, staging, sub_progress(progress, 0, 0.9))
        files = sorted(path for path in staging.rglob("*") if path.is_file())
        if len(files) == 1:
            # A file named for its video keeps that name, which is how it is matched on import.
            name = stem + files[0].suffix if files[0].stem == "annotations" else files[0].name
            files[0].replace(download)
        else:
            name = f"{stem}.zip"
            _write_zip(files, staging, download, sub_progress(progress, 0.9, 1, "Packing the zip"))
        size = download.stat().st_size
        storage.store_file(services.job_file_name(job, DOWNLOAD_NAME), download)
    finally:
        shutil.rmtree(work, ignore_errors=True)
    return {
        **report,
        "url": reverse("exchange:job", args=[job.pk]),
        "download": reverse("exchange:api-download", args=[job.pk]),
        "file_name": name,
        "size": size,
    }


def _write_zip(files: list[Path], root: Path, target: Path, progress: Progress) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for n, path in enumerate(files):
            progress(n / len(files))
            # Undated, so that the same files give the same zip.
            entry = zipfile.ZipInfo(path.relative_to(root).as_posix())
            is_picture = path.suffix.lower() in PICTURE_SUFFIXES
            entry.compress_type = zipfile.ZIP_STORED if is_picture else zipfile.ZIP_DEFLATED
            entry.file_size, entry.external_attr = path.stat().st_size, (stat.S_IFREG | 0o644) << 16
            with path.open("rb") as source, archive.open(entry, "w") as copy:
                shutil.copyfileobj(source, copy)
            path.unlink()  # or the frames would take twice their room on the disk
