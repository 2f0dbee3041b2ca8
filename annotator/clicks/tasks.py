from typing import Any

from django.urls import reverse

from annotator.best import services as best
from annotator.clicks import queueing, services
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import announce, job_kind

best.preparations.append(services.consolidate_project)


@job_kind(queueing.JOB_KIND)
def consolidate(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    services.consolidate(video, progress)
    announce(services.EVENT, video)
    best.queue_if_stale(video)
    return {"summary": "The players' fish are up to date.", "url": reverse("videos:detail", args=[video.pk])}
