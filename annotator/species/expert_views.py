"""The experts' pages: naming, the questionnaire, labels and agreement."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.species import labels, savings, selectors
from annotator.species.access import get_label
from annotator.species.agreement import agreement_report
from annotator.species.labels import name_choices, resolve_typed_name
from annotator.species.models import SUREST_FIRST, Difficulty, Label, Obstacle, Questionnaire


@require_GET
def naming_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    props = {
        "projectId": project.pk,
        "userId": request.user.pk,
        "cropsUrl": reverse("species:home", args=[project.pk]),
        "questionnaireUrl": reverse("experts:questionnaire", args=[project.pk]),
    }
    return render(request, "species/name.html", {"project": project, "props": props})


class QuestionnaireForm(forms.ModelForm):
    difficulty = forms.TypedChoiceField(
        label="How hard was it to name these fish?",
        choices=Difficulty.choices,
        coerce=int,
        widget=forms.RadioSelect,
    )
    obstacles = forms.MultipleChoiceField(
        label="What made it hard?",
        choices=Obstacle.choices,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    years = forms.IntegerField(
        label="For how many years have you studied these fish?", min_value=0, max_value=90, required=False
    )

    class Meta:
        model = Questionnaire
        fields = ["difficulty", "obstacles", "years", "comment"]
        labels = {"comment": "Anything else, such as species that cannot be told apart on video?"}
        widgets = {"comment": forms.Textarea({"rows": 3})}


@require_http_methods(["GET", "POST"])
def questionnaire_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project, expert = get_project(request.user, project_id, Role.EXPERT), signed_in_user(request)
    earlier = project.questionnaires.filter(expert=expert).first()
    form = QuestionnaireForm(request.POST if request.method == "POST" else None, instance=earlier)
    if form.is_valid():
        project.questionnaires.update_or_create(expert=expert, defaults=form.cleaned_data)
        messages.success(request, "Thank you. Your answers are saved, and you can change them here.")
        return redirect(request.path)
    context: dict[str, object] = {"project": project, "form": form, "tab": "Name"}
    if role_in_project(expert, project.pk) == Role.ADMIN:
        context["admin"] = True
        replies = list(project.questionnaires.select_related("expert").order_by("expert__username"))
        named = Counter(obstacle for reply in replies for obstacle in reply.obstacles)
        context["replies"] = [(r, [Obstacle(each).label for each in r.obstacles]) for r in replies]
        context["obstacles"] = [(Obstacle(each).label, count) for each, count in named.most_common()]
    return render(request, "species/questionnaire.html", context)


LABELS_PER_PAGE = 60
CROPS_PER_PAGE = 36
LOOK_ALIKES = 5


def _get_current_label(request: HttpRequest, label_id: int) -> Label:
    return get_label(request.user, label_id, Role.EXPERT).current


def _posted_id(request: HttpRequest, name: str) -> int:
    try:
        return int(forms.IntegerField(min_value=1, max_value=2**31).clean(request.POST.get(name)) or 0)
    except forms.ValidationError as error:
        raise InputError("Choose one from the page.") from error


@require_GET
def label_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    page = Paginator(selectors.ordered_labels(project), LABELS_PER_PAGE).get_page(request.GET.get("page"))
    entries = selectors.label_summaries(list(page))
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
    return redirect(
        "experts:label", labels.label_for_taxon(resolve_typed_name(project, request.POST.get("name", ""))).pk
    )


@require_GET
def label_page(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _get_current_label(request, label_id)
    entries = selectors.label_summaries(selectors.ordered_labels(label.project))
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
        "page": Paginator(crops, CROPS_PER_PAGE).get_page(request.GET.get("page")),
        "others": others,
        "alike": selectors.sort_by_likeness(entry, others)[:LOOK_ALIKES],
        "choices": name_choices(label.project),
    }
    return render(request, "species/label.html", context)


@require_POST
def name_label(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _get_current_label(request, label_id)
    with transaction.atomic():
        taxon = resolve_typed_name(label.project, request.POST.get("name", ""))
        named = labels.name_label(label, taxon)
    verb = "is now" if named == label else "was merged into"
    messages.success(request, f"{label.title} {verb} {taxon.name}.")
    return redirect("experts:labels", label.project_id)


@require_POST
def merge_label(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _get_current_label(request, label_id)
    into = labels.merge_labels(label, _get_current_label(request, _posted_id(request, "into")))
    messages.success(request, f"Merged. These crops are now {into.title}.")
    return redirect("experts:label", into.pk)


@require_POST
def change_pictures(request: HttpRequest, label_id: int) -> HttpResponse:
    label = _get_current_label(request, label_id)
    if "add" in request.POST:
        labels.add_reference(label, _posted_id(request, "add"))
    elif "remove" in request.POST:
        labels.remove_reference(label, _posted_id(request, "remove"))
    else:
        labels.upload_references(label, request.FILES.getlist("files"))
    return redirect("experts:label", label.pk)


@require_GET
def agreement_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    figures_report = agreement_report(project)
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
        "savings": savings.work_savings(project),
        "clicks_alone": savings.CLICKS_ALONE,
        "seconds_alone": savings.SECONDS_ALONE,
    }
    return render(request, "species/agreement.html", context)
