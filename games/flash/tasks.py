from typing import Any

from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from games.flash import attempts, clips, plays, queueing


@job_kind(queueing.PREPARE)
def prepare(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"], flash_opening__isnull=False).first()
    if video is None:
        return {"summary": "The video is no longer open to the game."}
    return {"summary": f"Clips with fish: {clips.prepare(video, progress)}."}


@job_kind(queueing.STORE)
def store(job: Job, progress: Progress) -> dict[str, Any]:
    return {"summary": f"Levels stored: {plays.store_ended(job.project)}."}


@job_kind(queueing.EXPIRE)
def expire(job: Job, progress: Progress) -> dict[str, Any]:
    return {"summary": f"Levels closed: {attempts.expire(job.project)}."}
