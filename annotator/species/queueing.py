"""The jobs of species work. Asking for one that is already waiting adds nothing."""

from datetime import timedelta

from django.utils import timezone

from annotator.jobs.models import Job
from annotator.jobs.services import enqueue
from annotator.projects.models import Project, User
from annotator.species.models import Batch

AGGREGATE, CROP, EXPORT = "species.aggregate", "species.crop", "species.export"
INTAKE, ORGANISE = "species.intake", "species.organise"
GATHERING = timedelta(seconds=15)


def crops_key(project: Project) -> str:
    """The key shared by the jobs that add or cluster crops, which makes them run one at a time."""
    return f"crops:{project.pk}"


def aggregation(project: Project, *, gather: bool = False) -> Job:
    """Queue the job that combines the votes.

    Each run reads every vote. With `gather` the job is delayed, so that a crowd's answers share one run.
    """
    key, due_at = f"votes:{project.pk}", timezone.now() + GATHERING if gather else None
    return enqueue(AGGREGATE, project, title="Combine species votes", input={}, key=key, due_at=due_at)


def cropping(project: Project, user: User | None, *, detected: bool, video: int | None = None) -> Job:
    job_input, title = {"detected": detected, "video": video}, "Crop fish from videos"
    return enqueue(CROP, project, title=title, input=job_input, user=user, key=crops_key(project))


def intake(batch: Batch) -> Job:
    job_input, key = {"batch": batch.pk}, crops_key(batch.project)
    return enqueue(
        INTAKE, batch.project, title=f"Read {batch.name}", input=job_input, user=batch.user, key=key
    )


def organising(project: Project, user: User | None, *, afresh: bool = False) -> Job:
    job_input, title = {"afresh": afresh}, "Describe and cluster crops"
    return enqueue(ORGANISE, project, title=title, input=job_input, user=user, key=crops_key(project))


def export(project: Project, user: User) -> Job:
    return enqueue(EXPORT, project, title="Export crops", input={}, user=user, key=f"{EXPORT}:{project.pk}")
