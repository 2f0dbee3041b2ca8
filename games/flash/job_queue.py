"""The game's background work, coalesced."""

from datetime import timedelta

from django.utils import timezone

from annotator.jobs.services import enqueue_job
from annotator.projects.models import Project, User
from annotator.videos.models import Video

PREPARE, STORE, EXPIRE = "flash.prepare", "flash.store", "flash.expire"
ABANDONED_AFTER = timedelta(minutes=15)  # after which a level that was left is taken as abandoned


def queue_clip_preparation(video: Video, user: User | None = None) -> None:
    if not video.frames_are_linked:
        return
    title = f"Prepare {video.name} for Flash the Fish"
    enqueue_job(
        PREPARE, video.project, title=title, input={"video": video.pk}, user=user, key=f"{PREPARE}:{video.pk}"
    )


def queue_play_storage(project: Project) -> None:
    enqueue_job(STORE, project, title="Store Flash the Fish plays", input={}, key=STORE, priority=1)


def queue_expiry(project: Project) -> None:
    title = "Close the Flash the Fish levels that players left"
    enqueue_job(EXPIRE, project, title=title, input={}, key=EXPIRE, due_at=timezone.now() + ABANDONED_AFTER)
