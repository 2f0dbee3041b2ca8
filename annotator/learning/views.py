from datetime import datetime

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.assist.detectors import UNTRAINED_DETECTOR
from annotator.assist.selectors import fully_analysed_ids, searchable_videos
from annotator.assist.services import queue_all_videos, unfinished_jobs
from annotator.common.downloads import send_file
from annotator.common.storage import local_path
from annotator.core.errors import InputError
from annotator.jobs.models import UNFINISHED, JobState
from annotator.jobs.services import apply_job_action
from annotator.learning import selectors, store, training
from annotator.learning.access import ROLE, get_trained_model
from annotator.learning.challenge_leaks import why_not_downloadable
from annotator.learning.declared_training import add_learned_videos, forget_learned_videos
from annotator.learning.forms import LearnedVideosForm, OnnxOptionsForm
from annotator.learning.onnx_options import current_options, match_species, save_options
from annotator.learning.selectors import videos_to_annotate
from annotator.learning.verdicts import compare_with_detector_in_use
from annotator.projects.access import get_project, signed_in_user
from annotator.videos.footage_marks import FootageMarks

LABELS_PER_PAGE = 200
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
    jobs = list(training.learning_jobs(project).filter(state__in=UNFINISHED).reverse()[:5])
    shown = jobs or list(training.learning_jobs(project)[:1])
    finding = unfinished_jobs(project).exclude(state=JobState.PAUSED).count()
    current = store.promoted_model(project)
    ready = searchable_videos(project).count()
    analysed = len(fully_analysed_ids(project, (current or UNTRAINED_DETECTOR).name))
    page = Paginator(project.trained_models.defer("seen"), 20).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "jobs": shown,
        "training": any(job.kind == training.TRAIN_JOB for job in jobs),
        "live": finding or any(job.active for job in jobs),
        "network": training.may_use_network(),
        "truth": selectors.usable_best_truths(project).aggregate(
            videos=Count("pk"), objects=Sum("object_count")
        ),
        "crops": selectors.named_crops(project).count(),
        "current": current,
        "ready": ready,
        "analysed": analysed,
        "remaining": ready - analysed,
        "finding": finding,
        "page": page,
        "rows": [(model, compare_with_detector_in_use(model, current)) for model in page],
        "suggestions": videos_to_annotate(project),
    }
    return render(request, "learning/list.html", context)


