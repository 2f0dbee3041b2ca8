import zlib
from functools import partial
from typing import Any

from django.urls import reverse

from annotator.best import pending, services, store
from annotator.best.releases.models import Release
from annotator.best.releases.services import JOB_KIND
from annotator.best.signals import consolidation_job_finished
from annotator.core.errors import InputError
from annotator.core.formats import checksum
from annotator.core.formats.base import Clip
from annotator.core.packing import pack_annotation
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.jobs.runner import give_way


@job_kind(services.JOB_KIND)
def consolidate(job: Job, progress: Progress) -> dict[str, Any]:
    if "video" not in job.input:
        summary = services.consolidate_project(job.project, progress, partial(give_way, job))
        consolidation_job_finished.send(job.project, None)
        return {"summary": summary, "url": reverse("best:list", args=[job.project_id])}
    video = job.project.videos.filter(pk=job.input["video"]).first()
    if video is None:
        return {"summary": "The video has been deleted."}
    best = services.consolidate(video, progress)
    if pending.marks_on(job.project).filter(queued=False).exists():  # this video changed somebody's record
        services.queue(job.project, priority=services.BACKGROUND)
    consolidation_job_finished.send(job.project, video.pk)
    if best is None:
        return {"summary": "Nobody has submitted a ground truth of this video yet."}
    return {
        "summary": f"Version {best.version} is current.",
        "url": reverse("best:play", args=[video.pk]),
        "best_ground_truth": best.pk,
    }


@job_kind(JOB_KIND)
def copy_versions(job: Job, progress: Progress) -> dict[str, Any]:
    release = Release.objects.get(pk=job.input["release"])
    waiting = list(release.videos.filter(checksum="").select_related("video"))
    for done, row in enumerate(waiting):
        progress(done / len(waiting), row.video.name)
        best = row.video.best_ground_truths.filter(version=row.version).first()
        if best is None:
            raise InputError(f"{row} was replaced before it could be copied. Make a new release.")
        annotation = store.read(best)
        release.videos.filter(pk=row.pk, checksum="").update(
            packed=zlib.compress(pack_annotation(annotation)),
            checksum=checksum.of_clip(Clip(annotation=annotation, **row.clip)),
        )
    release.checksum = checksum.of_all(release.videos.values_list("checksum", flat=True))
    release.save(update_fields=["checksum"])
    return {"url": release.get_absolute_url()}
