"""The Behaviour pages: rules, datasets, presets, classifiers and the review of events."""

from collections.abc import Callable

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST, require_safe

from annotator.behaviours import datasets, exporter, presets, selectors, tasks
from annotator.behaviours.access import get_dataset
from annotator.behaviours.events import canonical_label, count_events_by_label
from annotator.behaviours.forms import MeaningForms
from annotator.behaviours.models import Dataset
from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.core.behaviour.rules import Rule
from annotator.core.errors import InputError
from annotator.core.formats.interface import safe_name
from annotator.jobs.models import Job
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role, User

PAGE_SIZE = 25


@require_safe
def behaviour_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    events = count_events_by_label(project)
    context = {
        "project": project,
        "page": Paginator(selectors.datasets_with_counts(project), PAGE_SIZE).get_page(
            request.GET.get("page")
        ),
        "has_events": bool(events),
        "waiting": sum(row["proposed"] for row in events),
    }
    return render(request, "behaviours/home.html", context)


@require_safe
def new_rule_page(request: HttpRequest, project_id: int) -> HttpResponse:
    """`?preset=` opens on that named rule."""
    project = get_project(request.user, project_id, Role.EXPERT)
    props = selectors.rule_screen_props(project, None) | {"preset": request.GET.get("preset", "")}
    return render(request, "behaviours/rule.html", {"props": props})


@require_safe
def edit_dataset(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_dataset(request.user, dataset_id)
    props = selectors.rule_screen_props(dataset.project, dataset)
    return render(request, "behaviours/rule.html", {"dataset": dataset, "props": props})


@require_safe
def dataset_page(request: HttpRequest, dataset_id: int) -> HttpResponse:
    stored = get_dataset(request.user, dataset_id)
    samples = stored.samples.select_related("video").defer("packed")
    context = {
        "project": stored.project,
        "dataset": selectors.datasets_with_counts(stored.project).get(pk=stored.pk),
        "page": Paginator(samples, PAGE_SIZE).get_page(request.GET.get("page")),
        "export": tasks.current_export(stored),
        "has_archive": tasks.has_archive(stored),
    }
    return render(request, "behaviours/dataset.html", context)


@require_POST
def remove_dataset(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_dataset(request.user, dataset_id)
    datasets.delete_dataset(dataset)
    messages.success(request, f"Deleted the dataset {dataset.label}.")
    return redirect("behaviours:home", dataset.project_id)


@require_POST
def start_export(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_dataset(request.user, dataset_id)
    tasks.queue_export(dataset, signed_in_user(request), with_clips="clips" in request.POST)
    return redirect(dataset)


@require_safe
def download_dataset(request: HttpRequest, dataset_id: int) -> HttpResponseBase:
    dataset = get_dataset(request.user, dataset_id)
    if not tasks.has_archive(dataset):
        raise InputError("There is no export of this dataset as it now stands. Choose Export on its page.")
    path = local_path(exporter.dataset_archive_name(dataset))
    return send_file(request, path, "application/zip", save_as=f"{safe_name(dataset.label)}.zip")


@require_http_methods(["GET", "POST"])
def edit_presets(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.EXPERT)
    current = presets.project_presets(project)
    meanings = (
        MeaningForms(request.POST) if request.method == "POST" else MeaningForms(initial=current.meanings)
    )
    if "remove" in request.POST:
        presets.remove_named_rule(project, request.POST["remove"])
        messages.success(request, "Removed the preset.")
    elif "restore" in request.POST:
        presets.restore_paper_presets(project)
        messages.success(request, "The paper's rules and table are back, beside your own.")
    elif meanings.is_valid():
        rows = [form.cleaned_data for form in meanings if form.cleaned_data.get("species")]
        presets.save_presets(project, rules=current.rules, meanings=rows)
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


@require_POST
def start_training(request: HttpRequest, dataset_id: int) -> HttpResponse:
    return redirect(_start_job(request, dataset_id, tasks.queue_training))


@require_POST
def start_detection(request: HttpRequest, dataset_id: int) -> HttpResponse:
    return redirect(f"{_start_job(request, dataset_id, tasks.queue_detection).get_absolute_url()}#events")


def _start_job(request: HttpRequest, dataset_id: int, queue: Callable[[Dataset, User], Job]) -> Dataset:
    dataset = get_dataset(request.user, dataset_id)
    try:
        queue(dataset, signed_in_user(request))
    except InputError as error:
        messages.error(request, str(error))
    return dataset


@require_GET
def review_events(request: HttpRequest, project_id: int) -> HttpResponse:
    """`?label=` opens on that behaviour."""
    project = get_project(request.user, project_id, Role.EXPERT)
    props = {"project": project.pk, "label": canonical_label(project, request.GET.get("label", ""))}
    return render(request, "events/review.html", {"props": props})
