"""People's changes to when and where a sample was taken."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.survey.samples import SurveySample
from annotator.projects.models import Project
from annotator.projects.signals import context_changed
from annotator.surveys import tallies
from annotator.videos.metadata import edit_video, save_deployment
from annotator.videos.models import Deployment


def set_period(
    deployment: Deployment, period: Mapping[str, Any], files: Mapping[int, Mapping[str, Any]]
) -> None:
    """Save the period. `files` has the changes to each video's `position` and `offset`, by video id."""
    with transaction.atomic():
        Deployment.objects.filter(pk=deployment.pk).update(**period)
        for video, changes in files.items():
            deployment.videos.filter(pk=video).update(**changes)
        context_changed.send(deployment.project_id)
    deployment.refresh_from_db()
    tallies.refresh_stale_tallies(deployment.project, deployment)


@transaction.atomic
def fill_sample_gaps(
    project: Project,
    sample: SurveySample,
    date: datetime | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
) -> None:
    """Save a date or a position that a sample lacked.

    Only a deployment has a position, so an unsorted video that gets one also gets its own deployment.
    """
    deployment = project.deployments.get(pk=sample.place.id)
    if not sample.is_video:
        deployment.started_at = date or deployment.started_at
        if latitude is not None:
            deployment.latitude, deployment.longitude = latitude, longitude
        save_deployment(deployment)
        return
    video = project.videos.get(pk=sample.parts[0].placed.file.id)
    if latitude is not None:
        deployment = Deployment(
            project=project, name=video.name[:200], latitude=latitude, longitude=longitude
        )
        try:
            save_deployment(deployment)
        except InputError as error:
            raise InputError(f"{error} Move the video there, or rename it.") from error
    edit_video(video, deployment=deployment, recorded_at=date or video.recorded_at)
