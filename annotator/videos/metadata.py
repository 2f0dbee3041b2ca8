"""Where and when a video was filmed: what people enter, and what imports fill in."""

import math
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from annotator.core.errors import InputError
from annotator.projects.models import Project
from annotator.projects.signals import context_changed
from annotator.videos.models import UNSORTED, Deployment, Video


def get_or_create_deployment(project: Project, name: str) -> Deployment:
    deployment = Deployment(project=project, name=name.strip())
    _validate_fields(deployment)
    return project.deployments.get_or_create(name=deployment.name)[0]


def save_deployment(deployment: Deployment) -> Deployment:
    _validate_fields(deployment)
    if deployment.project.deployments.filter(name=deployment.name).exclude(pk=deployment.pk).exists():
        raise InputError(f'There is already a deployment called "{deployment.name}".')
    deployment.save()
    context_changed.send(deployment.project_id)
    return deployment


@transaction.atomic
def delete_deployment(deployment: Deployment) -> None:
    if deployment.videos.exists():
        raise InputError(f'Move the videos of "{deployment.name}" to another deployment first.')
    if Video.with_deleted.filter(deployment=deployment).exists():  # it comes back with them
        Deployment.objects.filter(pk=deployment.pk).update(deleted=True)
    else:
        Deployment.objects.filter(pk=deployment.pk).delete()


@transaction.atomic
def edit_video(video: Video, **changes: Any) -> None:
    """Check and save a person's changes to `name`, `deployment`, `recorded_at` or `frame_rate`."""
    deployment = changes.get("deployment", video.deployment)
    if deployment.project_id != video.project_id:
        raise InputError("There is no such deployment in this project.")
    if deployment != video.deployment:
        changes["deployment_chosen"] = True
    if changes.get("frame_rate", video.frame_rate) != video.frame_rate and not video.frame_count:
        raise InputError("The frame rate can be set once the video is ready.")
    for field, value in changes.items():
        setattr(video, field, value)
    _validate_fields(video)
    if deployment.videos.filter(name=video.name).exclude(pk=video.pk).exists():
        raise InputError(f'The deployment "{deployment.name}" already has a video called "{video.name}".')
    video.save(update_fields=list(changes))
    context_changed.send(video.project_id)


@transaction.atomic
def fill_metadata(
    video: Video,
    *,
    site: str = "",
    camera: str = "",
    latitude: float | None = None,
    longitude: float | None = None,
    depth: float | None = None,
    recorded_at: datetime | None = None,
) -> None:
    """Fill blanks with what an imported file says, and move an unsorted video to its site and camera.

    Nothing that is already set changes, and a value that is out of range is passed over.
    """
    video.refresh_from_db(fields=["deployment", "deployment_chosen", "recorded_at"])
    video.recorded_at = video.recorded_at or recorded_at
    site, camera, old = site.strip()[:90], camera.strip()[:90], video.deployment
    if (site or camera) and not video.deployment_chosen and not (old.site or old.camera):
        home = video.project.deployments.filter(site=site, camera=camera).first() or get_or_create_deployment(
            video.project, ", ".join(filter(None, [site, camera and f"camera {camera}"]))
        )
        if not home.videos.filter(name=video.name).exclude(pk=video.pk).exists():
            video.deployment = home
    video.save(update_fields=["deployment", "recorded_at"])
    if old.name == UNSORTED and not old.videos.exists():
        delete_deployment(old)

    home = video.deployment
    # Unsorted videos come from anywhere, and a file about another camera says nothing of this one.
    elsewhere = any(
        ours and theirs and ours != theirs for ours, theirs in [(home.site, site), (home.camera, camera)]
    )
    if home.name == UNSORTED or elsewhere:
        return
    found = {"site": site, "camera": camera, "latitude": latitude, "longitude": longitude, "depth": depth}
    for field, value in found.items():
        if getattr(home, field) in ("", None):
            setattr(home, field, value)
    with suppress(InputError):
        save_deployment(home)


def _validate_fields(row: Deployment | Video) -> None:
    # NaN passes every range check.
    if any(isinstance(value, float) and math.isnan(value) for value in vars(row).values()):
        raise InputError("A number is not valid.")
    try:
        row.clean_fields()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise InputError(f"{field}: {problems[0]}") from error
