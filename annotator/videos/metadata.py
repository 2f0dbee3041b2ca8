"""Where and when a video was filmed: what people enter, and what imports fill in."""

import math
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.stills.timing import NO_TIMES
from annotator.core.survey.dates import parse_time_zone
from annotator.projects.models import Project
from annotator.projects.signals import context_changed
from annotator.videos import placement
from annotator.videos.models import UNSORTED, Deployment, Video


def get_or_create_deployment(project: Project, name: str) -> Deployment:
    deployment = Deployment(project=project, name=name.strip())
    _validate_fields(deployment)
    return project.deployments.get_or_create(name=deployment.name)[0]


@transaction.atomic
def save_deployment(deployment: Deployment) -> Deployment:
    deployment.time_zone = parse_time_zone(deployment.time_zone)
    _validate_fields(deployment)
    if deployment.project.deployments.filter(name=deployment.name).exclude(pk=deployment.pk).exists():
        raise InputError(f'There is already a deployment called "{deployment.name}".')
    old_name = Deployment.objects.filter(pk=deployment.pk).values_list("name", flat=True).first()
    if deployment.is_unsorted and old_name not in (None, UNSORTED):
        raise InputError(f'The name "{UNSORTED}" is kept for videos that nobody has placed.')
    deployment.save()
    if old_name == UNSORTED:  # under another name, its videos share a clock
        for camera in deployment.cameras.all():
            placement.place_files(camera)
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
    """Check and save a person's changes to `name`, `deployment`, `camera`, `offset`, `recorded_at` or
    `frame_rate`. A camera is given by its name, and is made if it is new.
    """
    video.refresh_from_db(fields=["deployment", "recording", "offset"])
    deployment, camera = changes.pop("deployment", video.deployment), changes.pop("camera", "")
    camera = "" if camera == video.camera.name else camera
    changes = {field: value for field, value in changes.items() if value != getattr(video, field)}
    offset = changes.pop("offset", None)
    if "frame_rate" in changes and not video.frame_count:
        raise InputError("The frame rate can be set once the video is ready.")
    if "frame_rate" in changes and not video.frames_are_linked:
        raise InputError("An image set has no frame rate.")
    if "frame_rate" in changes and NO_TIMES in video.warnings:
        changes["warnings"] = [warning for warning in video.warnings if warning != NO_TIMES]
    for field, value in changes.items():
        setattr(video, field, value)
    _validate_fields(video)
    # The new name need only be free where the video is going, and its new time decides its place there.
    video.save(update_fields=changes.keys() - {"name"})
    if "frame_rate" in changes:
        placement.length_changed(video, periods_follow=False)
    was_in = video.recording_id
    placement.move_videos([video], deployment, camera)
    if video.recording_id == was_in:
        placement.check_name_is_unused(video)
        video.save(update_fields=["name"])
        if "recorded_at" in changes:
            placement.dates_changed([video])
    if offset is not None:
        placement.fix_offset(video, offset)
    video.refresh_from_db(fields=["offset", "span", "placing"])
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
    video.refresh_from_db(fields=["deployment", "recording", "deployment_chosen", "recorded_at"])
    if recorded_at and not video.recorded_at:
        video.recorded_at = recorded_at
        video.save(update_fields=["recorded_at"])
        placement.dates_changed([video])
    site, camera, old = site.strip()[:90], camera.strip()[:90], video.deployment
    if (site or camera) and not video.deployment_chosen and not (old.site or old.camera):
        home = video.project.deployments.filter(site=site, camera=camera).first() or get_or_create_deployment(
            video.project, ", ".join(filter(None, [site, camera and f"camera {camera}"]))
        )
        with suppress(InputError):  # another video there has its name
            placement.move_videos([video], home, chosen=False)
    if old.is_unsorted and not old.videos.exists():
        delete_deployment(old)

    home = video.deployment
    # Unsorted videos come from anywhere, and a file about another camera says nothing of this one.
    elsewhere = any(
        ours and theirs and ours != theirs for ours, theirs in [(home.site, site), (home.camera, camera)]
    )
    if home.is_unsorted or elsewhere:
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
