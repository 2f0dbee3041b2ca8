"""Freezing: the versions are pinned at once, and then a job copies them."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter

from django.db import IntegrityError, transaction
from django.utils import timezone

from annotator.best.models import BestGroundTruth, Release, ReleasedVideo
from annotator.best.releases import selectors
from annotator.best.signals import release_created
from annotator.core.attribute_exchange import attribute_clip_fields
from annotator.core.errors import InputError
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job, latest_job
from annotator.projects.attributes import attribute_definitions
from annotator.projects.models import Project, User
from annotator.videos.files import awaits_check
from annotator.videos.models import Video
from annotator.videos.selectors import clip_fields, export_folders

RELEASE_JOB = "best.release"


@transaction.atomic
def freeze_release(
    project: Project,
    versions: Sequence[BestGroundTruth],
    user: User,
    *,
    title: str,
    creators: Sequence[str],
    description: str = "",
) -> Release:
    """Make a release of `versions`, which has one version for each video.

    The versions are pinned at once, and a job then copies them. The release is ready when it has a checksum.
    """
    if not versions:
        raise InputError("Choose at least one video that has a best ground truth.")
    if unchecked := [best.video.name for best in versions if awaits_check(best.video)]:
        raise InputError(
            f"'{unchecked[0]}' has not been checked for damage yet, so its frame numbers could still change. "
            "Wait for its check, or leave it out."
        )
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
    folders = export_folders([best.video for best in versions])
    attributes = attribute_clip_fields(attribute_definitions(project.pk))
    rows = (
        ReleasedVideo(
            release=release,
            video=best.video,
            version=best.version or 0,
            method=best.method,
            inputs={"ground_truths": inputs, **best.review},
            track_count=best.track_count,
            object_count=best.object_count,
            clip={
                **clip_fields(best.video, folders[best.video]),
                **_frozen_split(best.video),
                **attributes,
            },
        )
        for best, inputs in zip(versions, selectors.labelled_inputs(versions), strict=True)
    )
    ReleasedVideo.objects.bulk_create(rows)
    release_created.send(release)
    enqueue_job(
        RELEASE_JOB,
        project,
        title=f"Freeze {title}",
        input={"release": release.pk},
        user=user,
        key=_job_key(release),
    )
    return release


def release_job(release: Release) -> Job | None:
    return latest_job(RELEASE_JOB, _job_key(release))


def _frozen_split(video: Video) -> dict[str, list[tuple[int, str]]]:
    """Stills' sides, each from the picture at which it starts. A later import may give a picture a side."""
    if not video.is_stills:
        return {}
    runs = groupby(video.pictures.values_list("frame", "split"), itemgetter(1))
    return {"parts": [next(run) for _, run in runs]}


def _job_key(release: Release) -> str:
    return f"release:{release.pk}"
