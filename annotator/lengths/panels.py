from typing import Any

from django.http import HttpRequest

from annotator.best.access import REVIEW_ROLE
from annotator.common.pages import panel
from annotator.lengths.rigs.selectors import cameras_of, stereo_pair
from annotator.lengths.selectors import has_lengths
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role
from annotator.videos.models import COUNTED, Deployment, Video, VideoState
from annotator.videos.selectors import cameras_in_use


@panel("deployment-links", "rigs/deployment_link.html", order=20)
def stereo_link(request: HttpRequest, deployment: Deployment) -> dict[str, Any] | None:
    return {"deployment": deployment} if len(cameras_of(deployment)) > 1 else None


@panel("deployments", "rigs/calibrations_link.html", order=10)
def calibrations_link(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    second_cameras = cameras_in_use().filter(deployment__project=project, counted=False)
    is_admin = role_in_project(request.user, project.pk) == Role.ADMIN
    is_shown = project.calibrations.exists() or (is_admin and second_cameras.exists())
    return {"project": project} if is_shown else None


@panel("deployment-links", "lengths/measure_link.html", order=21)
def measure_link(request: HttpRequest, deployment: Deployment) -> dict[str, Any] | None:
    first = deployment.videos.filter(COUNTED, state=VideoState.READY).order_by("offset", "name").first()
    return {"video": first} if first else None


@panel("stereo-ready", "lengths/measure_link.html", order=10)
def measure_link_once_set_up(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    return {"video": video}


@panel("video", "lengths/video_panel.html", order=56)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    is_used = video.state == VideoState.READY and (
        stereo_pair(video.deployment_id) or has_lengths(video.project_id)
    )
    return {"video": video} if is_used else None


@panel("project", "lengths/project_panel.html", order=56)
def project_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    may_see = (role_in_project(request.user, project.pk) or 0) >= REVIEW_ROLE
    return {"project": project} if may_see and has_lengths(project.pk) else None
