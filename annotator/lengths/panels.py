from typing import Any

from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.lengths.rigs.selectors import cameras_of
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role
from annotator.videos.models import Deployment


@panel("deployment-links", "rigs/deployment_link.html", order=20)
def stereo_link(request: HttpRequest, deployment: Deployment) -> dict[str, Any] | None:
    return {"deployment": deployment} if len(cameras_of(deployment)) > 1 else None


@panel("deployments", "rigs/calibrations_link.html", order=10)
def calibrations_link(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    is_shown = role_in_project(request.user, project.pk) == Role.ADMIN or project.calibrations.exists()
    return {"project": project} if is_shown else None
