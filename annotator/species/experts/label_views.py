from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.species import labels
from annotator.species.access import get_label
from annotator.species.experts import catalogue, references
from annotator.species.experts.names import name_choices, taxon_called
from annotator.species.models import SUREST_FIRST, Label

LABELS_A_PAGE = 60
CROPS_A_PAGE = 36
LOOK_ALIKES = 5


def _live(request: HttpRequest, label_id: int) -> Label:
    return get_label(request.user, label_id, Role.EXPERT).current


def _posted_id(request: HttpRequest, name: str) -> int:
    try:
        return int(forms.IntegerField(min_value=1, max_value=2**31).clean(request.POST.get(name)) or 0)
    except forms.ValidationError as error:
        raise InputError("Choose one from the page.") from error


@require_GET
def label_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    page = Paginator(catalogue.ordered(project), LABELS_A_PAGE).get_page(request.GET.get("page"))
    entries = catalogue.entries(list(page))
    context = {
        "project": project,
        "page": page,
        "unnamed": [entry for entry in entries if not entry.label.taxon],
        "named": [entry for entry in entries if entry.label.taxon],
        "choices": name_choices(project),
    }
    return render(request, "species/labels.html", context)


@require_POST
def add_label(request: HttpRequest, project_id: int) -> HttpResponse:
    """Create a taxon's label, so that it can have reference pictures before any crop of it is found."""
    project = get_project(request.user, project_id, Role.EXPERT)
    return redirect("experts:label", labels.label_for(taxon_called(project, request.POST.get("name", ""))).pk)


@require_GET
def label_page(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _live(request, label_id)
    entries = catalogue.entries(catalogue.ordered(label.project))
    entry = next(each for each in entries if each.label == label)
    others = [each for each in entries if each is not entry]
    chosen = list(label.references.values_list("crop", flat=True))
    crops = label.crops.exclude(pk__in=chosen).order_by(*SUREST_FIRST).only("gold", "label")
    context = {
        "project": label.project,
        "tab": "Labels",
        "label": label,
        "entry": entry,
        "chosen": chosen,
        "page": Paginator(crops, CROPS_A_PAGE).get_page(request.GET.get("page")),
        "others": others,
        "alike": catalogue.by_likeness(entry, others)[:LOOK_ALIKES],
        "choices": name_choices(label.project),
    }
    return render(request, "species/label.html", context)


@require_POST
def name_label(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _live(request, label_id)
    with transaction.atomic():
        taxon = taxon_called(label.project, request.POST.get("name", ""))
        named = labels.name_label(label, taxon)
    verb = "is now" if named == label else "was merged into"
    messages.success(request, f"{label.title} {verb} {taxon.name}.")
    return redirect("experts:labels", label.project_id)


@require_POST
def merge_label(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _live(request, label_id)
    into = labels.merge(label, _live(request, _posted_id(request, "into")))
    messages.success(request, f"Merged. These crops are now {into.title}.")
    return redirect("experts:label", into.pk)


@require_POST
def change_pictures(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _live(request, label_id)
    if "add" in request.POST:
        references.choose(label, _posted_id(request, "add"))
    elif "remove" in request.POST:
        references.remove(label, _posted_id(request, "remove"))
    else:
        references.upload(label, request.FILES.getlist("files"))
    return redirect("experts:label", label.pk)
