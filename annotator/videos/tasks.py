from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.urls import reverse

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind, run_urgent_jobs, with_breaks
from annotator.videos.adding_pictures import ADD_PICTURES_JOB, add_chosen_pictures
from annotator.videos.folders import ADD_FOLDER_JOB, add_folder
from annotator.videos.ingest import (
    INGEST_PRIORITY,
    LONG_INGEST_PRIORITY,
    SCAN_JOB,
    ingest_video,
    queue_scan,
    scan_video,
)
from annotator.videos.models import Video
from annotator.videos.selectors import INGEST_JOB
from annotator.videos.signals import ingest_finished


@job_kind(ADD_FOLDER_JOB)
def run_add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    return add_folder(job, progress)


@job_kind(ADD_PICTURES_JOB)
def run_add_pictures(job: Job, progress: Progress) -> dict[str, Any]:
    return add_chosen_pictures(job, with_breaks(progress, partial(run_urgent_jobs, job)))


@job_kind(INGEST_JOB)
def run_ingest(job: Job, progress: Progress) -> dict[str, Any]:
    def give_way() -> None:
        Job.objects.filter(pk=job.pk, priority=INGEST_PRIORITY).update(priority=LONG_INGEST_PRIORITY)
        run_urgent_jobs(job)

    with _video_of(job) as video:
        ingest_video(video, with_breaks(progress, give_way))
    queue_scan(video, job.created_by)
    return _describe(video)


@job_kind(SCAN_JOB)
def run_scan(job: Job, progress: Progress) -> dict[str, Any]:
    with _video_of(job) as video:
        scan_video(video, with_breaks(progress, partial(run_urgent_jobs, job)), preannotate=None)
    ingest_finished.send(video, job.created_by)
    return _describe(video)


@contextmanager
def _video_of(job: Job) -> Iterator[Video]:
    try:
        yield job.project.videos.get(pk=job.input["video"])
    except Video.DoesNotExist as error:
        raise InputError("The video has been removed.") from error


def _describe(video: Video) -> dict[str, Any]:
    summary = " ".join([f"{video.frame_count:,} frames of {video.width}x{video.height}.", *video.warnings])
    return {"summary": summary, "url": reverse("videos:detail", args=[video.pk])}
