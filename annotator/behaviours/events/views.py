from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotator.behaviours.events.selectors import as_spelt
from annotator.projects.access import get_project
from annotator.projects.models import Role


@require_GET
def review(request: HttpRequest, project_id: int) -> HttpResponse:
    """`?label=` opens on that behaviour."""
    project = get_project(request.user, project_id, Role.EXPERT)
    props = {"project": project.pk, "label": as_spelt(project, request.GET.get("label", ""))}
    return render(request, "events/review.html", {"props": props})
