from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotator.projects.access import get_project
from annotator.species.cleaning.access import ROLE
from annotator.species.cleaning.models import CleaningMode
from annotator.species.cleaning.serializers import CleaningWishSerializer


@require_GET
def clean(request: HttpRequest, project_id: int) -> HttpResponse:
    """The cleaning screen.

    `?crop=ID` opens on that crop's neighbours, `?cluster=ID` on that cluster, and `?mode=rare` on crops that
    are unlike everything labelled.
    """
    project = get_project(request.user, project_id, ROLE)
    asked = request.GET.dict()
    if "crop" in asked or "cluster" in asked:
        asked["mode"] = CleaningMode.NEIGHBOURS if "crop" in asked else CleaningMode.CLUSTER
    wish = CleaningWishSerializer(data=asked)
    start = wish.validated_data if wish.is_valid() else {}
    props = {
        "project": project.pk,
        "user": request.user.pk,
        "mode": start.get("mode", CleaningMode.GROUPS),
        "crop": start.get("crop"),
        "cluster": start.get("cluster"),
        "cropsUrl": reverse("species:home", args=[project.pk]),
    }
    return render(request, "species/clean.html", {"project": project, "props": props})
