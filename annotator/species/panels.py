from typing import Any

from django.conf import settings
from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role


@panel("species-list-actions", "species/worms_link.html", order=10)
def worms_link_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    offered = settings.WORMS_URL and role_in_project(request.user, project.pk) == Role.ADMIN
    return {"project": project} if offered else None
