from typing import Any

from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.groundtruth.access import blind_tasks
from annotator.passage import access, selectors
from annotator.projects.access import role_in_project
from annotator.projects.models import Project
from annotator.videos.models import IN_SAMPLES, Deployment, Video, VideoState


@panel("project", "passage/overview_panel.html", order=5)
def overview_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    may_log = (role_in_project(request.user, project.pk) or 0) >= access.LOG_ROLE
    return {"project": project} if may_log and selectors.has_lines(project.pk) else None


@panel("video", "passage/video_panel.html", order=40)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not video.frames_are_linked or video.state != VideoState.READY:
        return None
    may_count = (role_in_project(request.user, video.project_id) or 0) >= access.ROLE
    line = selectors.line_of(video) if selectors.has_lines(video.project_id) else None
    if line and blind_tasks(request.user).filter(video__in=selectors.videos_sharing_line(video)).exists():
        may_count = False
    return {"video": video, "line": line, "may_count": may_count} if line or may_count else None


@panel("deployment-links", "passage/deployment_link.html", order=30)
def deployment_link(request: HttpRequest, deployment: Deployment) -> dict[str, Any] | None:
    if deployment.is_unsorted or (role_in_project(request.user, deployment.project_id) or 0) < access.ROLE:
        return None
    video = deployment.videos.filter(IN_SAMPLES, state=VideoState.READY).order_by("offset").first()
    return {"video": video} if video else None
