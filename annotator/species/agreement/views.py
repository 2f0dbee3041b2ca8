from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.species.agreement import savings
from annotator.species.agreement.report import report


@require_GET
def agreement(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    figures_report = report(project)
    voted = figures_report.voted
    crowd = request.GET["crowd"] if request.GET.get("crowd") in voted else next(iter(voted), "Players")
    family = request.GET.get("level") == "family"
    context = {
        "project": project,
        **figures_report.figures,
        "crowds": voted,
        "crowd": crowd,
        "family": family,
        "confusion": figures_report.confusion(crowd, family),
        "savings": savings.savings(project),
        "clicks_alone": savings.CLICKS_ALONE,
        "seconds_alone": savings.SECONDS_ALONE,
    }
    return render(request, "species/agreement.html", context)
