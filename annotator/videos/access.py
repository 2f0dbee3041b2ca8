from django.shortcuts import get_object_or_404
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from annotator.projects.access import Visitor, require_role
from annotator.projects.models import Role
from annotator.videos.models import Camera, Deployment, Period, Upload, Video
from annotator.videos.selectors import cameras_in_use


def role_for_method(request: Request) -> Role:
    """Annotators may read about footage, and only admins may change it."""
    return Role.ANNOTATOR if request.method in SAFE_METHODS else Role.ADMIN


def get_video(user: Visitor, video_id: int, role: Role = Role.ANNOTATOR) -> Video:
    video = get_object_or_404(
        Video.objects.select_related("project", "deployment", "recording__camera"), pk=video_id
    )
    require_role(user, video.project_id, role)
    return video


def get_deployment(user: Visitor, deployment_id: int, role: Role) -> Deployment:
    deployment = get_object_or_404(Deployment.objects.select_related("project"), pk=deployment_id)
    require_role(user, deployment.project_id, role)
    return deployment


def get_camera(user: Visitor, camera_id: int, role: Role) -> Camera:
    cameras = cameras_in_use().select_related("deployment__project")
    camera = get_object_or_404(cameras, pk=camera_id, deployment__deleted=False)
    require_role(user, camera.deployment.project_id, role)
    return camera


def get_period(user: Visitor, period_id: int, role: Role) -> Period:
    period = get_object_or_404(
        Period.objects.select_related("deployment"), pk=period_id, deployment__deleted=False
    )
    require_role(user, period.deployment.project_id, role)
    return period


def get_upload(user: Visitor, upload_id: int) -> Upload:
    """Load an upload. Only the admin who is sending it may see it."""
    upload = get_object_or_404(Upload.objects.select_related("project"), pk=upload_id, user=user.pk)
    require_role(user, upload.project_id, Role.ADMIN)
    return upload
