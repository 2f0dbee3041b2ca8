"""Keeping the queue's figures in step with submissions, consolidation and the detector."""

from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from annotator.assist import queueing
from annotator.assist.selectors import latest_run
from annotator.best import services as best
from annotator.core.coverage import Coverage
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job
from annotator.jobs.registry import follow_up, job_kind
from annotator.jobs.services import enqueue
from annotator.projects.models import User
from annotator.projects.signals import access_reduced
from annotator.videos.models import Video
from annotator.work import handing, measuring
from annotator.work.models import Stretch, Task

JOB_KIND = "work.misses"


def _videos(job: Job) -> QuerySet[Video]:
    videos = job.project.videos.filter(stretches__tasks__isnull=False).distinct()
    return videos.filter(pk=job.input["video"]) if "video" in job.input else videos


def _queue_misses(video: Video) -> None:
    if latest_run(video) and measuring.done_blind(video).exists():
        title, key = f"Count what was missed in {video.name}", f"{JOB_KIND}:{video.pk}"
        enqueue(JOB_KIND, video.project, title=title, input={"video": video.pk}, key=key)


@job_kind(JOB_KIND)
def count_misses(job: Job, progress: Progress) -> dict[str, Any]:
    for video in _videos(job):
        measuring.measure_misses(video, progress)
    return {"summary": "The dashboard has the counts."}


@follow_up("groundtruth.submitted")
def after_submission(ground_truth: GroundTruth) -> None:
    if not ground_truth.stretch:
        return
    run = latest_run(ground_truth.video)
    offered = run and run.shared and not Coverage.of([ground_truth.stretch]) - Coverage.of(run.coverage)
    Task.objects.filter(ground_truth=ground_truth).update(
        had_proposals=bool(offered) and not ground_truth.blind, watched=ground_truth.coverage
    )
    handing.recount(Stretch.objects.filter(tasks__ground_truth=ground_truth))
    _queue_misses(ground_truth.video)


@follow_up("groundtruth.withdrawn")
def after_withdrawal(video: Video) -> None:
    handing.recount(video.stretches.filter(done__gt=0))


@receiver(access_reduced)
def after_leaving(project_id: int, user: User, **_: object) -> None:
    handing.take_back(Task.objects.filter(user=user, stretch__plan__project=project_id))


@follow_up(best.JOB_KIND)
def after_consolidation(job: Job) -> None:
    for video in _videos(job):
        measuring.weigh(video)


@follow_up(queueing.JOB_KIND)
def after_detection(job: Job) -> None:
    for video in _videos(job):
        _queue_misses(video)
