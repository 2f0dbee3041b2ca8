import zlib
from functools import partial
from typing import Any

from django.urls import reverse

from annotator.best import inputs, services, store
from annotator.best.models import Release
from annotator.best.releases.services import RELEASE_JOB
from annotator.best.signals import consolidation_job_finished
from annotator.core.errors import InputError
from annotator.core.formats import checksum
from annotator.core.formats.interface import ExportClip
from annotator.core.progress import Progress
from annotator.core.serialization import pack_annotation
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind, yield_to_urgent_jobs


@job_kind(services.CONSOLIDATE_JOB)
def run_consolidation(job: Job, progress: Progress) -> dict[str, Any]:
    if "video" not in job.input:
        summary = services.consolidate_project(job.project, progress, partial(yield_to_urgent_jobs, job))
        consolidation_job_finished.send(job.project, None)
        return {"summary": summary, "url": reverse("best:list", args=[job.project_id])}
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    best = services.consolidate_video(video, progress)
    if (
        inputs.pending_marks(job.project).filter(queued=False).exists()
    ):  # this video changed somebody's record
        services.queue_consolidation(job.project, priority=services.BACKGROUND_PRIORITY)
    consolidation_job_finished.send(job.project, video.pk)
    if best is None:
        return {"summary": "Nobody has submitted a ground truth of this video yet."}
    return {
        "summary": f"Version {best.version} is current.",
        "url": reverse("best:play", args=[video.pk]),
        "best_ground_truth": best.pk,
    }


@job_kind(RELEASE_JOB)
def copy_released_versions(job: Job, progress: Progress) -> dict[str, Any]:
    release = Release.objects.get(pk=job.input["release"])
    waiting = list(release.videos.filter(checksum="").select_related("video"))
    for done, row in enumerate(waiting):
        progress(done / len(waiting), row.video.name)
        best = row.video.best_ground_truths.filter(version=row.version).first()
        if best is None:
            raise InputError(f"{row} was replaced before it could be copied. Make a new release.")
        annotation = store.read_version(best)
        release.videos.filter(pk=row.pk, checksum="").update(
            packed=zlib.compress(pack_annotation(annotation)),
            checksum=checksum.clip_checksum(ExportClip(annotation=annotation, **row.clip)),
        )
    release.checksum = checksum.combine_checksums(release.videos.values_list("checksum", flat=True))
    release.save(update_fields=["checksum"])
    return {"url": release.get_absolute_url()}
