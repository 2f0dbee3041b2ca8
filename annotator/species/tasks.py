from typing import Any

from django.urls import reverse

from annotator.best import services as best
from annotator.best.selectors import videos_with_new_inputs
from annotator.core.progress import Progress
from annotator.core.wording import format_count
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.projects.models import Project
from annotator.species import job_queue, selectors, votes
from annotator.species.crops import clustering, cropper, exporter, uploads
from annotator.species.worms import WORMS_JOB, gather_options


def _job_result(job: Job, summary: str) -> dict[str, Any]:
    return {"summary": summary, "url": reverse("species:home", args=[job.project_id])}


@job_kind(job_queue.CROP)
def run_cropping(job: Job, progress: Progress) -> dict[str, Any]:
    summary = cropper.crop_project(job.project, progress, **job.input)
    _queue_clustering_of_new_crops(job)
    return _job_result(job, summary)


@job_kind(job_queue.INTAKE)
def run_upload(job: Job, progress: Progress) -> dict[str, Any]:
    batch = job.project.crop_batches.filter(pk=job.input["batch"]).first()
    if batch is None:
        return _job_result(job, "The upload has been removed.")
    added = uploads.import_upload(batch, progress)["added"]
    _queue_clustering_of_new_crops(job)
    return _job_result(job, f"{format_count(added, 'new crop')}.")


@job_kind(job_queue.ORGANISE)
def run_clustering(job: Job, progress: Progress) -> dict[str, Any]:
    return _job_result(job, clustering.cluster_crops(job.project, progress, afresh=job.input["afresh"]))


@job_kind(job_queue.AGGREGATE)
def run_aggregation(job: Job, progress: Progress) -> dict[str, Any]:
    changed = votes.aggregate_crop_votes(job.project, progress)
    _rebuild_stale_videos(job.project)
    # This job runs after every screen, so its finished rows are deleted, or they would bury all other jobs in
    # the list.
    job.project.jobs.filter(kind=job.kind, finished_at__isnull=False).delete()
    return _job_result(job, f"{format_count(changed, 'crop')} changed.")


@job_kind(job_queue.EXPORT)
def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    return _job_result(job, f"{format_count(exporter.export_crops(job.project, progress), 'crop')}.")


def _queue_clustering_of_new_crops(job: Job) -> None:
    if selectors.project_crops(job.project).filter(cluster=None).exists():
        job_queue.queue_clustering(job.project, job.created_by)


@job_kind(WORMS_JOB)
def match_worms_names(job: Job, progress: Progress) -> dict[str, Any]:
    return gather_options(job, progress) | {"url": reverse("worms:review", args=[job.project_id])}


def _rebuild_stale_videos(project: Project) -> None:
    videos = list(project.videos.filter(pk__in=project.crops.values("video")))
    for video in videos_with_new_inputs(videos):
        best.queue_rebuild(video)
