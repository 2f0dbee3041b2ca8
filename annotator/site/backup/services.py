"""A backup that is made in the browser. Storage keeps the latest, until it is deleted."""

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.jobs.services import enqueue_job
from annotator.projects.models import User
from annotator.site.backup.writer import BACKUPS_FOLDER

BACKUP_JOB = "site.backup"


def backup_jobs() -> QuerySet[Job]:
    return Job.objects.filter(kind=BACKUP_JOB)


def latest_backup() -> Job | None:
    return backup_jobs().filter(state=JobState.DONE).first()


def backup_file_name(job: Job) -> str:
    return f"{BACKUPS_FOLDER}/{job.pk}.zip"


@transaction.atomic
def start_backup(user: User, *, originals: bool) -> Job:
    return backup_jobs().filter(state__in=UNFINISHED).first() or enqueue_job(
        BACKUP_JOB, None, title="the backup", input={"originals": originals}, user=user, key=BACKUP_JOB
    )


def delete_backups(old: QuerySet[Job]) -> None:
    for job in old:
        default_storage.delete(backup_file_name(job))
        job.delete()
