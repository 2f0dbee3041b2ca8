from typing import Any

from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role
from games.flash.bonus.selectors import same_species_votes


@panel("project", "bonus/votes.html", order=90)
def votes_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    if role_in_project(request.user, project.pk) != Role.ADMIN:
        return None
    count = same_species_votes(project).count()
    return {"project": project, "count": count} if count else None
