"""The jobs of species work. Asking for one that is already waiting adds nothing."""

from datetime import timedelta

from django.utils import timezone

from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.species.models import Batch

AGGREGATE, CROP, EXPORT = "species.aggregate", "species.crop", "species.export"
INTAKE, ORGANISE = "species.intake", "species.organise"
AGGREGATION_DELAY = timedelta(seconds=15)


def crop_jobs_key(project: Project) -> str:
    """The key shared by the jobs that add or cluster crops, which makes them run one at a time."""
    return f"crops:{project.pk}"


def queue_aggregation(project: Project, *, gather: bool = False) -> Job:
    """Queue the job that combines the votes.

    Each run reads every vote. With `gather` the job is delayed, so that a crowd's answers share one run.
    """
    key, due_at = f"votes:{project.pk}", timezone.now() + AGGREGATION_DELAY if gather else None
    return enqueue_job(AGGREGATE, project, title="Combine species votes", input={}, key=key, due_at=due_at)


def queue_cropping(project: Project, user: User | None, *, detected: bool, video: int | None = None) -> Job:
    job_input, title = {"detected": detected, "video": video}, "Crop fish from videos"
    return enqueue_job(CROP, project, title=title, input=job_input, user=user, key=crop_jobs_key(project))


def queue_upload(batch: Batch) -> Job:
    job_input, key = {"batch": batch.pk}, crop_jobs_key(batch.project)
    return enqueue_job(
        INTAKE, batch.project, title=f"Read {batch.name}", input=job_input, user=batch.user, key=key
    )


def queue_clustering(project: Project, user: User | None, *, afresh: bool = False) -> Job:
    job_input, title = {"afresh": afresh}, "Describe and cluster crops"
    return enqueue_job(ORGANISE, project, title=title, input=job_input, user=user, key=crop_jobs_key(project))


def queue_export(project: Project, user: User) -> Job:
    return enqueue_job(
        EXPORT, project, title="Export crops", input={}, user=user, key=f"{EXPORT}:{project.pk}"
    )
