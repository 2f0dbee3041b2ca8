"""The job that consolidates, and everything that calls for it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.dispatch import receiver
from django.urls import reverse

from annotator.best import pending, selectors, services
from annotator.best.models import BestGroundTruth
from annotator.best.review import gold
from annotator.core.consensus import METHOD
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job
from annotator.jobs.registry import follow_up, job_kind
from annotator.jobs.runner import give_way
from annotator.projects.signals import context_changed
from annotator.videos.models import Video


@job_kind(services.JOB_KIND)
def consolidate(job: Job, progress: Progress) -> dict[str, Any]:
    if "video" not in job.input:
        summary = services.consolidate_project(job.project, progress, partial(give_way, job))
        return {"summary": summary, "url": reverse("best:list", args=[job.project_id])}
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    best = services.consolidate(video, progress)
    if pending.marks_on(job.project).filter(queued=False).exists():  # this video changed somebody's record
        services.queue(job.project, priority=services.BACKGROUND)
    if best is None:
        return {"summary": "Nobody has submitted a ground truth of this video yet."}
    return {
        "summary": f"Version {best.version} is current.",
        "url": reverse("best:play", args=[video.pk]),
        "best_ground_truth": best.pk,
    }


@follow_up("groundtruth.changed")
def after_any_change(video_ids: Sequence[int]) -> None:
    videos = list(Video.objects.filter(pk__in=video_ids))
    pending.mark_videos(video.pk for video in selectors.with_new_inputs(videos))


@follow_up("groundtruth.submitted")
def after_submission(ground_truth: GroundTruth) -> None:
    gold.adopt(ground_truth)
    services.rebuild(ground_truth.video)


@follow_up("groundtruth.withdrawn")
def after_withdrawal(video: Video) -> None:
    services.queue_if_stale(video)


@receiver(context_changed)
def after_change_of_context(project_id: int, **_: object) -> None:
    if BestGroundTruth.objects.filter(video__project=project_id, priors__has_key="window").exists():
        pending.mark_project(project_id)


@follow_up("worker.started")
def after_upgrade(_: None) -> None:
    older = BestGroundTruth.objects.current().exclude(method=METHOD).order_by()
    for project_id in older.values_list("video__project", flat=True).distinct():
        pending.mark_project(project_id)


@follow_up("worker.sweeping")
def queue_what_nobody_has(_: None) -> None:
    services.queue_pending()
