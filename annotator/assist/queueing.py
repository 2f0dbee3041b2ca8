"""Pre-annotation as jobs: one for each video, behind every other kind of work."""

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotator.assist import selectors
from annotator.assist.models import Preferences
from annotator.best.models import BestGroundTruth
from annotator.core.errors import InputError
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.jobs.services import enqueue
from annotator.projects.models import Project, User
from annotator.videos.models import Video

JOB_KIND = "preannotate"
# The first priority is for a video that someone is waiting for, and the second for all others.
AWAITED, BACKGROUND = -1, -2


def queue(
    video: Video, user: User | None, start: int = 0, stop: int | None = None, priority: int = AWAITED
) -> Job:
    stop = video.frame_count if stop is None else stop
    if not 0 <= start < stop <= video.frame_count:
        raise InputError(f"Choose a stretch that runs forward, within frames 0 to {video.frame_count - 1}.")
    stretch = "" if stop - start == video.frame_count else f", frames {start:,} to {stop - 1:,}"
    wanted = {"video": video.pk, "start": start, "stop": stop}
    active = _jobs(video).filter(state__in=[JobState.QUEUED, JobState.RUNNING])
    job = next((each for each in active if each.input == wanted), None) or enqueue(
        JOB_KIND,
        video.project,
        title=f"Find fish in {video.name}{stretch}",
        input=wanted,
        user=user,
        key=_key(video),
        priority=priority,
    )
    Job.objects.filter(pk=job.pk, priority__lt=priority).update(priority=priority)
    return job


def queue_all(project: Project, user: User, again: bool = False, by: str = "") -> int:
    """Queue each video that has not been analysed in full, and return how many there were.

    With `by`, only runs of the detector with that name count. With `again`, every ready video is queued.
    """
    done = set() if again else selectors.analysed_in_full(project, by)
    # Those that nobody has annotated go first, since that is where proposals help.
    annotated = Exists(BestGroundTruth.objects.filter(video=OuterRef("pk")))
    ready = selectors.ready_videos(project).order_by(annotated.asc(), "name", "pk")
    videos = [video for video in ready if video.pk not in done]
    for video in videos:
        queue(video, user, priority=BACKGROUND)
    return len(videos)


def cancel_all(project: Project) -> None:
    unfinished_jobs(project).update(state=JobState.CANCELLED, finished_at=timezone.now())


def _key(video: Video) -> str:
    return f"{JOB_KIND}:{video.pk}"


def _jobs(video: Video) -> QuerySet[Job]:
    return Job.objects.filter(kind=JOB_KIND, key=_key(video))


def unfinished_jobs(project: Project) -> QuerySet[Job]:
    return project.jobs.filter(kind=JOB_KIND, state__in=UNFINISHED)


def unfinished_job(video: Video) -> Job | None:
    """The video's running job, or else the one that will run next."""
    jobs = _jobs(video).filter(state__in=UNFINISHED).order_by("-priority", "pk")
    return min(jobs, key=lambda job: (job.state != JobState.RUNNING, not job.active), default=None)


def shown_job(video: Video) -> Job | None:
    """The video's unfinished job, or else its latest one."""
    return unfinished_job(video) or _jobs(video).first()


def is_automatic(project: Project) -> bool:
    return not Preferences.objects.filter(project=project, preannotate_new_videos=False).exists()


def set_automatic(project: Project, automatic: bool) -> None:
    Preferences.objects.update_or_create(project=project, defaults={"preannotate_new_videos": automatic})
