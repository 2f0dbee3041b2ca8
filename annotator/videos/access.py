from django.shortcuts import get_object_or_404

from annotator.projects.access import Visitor, require_role
from annotator.projects.models import Role
from annotator.videos.models import Deployment, Upload, Video


def get_video(user: Visitor, video_id: int, role: Role = Role.ANNOTATOR) -> Video:
    video = get_object_or_404(Video.objects.select_related("project", "deployment"), pk=video_id)
    require_role(user, video.project_id, role)
    return video


def get_deployment(user: Visitor, deployment_id: int, role: Role) -> Deployment:
    deployment = get_object_or_404(Deployment.objects.select_related("project"), pk=deployment_id)
    require_role(user, deployment.project_id, role)
    return deployment


def get_upload(user: Visitor, upload_id: int) -> Upload:
    """Load an upload. Only the admin who is sending it may see it."""
    upload = get_object_or_404(Upload.objects.select_related("project"), pk=upload_id, user=user.pk)
    require_role(user, upload.project_id, Role.ADMIN)
    return upload
