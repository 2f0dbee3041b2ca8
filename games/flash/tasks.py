from functools import partial
from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from annotator.assist.queueing import JOB_KIND as DETECTED
from annotator.best.services import JOB_KIND as MERGED
from annotator.clicks.services import EVENT as CLUSTERED
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import follow_up, job_kind
from annotator.projects.models import Project, User
from annotator.videos.models import Video
from games.flash import attempts, clips, confirming, players, plays, queueing
from games.flash.models import Clip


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


@follow_up(DETECTED)
@follow_up(MERGED)
def after_new_reference(job: Job) -> None:
    videos = job.project.videos.filter(flash_opening__isnull=False)
    for video in videos.filter(pk=job.input["video"]) if "video" in job.input else videos:
        queueing.prepare(video)


@follow_up(CLUSTERED)
def after_clustering(video: Video) -> None:
    confirming.apply_verdicts(video)
    if hasattr(video, "flash_opening"):
        queueing.prepare(video)


@follow_up("games.guest_merged")
def after_merge(account: User) -> None:
    for project in Project.objects.filter(arcade__sessions__user=account).distinct():
        players.publish(project, account)


@receiver(post_delete, sender=Clip)
def delete_pack(instance: Clip, **_: object) -> None:
    """Deleting a video or a project is a lower app's work, which knows nothing of these files."""
    transaction.on_commit(partial(instance.pack.delete, save=False))
