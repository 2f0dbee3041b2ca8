from functools import partial
from typing import Any

from django.template.defaultfilters import pluralize
from django.urls import reverse

from annotator.assist import regions, selectors, services
from annotator.assist.preannotation import DETECTION_SHARE, apply_regions, preannotate, project_detector
from annotator.assist.signals import detection_job_finished
from annotator.core.progress import Progress, sub_progress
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


@job_kind(regions.APPLY_REGIONS_JOB)
def apply_regions_to_videos(job: Job, progress: Progress) -> dict[str, Any]:
    ids, changed = job.input["videos"], 0
    for done, pk in enumerate(ids):
        step = sub_progress(progress, done / len(ids), (done + 1) / len(ids))
        step(0)
        if (video := job.project.videos.filter(pk=pk).first()) and apply_regions(video, step):
            detection_job_finished.send(job.project, video.pk)
            changed += 1
    return {"summary": f"The proposals of {changed:,} video{pluralize(changed)} changed."}
