"""One waiting job for each video, however many plays come in."""

from datetime import datetime

from django.db.models import QuerySet

from annotator.clicks.models import Consolidation
from annotator.jobs.models import Job, JobState
from annotator.jobs.services import enqueue, latest_job
from annotator.projects.models import User
from annotator.videos.models import Video

JOB_KIND = "clicks.consolidate"
PRIORITY = -1  # behind submissions and rulings, which somebody is waiting for


def queue(video: Video, user: User | None = None) -> Job:
    """Queue a consolidation of the video's plays.

    After a heavy run the next one waits, and gathers the plays that come meanwhile, unless `user` asks for
    it.
    """
    rest = Consolidation.objects.filter(video=video).values_list("rests_until", flat=True).first()
    job = enqueue(
        JOB_KIND,
        video.project,
        title=f"Consolidate the plays of {video.name}",
        input={"video": video.pk},
        user=user,
        key=_key(video),
        priority=PRIORITY,
        due_at=rest,
    )
    if user:
        Job.objects.filter(pk=job.pk).update(due_at=None, created_by=user)
    return job


def after_run(video: Video, rests_until: datetime) -> None:
    """Hold back the job that plays queued during this run, and keep old runs out of the list of jobs."""
    _jobs(video).filter(state=JobState.QUEUED, created_by=None).update(due_at=rests_until)
    _jobs(video).filter(state=JobState.DONE).delete()


def last_job(video: Video) -> Job | None:
    return _jobs(video).filter(state=JobState.RUNNING).first() or latest_job(JOB_KIND, _key(video))


def _jobs(video: Video) -> QuerySet[Job]:
    return Job.objects.filter(kind=JOB_KIND, key=_key(video))


def _key(video: Video) -> str:
    return f"clicks:{video.pk}"
