from typing import Any

from django.urls import reverse

from annotator.best import services
from annotator.best.review import gold
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job
from annotator.jobs.registry import follow_up, job_kind


@job_kind(services.JOB_KIND)
def consolidate(job: Job, progress: Progress) -> dict[str, Any]:
    if "video" not in job.input:
        summary = services.consolidate_project(job.project, progress)
        return {"summary": summary, "url": reverse("best:list", args=[job.project_id])}
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    best = services.consolidate(video, progress)
    if best is None:
        return {"summary": "Nobody has submitted a ground truth of this video yet."}
    return {
        "summary": f"Version {best.version} is current.",
        "url": reverse("best:play", args=[video.pk]),
        "best_ground_truth": best.pk,
    }


@follow_up("groundtruth.submitted")
def after_submission(ground_truth: GroundTruth) -> None:
    gold.adopt(ground_truth)
    services.queue(ground_truth.video)
