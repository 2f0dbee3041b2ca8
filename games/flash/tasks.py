from typing import Any

from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from games.flash import attempts, clips, job_queue, results


@job_kind(job_queue.PREPARE)
def run_clip_preparation(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"], flash_opening__isnull=False).first()
    if video is None:
        return {"summary": "The video is no longer open to the game."}
    return {"summary": f"Clips with fish: {clips.prepare_clips(video, progress)}."}


@job_kind(job_queue.STORE)
def run_play_storage(job: Job, progress: Progress) -> dict[str, Any]:
    return {"summary": f"Levels stored: {results.store_ended_attempts(job.project)}."}


@job_kind(job_queue.EXPIRE)
def run_expiry(job: Job, progress: Progress) -> dict[str, Any]:
    return {"summary": f"Levels closed: {attempts.expire_attempts(job.project)}."}
