"""A deployment's cameras, and which of them is counted."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from annotator.core.errors import InputError
from annotator.projects.signals import context_changed
from annotator.videos.models import (
    FIRST_CAMERA,
    Camera,
    Deployment,
    Recording,
    Video,
)
from annotator.videos.signals import timeline_changed


def lock_deployment(deployment: Deployment) -> None:
    """Within a transaction, makes changes to one deployment's clock take turns."""
    list(Deployment.with_deleted.select_for_update().filter(pk=deployment.pk).values_list("pk"))


def announce_change(deployment: Deployment) -> None:
    context_changed.send(deployment.project_id)
    timeline_changed.send(deployment)


def camera_videos(camera: Camera) -> QuerySet[Video]:
    return Video.objects.filter(recording__camera=camera)


def find_camera(deployment: Deployment, name: str = "") -> Camera | None:
    """The camera of this name in any letter case, or the counted one if no name is given."""
    cameras, name = deployment.cameras.all(), name.strip().casefold()
    if not name or deployment.is_unsorted:
        return next((camera for camera in cameras if camera.counted), None)
    return next((camera for camera in cameras if camera.name.casefold() == name), None)


@transaction.atomic
def get_or_create_camera(deployment: Deployment, name: str = "") -> Camera:
    """As `find_camera`. A new camera is the counted one unless that already has videos."""
    lock_deployment(deployment)
    if camera := find_camera(deployment, name):
        return camera
    name = FIRST_CAMERA if deployment.is_unsorted or not name.strip() else _valid_camera_name(name)
    counted = find_camera(deployment)
    takes_over = counted is None or not camera_videos(counted).exists()
    if takes_over:
        deployment.cameras.update(counted=False)
    return deployment.cameras.create(name=name, counted=takes_over)


def _valid_camera_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise InputError("A camera's name must be plain text of at most 200 characters.")
    return name


@transaction.atomic
def rename_camera(camera: Camera, name: str) -> None:
    lock_deployment(camera.deployment)
    name = _valid_camera_name(name)
    if (other := find_camera(camera.deployment, name)) and other != camera:
        raise InputError(f'"{camera.deployment.name}" already has a camera called "{other.name}".')
    camera.name = name
    camera.save(update_fields=["name"])


@transaction.atomic
def set_counted_camera(camera: Camera) -> None:
    lock_deployment(camera.deployment)
    cameras = Camera.objects.filter(deployment=camera.deployment_id)
    if cameras.filter(pk=camera.pk, counted=False).exists():
        cameras.update(counted=False)
        cameras.filter(pk=camera.pk).update(counted=True)
        announce_change(camera.deployment)
    camera.counted = True


def drop_empty_recordings(deployments: Iterable[int]) -> None:
    """A recording lasts as long as a video of it, even a deleted one, and so does a camera not counted."""
    Recording.objects.filter(camera__deployment__in=deployments, videos=None).delete()
    Camera.objects.filter(deployment__in=deployments, counted=False, recordings=None).delete()
