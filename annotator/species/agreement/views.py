from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.species.agreement import figures, savings
from annotator.species.agreement.answers import choices, gather


@require_GET
def agreement(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    found = gather(project)
    among, against = figures.among_experts(found), figures.against_crowd(found)
    sides = {"Among experts": among}
    for pair in against:
        sides.setdefault(pair.first, []).append(pair)
    means = {name: mean for name, pairs in sides.items() if (mean := figures.mean_kappa(pairs)) is not None}
    crowds = {"Players": choices(found.plays), "Cleaners": found.cleaners}
    voted = [name for name, votes in crowds.items() if votes]
    crowd = request.GET["crowd"] if request.GET.get("crowd") in voted else next(iter(voted), "Players")
    family = request.GET.get("level") == "family"
    context = {
        "project": project,
        "found": found,
        "headlines": [(name, mean, figures.strength(mean)) for name, mean in means.items()],
        "among": among,
        "against": against,
        "without_family": figures.without_family(found),
        "rankings": figures.rankings(found),
        "modes": figures.modes(found),
        "others": figures.others(found),
        "crowds": voted,
        "crowd": crowd,
        "family": family,
        "confusion": figures.confusion(found, crowds[crowd], family),
        "savings": savings.savings(project),
        "clicks_alone": savings.CLICKS_ALONE,
        "seconds_alone": savings.SECONDS_ALONE,
    }
    return render(request, "species/agreement.html", context)
