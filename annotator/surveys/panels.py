from typing import Any

from django.http import HttpRequest

from annotator.best.access import REVIEW_ROLE, may_judge
from annotator.common.pages import panel
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.models import Project, Role
from annotator.surveys.addresses import check_url
from annotator.surveys.checking.notes import samples_to_check_again
from annotator.videos.models import Deployment, Video


@panel("project", "surveys/check_again.html", order=-3)
def check_again_on_overview(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    user = signed_in_user(request)
    if (role_in_project(user, project.pk) or 0) < REVIEW_ROLE:
        return None
    found = samples_to_check_again(user, project)
    return {"samples": [(each.name, check_url(each), notes) for each, notes in found]} if found else None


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
