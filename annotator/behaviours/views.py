from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotator.behaviours import datasets, exporting, presets, selectors, tasks
from annotator.behaviours.access import get_dataset
from annotator.behaviours.events.selectors import tally
from annotator.behaviours.forms import MeaningForms
from annotator.core.behaviour.rules import Rule
from annotator.core.errors import InputError
from annotator.core.formats.base import safe_name
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Role
from annotator.projects.sending import send_file
from annotator.projects.storage import local_path

PAGE_SIZE = 25


@require_safe
def home(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    events = tally(project)
    context = {
        "project": project,
        "page": Paginator(selectors.datasets(project), PAGE_SIZE).get_page(request.GET.get("page")),
        "has_events": bool(events),
        "waiting": sum(row["proposed"] for row in events),
    }
    return render(request, "behaviours/home.html", context)


@require_safe
def new(request: HttpRequest, project_id: int) -> HttpResponse:
    """`?preset=` opens on that named rule."""
    project = get_project(request.user, project_id, Role.EXPERT)
    props = selectors.screen_props(project, None) | {"preset": request.GET.get("preset", "")}
    return render(request, "behaviours/rule.html", {"props": props})


@require_safe
def reopen(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_dataset(request.user, dataset_id)
    props = selectors.screen_props(dataset.project, dataset)
    return render(request, "behaviours/rule.html", {"dataset": dataset, "props": props})


@require_safe
def dataset(request: HttpRequest, dataset_id: int) -> HttpResponse:
    stored = get_dataset(request.user, dataset_id)
    samples = stored.samples.select_related("video").defer("packed")
    context = {
        "project": stored.project,
        "dataset": selectors.datasets(stored.project).get(pk=stored.pk),
        "page": Paginator(samples, PAGE_SIZE).get_page(request.GET.get("page")),
        "export": tasks.current_export(stored),
        "has_archive": tasks.has_archive(stored),
    }
    return render(request, "behaviours/dataset.html", context)


@require_POST
def delete(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_dataset(request.user, dataset_id)
    datasets.delete(dataset)
    messages.success(request, f"Deleted the dataset {dataset.label}.")
    return redirect("behaviours:home", dataset.project_id)


@require_POST
def export(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_dataset(request.user, dataset_id)
    tasks.queue_export(dataset, user_of(request), with_clips="clips" in request.POST)
    return redirect(dataset)


@require_safe
def download(request: HttpRequest, dataset_id: int) -> HttpResponseBase:
    dataset = get_dataset(request.user, dataset_id)
    if not tasks.has_archive(dataset):
        raise InputError("There is no export of this dataset as it now stands. Choose Export on its page.")
    path = local_path(exporting.archive_name(dataset))
    return send_file(request, path, "application/zip", save_as=f"{safe_name(dataset.label)}.zip")


@require_http_methods(["GET", "POST"])
def edit_presets(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    current = presets.of(project)
    meanings = (
        MeaningForms(request.POST) if request.method == "POST" else MeaningForms(initial=current.meanings)
    )
    if "remove" in request.POST:
        presets.remove_rule(project, request.POST["remove"])
        messages.success(request, "Removed the preset.")
    elif "restore" in request.POST:
        presets.restore(project)
        messages.success(request, "The paper's rules and table are back, beside your own.")
    elif meanings.is_valid():
        rows = [form.cleaned_data for form in meanings if form.cleaned_data.get("species")]
        presets.store(project, rules=current.rules, meanings=rows)
        messages.success(request, "Saved the table.")
    else:
        context = {
            "project": project,
            "rules": [(each["name"], Rule(**each["rule"])) for each in current.rules],
            "meanings": meanings,
            "species": project.taxa.values_list("name", flat=True),
        }
        return render(request, "behaviours/presets.html", context, status=400 if meanings.is_bound else 200)
    return redirect("behaviours:presets", project.pk)
