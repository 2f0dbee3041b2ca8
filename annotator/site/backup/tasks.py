"""A backup that is made in the browser. Storage keeps the latest, until it is deleted."""

import shutil
from dataclasses import asdict
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from annotator.core.progress import Progress, share
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.jobs.registry import job_kind
from annotator.jobs.services import enqueue
from annotator.projects import storage
from annotator.projects.models import User
from annotator.site.backup.layout import BACKUPS
from annotator.site.backup.writing import back_up

JOB_KIND = "site.backup"


def jobs() -> QuerySet[Job]:
    return Job.objects.filter(kind=JOB_KIND)


def latest() -> Job | None:
    return jobs().filter(state=JobState.DONE).first()


def name_in_storage(job: Job) -> str:
    return f"{BACKUPS}/{job.pk}.zip"


@transaction.atomic
def start(user: User, *, originals: bool) -> Job:
    return jobs().filter(state__in=UNFINISHED).first() or enqueue(
        JOB_KIND, None, title="the backup", input={"originals": originals}, user=user, key=JOB_KIND
    )


@job_kind(JOB_KIND)
def run(job: Job, progress: Progress) -> dict[str, Any]:
    folder = storage.scratch("backup")
    shutil.rmtree(folder, ignore_errors=True)  # what a killed worker left
    folder.mkdir()
    report = back_up(folder / "backup.zip", share(progress, 0, 0.95), originals=job.input["originals"])
    storage.keep(name_in_storage(job), folder / "backup.zip")
    if storage.is_local():
        storage.local_path(name_in_storage(job)).chmod(0o600)  # storage has made it readable by a proxy
    discard(jobs().filter(pk__lt=job.pk))
    return asdict(report)


def discard(old: QuerySet[Job]) -> None:
    for job in old:
        default_storage.delete(name_in_storage(job))
        job.delete()
