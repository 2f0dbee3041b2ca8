from functools import partial
from typing import Any

from django.urls import reverse

from annotator.assist import selectors, services
from annotator.assist.preannotation import DETECTION_SHARE, preannotate, project_detector
from annotator.assist.signals import detection_job_finished
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind, run_urgent_jobs, with_breaks


@job_kind(services.PREANNOTATE_JOB)
def preannotate_video(job: Job, progress: Progress) -> dict[str, Any]:
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    detector = project_detector(job.project)
    # While this job waited, the video's first decode or a command may have done its work.
    run = selectors.finished_runs(detector.key).filter(video=video, created_at__gt=job.created_at).first()
    giving_way = with_breaks(progress, partial(run_urgent_jobs, job))

    def report(fraction: float, message: str = "") -> None:
        # Storing holds a lock, which another job may need.
        (giving_way if fraction < DETECTION_SHARE else progress)(fraction, message)

    start, stop = job.input["start"], job.input["stop"]
    run = run or preannotate(video, report, start=start, stop=stop, detector=detector)
    detection_job_finished.send(job.project, video.pk)
    return {
        "summary": selectors.run_findings(run).summary,
        "url": reverse("videos:detail", args=[video.pk]),
        "ground_truth": run.pk,
    }
