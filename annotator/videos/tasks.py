from typing import Any

from django.urls import reverse

from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.videos.ingest import (
    ADD_FOLDER_JOB,
    add_video_file,
    allowed_video_files,
    ingest_video,
    queue_ingest,
    resolve_video_folder,
    subfolder_deployment,
    summarize_refusals,
)
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import INGEST_JOB
from annotator.videos.signals import ingest_finished


@job_kind(ADD_FOLDER_JOB)
def run_add_folder(job: Job, progress: Progress) -> dict[str, Any]:
    project, folder = job.project, resolve_video_folder(job.input["folder"])
    deployment = project.deployments.filter(pk=job.input["deployment"]).first()
    paths, queued, refusals = allowed_video_files(folder), 0, []
    for done, path in enumerate(paths):
        progress(done / len(paths), f"{done:,} of {len(paths):,} files")
        try:
            home = subfolder_deployment(project, folder, path) if job.input["by_subfolder"] else deployment
            video = add_video_file(project, path, user=job.created_by, deployment=home)
        except InputError as error:
            refusals.append(str(error))
            continue
        if video.state != VideoState.READY:
            queue_ingest(video, job.created_by)
            queued += 1
    summary = f"{queued:,} added, {len(paths) - queued - len(refusals):,} already here"
    if refusals:
        raise InputError(f"{summary}, {summarize_refusals(refusals)}")
    return {"summary": f"{summary}.", "url": reverse("videos:list", args=[project.pk])}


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