@require_POST
def train(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    try:
        training.queue_training(project, signed_in_user(request), request.POST.get("effort", "full"))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("learning:list", project_id)


@require_POST
def stop(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    for job in training.learning_jobs(project).filter(kind=training.TRAIN_JOB, state__in=UNFINISHED):
        apply_job_action(job, "cancel")
    return redirect("learning:list", project_id)


@require_POST
def upload(request: HttpRequest, project_id: int) -> HttpResponse:
    project, user = get_project(request.user, project_id, ROLE), signed_in_user(request)
    try:
        if (file := request.FILES.get("file")) is None:
            raise InputError("Choose a model file to upload.")
        model = store.add_uploaded_model(project, file, user)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("learning:list", project_id)
    training.queue_scoring(model, user)
    return redirect("learning:labels", model.pk) if model.is_onnx else redirect(model)


@require_POST
def preannotate(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    queue_all_videos(
        project, signed_in_user(request), by=(store.promoted_model(project) or UNTRAINED_DETECTOR).name
    )
    return redirect("learning:list", project_id)


@require_POST
def demote(request: HttpRequest, project_id: int) -> HttpResponse:
    store.promote_model(get_project(request.user, project_id, ROLE), None)
    messages.success(request, "The motion detector pre-annotates from now on.")
    return redirect("learning:list", project_id)


@require_GET
def detail(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_trained_model(request.user, model_id)
    job = training.latest_model_job(model)
    model.refresh_from_db(fields=["report"])  # The report is read after the job, which may just have ended.
    report = model.report or {}
    context = {
        "project": model.project,
        "model": model,
        "job": job,
        "report": report,
        "verdict": compare_with_detector_in_use(model, store.promoted_model(model.project)),
        "withheld": why_not_downloadable(model),
        "scored_at": report and datetime.fromisoformat(report["at"]),
        "measures": [
            (*words, [side[key] for side in report.get("sides", ())]) for key, words in MEASURES.items()
        ],
        "species": current_options(model).species_names()
        if model.is_onnx
        else sorted(store.current_species_names(model).values()),
    }
    return render(request, "learning/detail.html", context)


@require_http_methods(["GET", "POST"])
def labels(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_trained_model(request.user, model_id)
    if not model.is_onnx:
        return redirect(model)
    options = current_options(model)
    page = Paginator(options.labels, LABELS_PER_PAGE).get_page(request.GET.get("page"))
    species = dict(model.project.taxa.values_list("name", "common_name"))
    unlisted = any(each.is_used and each.species and each.species not in species for each in options.labels)
    data = request.POST if request.method == "POST" else None
    form = OnnxOptionsForm(options, list(page), model.revision, data=data)
    if form.is_valid():
        form.update_options()
        match_species(model.project, page)
        if only_listed := "only_listed" in request.POST:
            options.leave_out_unlisted(species)
        try:
            if save_options(model, options, form.cleaned_data["revision"]):
                training.score_afresh(model, signed_in_user(request))
                messages.success(
                    request, f"Saved. It is now {model.name}. Earlier proposals stay as they are."
                )
        except InputError as error:
            form.add_error(None, str(error))
        else:
            is_done = only_listed or not page.has_next()
            return redirect(model if is_done else f"{request.path}?page={page.next_page_number()}")
    context = {
        "project": model.project,
        "model": model,
        "form": form,
        "page": page,
        "species": species,
        "unlisted": unlisted,
        "nameless": not any(each.text for each in options.labels),
    }
    return render(request, "learning/labels.html", context)


@require_http_methods(["GET", "POST"])
def learned_from(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_trained_model(request.user, model_id)
    if not model.is_onnx:
        return redirect(model)
    project, data = model.project, request.POST if request.method == "POST" else None
    form = LearnedVideosForm(project, data, request.GET.get("q", ""))
    if "forget" in request.POST:
        forget_learned_videos(model)
    elif form.is_valid():
        add_learned_videos(model, {video.pk for video in form.cleaned_data["videos"]})
    else:
        learned = project.videos.filter(pk__in=list(FootageMarks(project).frames_with(model.seen)))
        context = {"project": project, "model": model, "form": form}
        context["learned"] = learned.values_list("name", flat=True)
        return render(request, "learning/learned_from.html", context, status=400 if data else 200)
    training.score_afresh(model, signed_in_user(request))
    return redirect(model)


@require_GET
def download(request: HttpRequest, model_id: int) -> HttpResponseBase:
    model = get_trained_model(request.user, model_id)
    if why := why_not_downloadable(model):
        raise InputError(why)
    name = slugify(f"{model.project.name} {model.name}", allow_unicode=True)
    return send_file(request, local_path(str(model.file.name)), save_as=f"{name}{model.file_suffix}")


@require_POST
def promote(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_trained_model(request.user, model_id)
    verdict = compare_with_detector_in_use(model, store.promoted_model(model.project))
    store.promote_model(model.project, model)
    if verdict.is_worse and not model.promoted:
        messages.warning(request, verdict.text.replace("which is in use", "which was in use"))
    messages.success(request, f"{model.name} pre-annotates from now on.")
    return redirect("learning:list", model.project_id)


@require_POST
def score(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_trained_model(request.user, model_id)
    training.queue_scoring(model, signed_in_user(request))
    return redirect(model)


@require_POST
def delete(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_trained_model(request.user, model_id)
    store.delete_model(model)
    messages.success(request, f"{model.name} is deleted. Its proposals stay.")
    return redirect("learning:list", model.project_id)
