from django.shortcuts import get_object_or_404

from annotator.projects.access import Visitor, require
from annotator.projects.models import Role
from annotator.videos.models import Video


def get_video(user: Visitor, video_id: int, role: Role = Role.ANNOTATOR) -> Video:
    video = get_object_or_404(Video.objects.select_related("project", "deployment"), pk=video_id)
    require(user, video.project_id, role)
    return video
