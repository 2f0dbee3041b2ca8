from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.common.pages import panel
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos.models import Deployment, Video


@panel("video-results", "surveys/video_panel.html", order=55)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    may_see = video.frames_are_linked and may_judge(signed_in_user(request), video)
    return {"video": video} if may_see and video.best_ground_truths.exists() else None


@panel("deployment-links", "surveys/deployment_links.html", order=10)
def deployment_links(request: HttpRequest, deployment: Deployment) -> dict[str, Any] | None:
    role = role_in_project(request.user, deployment.project_id)
    if deployment.is_unsorted or role not in (Role.EXPERT, Role.ADMIN):
        return None
    return {"deployment": deployment, "is_admin": role == Role.ADMIN}
