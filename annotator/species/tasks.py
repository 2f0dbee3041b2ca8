from dataclasses import asdict
from typing import Any

from django.urls import reverse

from annotator.core.formats.notes import counted
from annotator.core.progress import Progress
from annotator.core.worms import match_names
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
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
from annotator.species.worms.matching import KIND, OPEN_NAME, options_for_name, worms_url


def _result(job: Job, summary: str) -> dict[str, Any]:
    return {"summary": summary, "url": reverse("species:home", args=[job.project_id])}


@job_kind(queueing.CROP)
def crop(job: Job, progress: Progress) -> dict[str, Any]:
    summary = cropping.crop_project(job.project, progress, **job.input)
    _queue_clustering_of_new_crops(job)
    return _result(job, summary)


@job_kind(queueing.INTAKE)
def read_upload(job: Job, progress: Progress) -> dict[str, Any]:
    batch = job.project.crop_batches.filter(pk=job.input["batch"]).first()
    if batch is None:
        return _result(job, "The upload has been removed.")
    added = intake.read(batch, progress)["added"]
    _queue_clustering_of_new_crops(job)
    return _result(job, f"{counted(added, 'new crop')}.")


@job_kind(queueing.ORGANISE)
def organise(job: Job, progress: Progress) -> dict[str, Any]:
    return _result(job, organising.organise(job.project, progress, afresh=job.input["afresh"]))


@job_kind(queueing.AGGREGATE)
def aggregate(job: Job, progress: Progress) -> dict[str, Any]:
    changed = consensus.aggregate(job.project, progress)
    flowback.queue_stale(job.project)
    # This job runs after every screen, so its finished rows are deleted, or they would bury all other jobs in
    # the list.
    job.project.jobs.filter(kind=job.kind, finished_at__isnull=False).delete()
    return _result(job, f"{counted(changed, 'crop')} changed.")


@job_kind(queueing.EXPORT)
def export(job: Job, progress: Progress) -> dict[str, Any]:
    return _result(job, f"{counted(exporting.export(job.project, progress), 'crop')}.")


def _queue_clustering_of_new_crops(job: Job) -> None:
    if selectors.crops(job.project).filter(cluster=None).exists():
        queueing.organising(job.project, job.created_by)


@job_kind(KIND)
def match_worms_names(job: Job, progress: Progress) -> dict[str, Any]:
    every = list(job.project.taxa.values_list("name", flat=True))
    names = [name for name in every if not OPEN_NAME.search(name)]
    found = dict(zip(names, match_names(worms_url(), names, progress), strict=True))
    return {
        "summary": f"{sum(map(bool, found.values())):,} of {len(every):,} names found.",
        "url": reverse("worms:review", args=[job.project_id]),
        "options": {name: list(map(asdict, options_for_name(name, found.get(name, [])))) for name in every},
    }
