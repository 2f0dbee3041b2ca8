from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotator.behaviours import selectors
from annotator.projects.access import get_project
from annotator.projects.models import Role


def new(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    return render(
        request, "behaviours/rule.html", {"project": project, "props": selectors.screen_props(project, None)}
    )


home = edit_presets = dataset = reopen = delete = export = new
