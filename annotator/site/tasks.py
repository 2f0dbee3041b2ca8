"""The site's job handlers: building the demo, purging what was deleted, and making a backup."""

import shutil
from dataclasses import asdict
from typing import Any

from annotator.common import storage
from annotator.core.progress import Progress, sub_progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.site.backup.services import BACKUP_JOB, backup_file_name, backup_jobs, delete_backups
from annotator.site.backup.writer import write_backup
from annotator.site.deletion import PURGE_JOB, purge_deletion
from annotator.site.demo import DEMO_JOB
from annotator.site.demo_content import build_demo
from annotator.site.models import Deletion


@job_kind(DEMO_JOB)
def run_demo_job(job: Job, progress: Progress) -> dict[str, Any]:
    build_demo(job.project, progress)
    return {"summary": "The demo is ready."}


@job_kind(PURGE_JOB)
def run_purge_job(job: Job, progress: Progress) -> None:
    if deletion := Deletion.objects.filter(job=job).first():
        purge_deletion(deletion, progress)


@job_kind(BACKUP_JOB)
def run_backup_job(job: Job, progress: Progress) -> dict[str, Any]:
    folder = storage.scratch_path("backup")
    shutil.rmtree(folder, ignore_errors=True)  # what a killed worker left
    folder.mkdir()
    report = write_backup(
        folder / "backup.zip", sub_progress(progress, 0, 0.95), originals=job.input["originals"]
    )
    storage.store_file(backup_file_name(job), folder / "backup.zip")
    if storage.is_local_storage():
        storage.local_path(backup_file_name(job)).chmod(0o600)  # storage has made it readable by a proxy
    delete_backups(backup_jobs().filter(pk__lt=job.pk))
    return asdict(report)
