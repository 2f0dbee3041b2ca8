from typing import Any

from django.urls import reverse

from annotator.assist import queueing as assist
from annotator.best import services as best
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import follow_up, job_kind
from annotator.species import (
    consensus,
    cropping,
    exporting,
    flowback,
    intake,
    organising,
    queueing,
    selectors,
)
from annotator.species.models import CropKind


def _result(job: Job, summary: str) -> dict[str, Any]:
    return {"summary": summary, "url": reverse("species:home", args=[job.project_id])}


@job_kind(queueing.CROP)
def crop(job: Job, progress: Progress) -> dict[str, Any]:
    return _result(job, cropping.crop_project(job.project, progress, **job.input))


@job_kind(queueing.INTAKE)
def read_upload(job: Job, progress: Progress) -> dict[str, Any]:
    batch = job.project.crop_batches.filter(pk=job.input["batch"]).first()
    if batch is None:
        return _result(job, "The upload has been removed.")
    return _result(job, f"{counted(intake.read(batch, progress)['added'], 'new crop')}.")


@job_kind(queueing.ORGANISE)
def organise(job: Job, progress: Progress) -> dict[str, Any]:
    return _result(job, organising.organise(job.project, progress, afresh=job.input["afresh"]))


@job_kind(queueing.AGGREGATE)
def aggregate(job: Job, progress: Progress) -> dict[str, Any]:
    changed = consensus.aggregate(job.project, progress)
    flowback.queue_stale(job.project)
    # One of these follows every screen, and they would bury all other jobs.
    job.project.jobs.filter(kind=job.kind, finished_at__isnull=False).delete()
    return _result(job, f"{counted(changed, 'crop')} changed.")


@job_kind(queueing.EXPORT)
def export(job: Job, progress: Progress) -> dict[str, Any]:
    return _result(job, f"{counted(exporting.export(job.project, progress), 'crop')}.")


@follow_up(queueing.CROP)
@follow_up(queueing.INTAKE)
def after_new_crops(job: Job) -> None:
    if selectors.crops(job.project).filter(cluster=None).exists():
        queueing.organising(job.project, job.created_by)


@follow_up(best.JOB_KIND)
@follow_up(assist.JOB_KIND)
def after_new_tracks(job: Job) -> None:
    """A project that has cropped its videos once keeps up with them."""
    kinds = set(job.project.crops.values_list("kind", flat=True).distinct())
    detected = CropKind.DETECTED in kinds
    if detected or (CropKind.BEST in kinds and job.kind == best.JOB_KIND):
        queueing.cropping(job.project, None, detected=detected, video=job.input.get("video"))
