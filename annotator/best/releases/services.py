"""Freezing: the versions are pinned at once, and then a job copies them."""

import zlib
from collections.abc import Sequence
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotator.best import store
from annotator.best.models import BestGroundTruth
from annotator.best.releases import provenance
from annotator.best.releases.models import Release, ReleasedVideo
from annotator.core.errors import InputError
from annotator.core.formats import checksum
from annotator.core.formats.base import Clip
from annotator.core.packing import pack_annotation
from annotator.core.progress import Progress
from annotator.jobs.models import Job
from annotator.jobs.registry import announce, job_kind
from annotator.jobs.services import enqueue, latest_job
from annotator.projects.models import Project, User
from annotator.videos.clips import clip_fields, shared_names

JOB_KIND = "best.release"


@transaction.atomic
def freeze(
    project: Project,
    versions: Sequence[BestGroundTruth],
    user: User,
    *,
    title: str,
    creators: Sequence[str],
    description: str = "",
) -> Release:
    """`versions` has one for each video. The release is ready when its job has given it a checksum."""
    if not versions:
        raise InputError("Choose at least one video that has a best ground truth.")
    pinned = BestGroundTruth.objects.filter(pk__in=[best.pk for best in versions]).update(frozen=True)
    if pinned != len(versions):
        raise InputError("Newer work has just replaced one of these versions. Choose again.")
    try:
        release = project.releases.create(
            title=title,
            description=description,
            creators=list(creators),
            date=timezone.localdate(),
            species=list(project.taxa.values_list("name", flat=True)),
            created_by=user,
        )
    except IntegrityError as error:
        raise InputError(f"There is already a release called '{title}'. Choose another title.") from error
    shared = shared_names([best.video for best in versions])
    rows = (
        ReleasedVideo(
            release=release,
            video=best.video,
            version=best.version or 0,
            method=best.method,
            inputs={"ground_truths": inputs, **best.review},
            track_count=best.track_count,
            object_count=best.object_count,
            clip=clip_fields(best.video, in_folder=best.video in shared),
        )
        for best, inputs in zip(versions, provenance.inputs_of(versions), strict=True)
    )
    ReleasedVideo.objects.bulk_create(rows)
    announce("best.released", release)  # a higher app keeps what its survey exports need
    enqueue(
        JOB_KIND,
        project,
        title=f"Freeze {title}",
        input={"release": release.pk},
        user=user,
        key=_key(release),
    )
    return release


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


def job_of(release: Release) -> Job | None:
    return latest_job(JOB_KIND, _key(release))


def _key(release: Release) -> str:
    return f"release:{release.pk}"
