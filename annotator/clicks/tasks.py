from typing import Any

from django.urls import reverse

from annotator.best import services as best
from annotator.clicks import services
from annotator.clicks.signals import plays_consolidated
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind


@job_kind(services.CONSOLIDATE_PLAYS_JOB)
def run_play_consolidation(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    services.consolidate_plays(video, progress)
    plays_consolidated.send(video)
    best.queue_if_stale(video)
    return {"summary": "The players' fish are up to date.", "url": reverse("videos:detail", args=[video.pk])}
