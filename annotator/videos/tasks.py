from typing import Any

from django.urls import reverse

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.videos.folders import ADD_FOLDER_JOB, add_folder
from annotator.videos.ingest import ingest_video
from annotator.videos.models import Video
from annotator.videos.selectors import INGEST_JOB
from annotator.videos.signals import ingest_finished


@job_kind(ADD_FOLDER_JOB)
def run_add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    return add_folder(job, progress)


@job_kind(INGEST_JOB)
def run_ingest(job: Job, progress: Progress) -> dict[str, Any]:
    try:
        video = job.project.videos.get(pk=job.input["video"])
        ingest_video(video, progress)
    except Video.DoesNotExist as error:
        raise InputError("The video has been removed.") from error
    ingest_finished.send(video, job.created_by)
    summary = " ".join([f"{video.frame_count:,} frames of {video.width}x{video.height}.", *video.warnings])
    return {"summary": summary, "url": reverse("videos:detail", args=[video.pk])}
