"""The job that counts what blind annotators and the detector each missed."""

from typing import Any

from django.db.models import QuerySet

from annotator.assist.selectors import latest_run
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.jobs.services import enqueue
from annotator.projects.models import Project
from annotator.videos.models import Video
from annotator.work import measuring

JOB_KIND = "work.misses"


def videos_with_tasks(project: Project, video_id: int | None) -> QuerySet[Video]:
    videos = project.videos.filter(stretches__tasks__isnull=False).distinct()
    return videos if video_id is None else videos.filter(pk=video_id)


def queue_miss_count(video: Video) -> None:
    if latest_run(video) and measuring.done_blind(video).exists():
        title, key = f"Count what was missed in {video.name}", f"{JOB_KIND}:{video.pk}"
        enqueue(JOB_KIND, video.project, title=title, input={"video": video.pk}, key=key)


@job_kind(JOB_KIND)
def count_misses(job: Job, progress: Progress) -> dict[str, Any]:
    for video in videos_with_tasks(job.project, job.input["video"]):
        measuring.measure_misses(video, progress)
    return {"summary": "The dashboard has the counts."}
