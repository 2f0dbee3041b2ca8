from functools import partial
from typing import Any

from django.urls import reverse

from annotator.assist import queueing, selectors
from annotator.assist.preannotation import preannotate
from annotator.assist.signals import detection_job_finished
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.jobs.runner import give_way


@job_kind(queueing.JOB_KIND)
def preannotate_video(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    start, stop = job.input["start"], job.input["stop"]
    run = preannotate(video, progress, start=start, stop=stop, between_chunks=partial(give_way, job))
    detection_job_finished.send(job.project, video.pk)
    return {
        "summary": selectors.findings_of(run).summary,
        "url": reverse("videos:detail", args=[video.pk]),
        "ground_truth": run.pk,
    }
