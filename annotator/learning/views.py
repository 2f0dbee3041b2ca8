from datetime import datetime

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_POST

from annotator.assist.detectors import UNTRAINED
from annotator.assist.queueing import queue_all, unfinished_jobs
from annotator.assist.selectors import analysed_in_full, ready_videos
from annotator.core.errors import InputError
from annotator.jobs.models import UNFINISHED, JobState
from annotator.jobs.services import act
from annotator.learning import material, queueing, store, training
from annotator.learning.access import ROLE, get_model
from annotator.learning.suggestions import videos_to_annotate
from annotator.projects.access import get_project, user_of
from annotator.projects.sending import send_file
from annotator.projects.storage import local_path

MEASURES = {
    "f1": ("F1", "Finding fish, species aside: the balance of precision and recall"),
    "precision": ("Precision", "The share of its boxes that are on an annotated fish"),
    "recall": ("Recall", "The share of annotated fish that it finds"),
    "named_f1": ("F1 with species", "A box counts only if its species is right too"),
    "ncs": ("Normalised counting score", "LifeCLEF's measure of counting each species in each video"),
}


@require_GET
def model_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    # Jobs are read before models. Otherwise a job that ends in between would seem to have produced nothing.
    jobs = list(queueing.jobs(project).filter(state__in=UNFINISHED).reverse()[:5])
    shown = jobs or list(queueing.jobs(project)[:1])
    finding = unfinished_jobs(project).exclude(state=JobState.PAUSED).count()
    current = store.promoted(project)
    ready = ready_videos(project).count()
    analysed = len(analysed_in_full(project, (current or UNTRAINED).name))
    context = {
        "project": project,
        "jobs": shown,
        "training": any(job.kind == queueing.TRAIN for job in jobs),
        "live": finding or any(job.active for job in jobs),
        "network": training.may_use_network(),
        "truth": material.bests(project).aggregate(videos=Count("pk"), objects=Sum("object_count")),
        "crops": material.named_crops(project).count(),
        "current": current,
        "ready": ready,
        "analysed": analysed,
        "remaining": ready - analysed,
        "finding": finding,
        "page": Paginator(project.trained_models.defer("seen"), 20).get_page(request.GET.get("page")),
        "suggestions": videos_to_annotate(project),
    }
    return render(request, "learning/list.html", context)


@require_POST
def train(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    try:
        queueing.queue_training(project, user_of(request), request.POST.get("effort", "full"))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("learning:list", project_id)


@require_POST
def stop(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    for job in queueing.jobs(project).filter(kind=queueing.TRAIN, state__in=UNFINISHED):
        act(job, "cancel")
    return redirect("learning:list", project_id)


@require_POST
def upload(request: HttpRequest, project_id: int) -> HttpResponse:
    project, user = get_project(request.user, project_id, ROLE), user_of(request)
    try:
        if (file := request.FILES.get("file")) is None:
            raise InputError("Choose a model file to upload.")
        model = store.add_upload(project, file, user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("learning:list", project_id)
    queueing.queue_scoring(model, user)
    return redirect(model)


@require_POST
def preannotate(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    queue_all(project, user_of(request), by=(store.promoted(project) or UNTRAINED).name)
    return redirect("learning:list", project_id)


@require_POST
def demote(request: HttpRequest, project_id: int) -> HttpResponse:
    store.promote(get_project(request.user, project_id, ROLE), None)
    messages.success(request, "The motion detector pre-annotates from now on.")
    return redirect("learning:list", project_id)


@require_GET
def detail(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_model(request.user, model_id)
    job = queueing.job_on(model)
    model.refresh_from_db(fields=["report"])  # The report is read after the job, which may just have ended.
    report = model.report or {}
    context = {
        "project": model.project,
        "model": model,
        "job": job,
        "report": report,
        "scored_at": report and datetime.fromisoformat(report["at"]),
        "measures": [
            (*words, [side[key] for side in report.get("sides", ())]) for key, words in MEASURES.items()
        ],
        "species": sorted(store.renamed(model).values()),
    }
    return render(request, "learning/detail.html", context)


@require_GET
def download(request: HttpRequest, model_id: int) -> HttpResponseBase:
    model = get_model(request.user, model_id)
    name = slugify(f"{model.project.name} {model.name}", allow_unicode=True)
    return send_file(request, local_path(str(model.file.name)), save_as=f"{name}.safetensors")


@require_POST
def promote(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_model(request.user, model_id)
    store.promote(model.project, model)
    messages.success(request, f"{model.name} pre-annotates from now on.")
    return redirect("learning:list", model.project_id)


@require_POST
def score(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_model(request.user, model_id)
    queueing.queue_scoring(model, user_of(request))
    return redirect(model)


@require_POST
def delete(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_model(request.user, model_id)
    store.delete(model)
    messages.success(request, f"{model.name} is deleted. Its proposals stay.")
    return redirect("learning:list", model.project_id)
