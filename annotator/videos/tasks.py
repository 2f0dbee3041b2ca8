from typing import Any

from django.urls import reverse

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.videos.folders import (
    ADD_FOLDER,
    allowed_folder,
    allowed_videos,
    list_refusals,
    subfolder_deployment,
)
from annotator.videos.ingesting import ingest, queue_ingest
from annotator.videos.models import Video, VideoState
from annotator.videos.registering import add_file
from annotator.videos.selectors import INGEST
from annotator.videos.signals import ingest_finished


@job_kind(ADD_FOLDER)
def add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    project, folder = job.project, allowed_folder(job.input["folder"])
    deployment = project.deployments.filter(pk=job.input["deployment"]).first()
    paths, queued, refusals = allowed_videos(folder), 0, []
    for done, path in enumerate(paths):
        progress(done / len(paths), f"{done:,} of {len(paths):,} files")
        try:
            home = subfolder_deployment(project, folder, path) if job.input["by_subfolder"] else deployment
            video = add_file(project, path, user=job.created_by, deployment=home)
        except InputError as error:
            refusals.append(str(error))
            continue
        if video.state != VideoState.READY:
            queue_ingest(video, job.created_by)
            queued += 1
    summary = f"{queued:,} added, {len(paths) - queued - len(refusals):,} already here"
    if refusals:
        raise InputError(f"{summary}, {list_refusals(refusals)}")
    return {"summary": f"{summary}.", "url": reverse("videos:list", args=[project.pk])}


@job_kind(INGEST)
def ingest_video(job: Job, progress: Progress) -> dict[str, Any]:
    try:
        video = job.project.videos.get(pk=job.input["video"])
        ingest(video, progress)
    except Video.DoesNotExist as error:
        raise InputError("The video has been removed.") from error
    ingest_finished.send(video, job.created_by)
    summary = " ".join([f"{video.frame_count:,} frames of {video.width}x{video.height}.", *video.warnings])
    return {"summary": summary, "url": reverse("videos:detail", args=[video.pk])}
