from functools import partial
from typing import Any

from django.urls import reverse

from annotator.assist import selectors, services
from annotator.assist.preannotation import preannotate
from annotator.assist.signals import detection_job_finished
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind, yield_to_urgent_jobs


@job_kind(services.PREANNOTATE_JOB)
def preannotate_video(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    start, stop = job.input["start"], job.input["stop"]
    run = preannotate(
        video, progress, start=start, stop=stop, between_chunks=partial(yield_to_urgent_jobs, job)
    )
    detection_job_finished.send(job.project, video.pk)
    return {
        "summary": selectors.run_findings(run).summary,
        "url": reverse("videos:detail", args=[video.pk]),
        "ground_truth": run.pk,
    }
