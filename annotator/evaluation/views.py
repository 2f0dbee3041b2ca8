from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotator.best.releases.selectors import current_versions
from annotator.core.errors import InputError
from annotator.evaluation import figures, reports, runs, services
from annotator.evaluation.access import ROLE, get_evaluation, may_delete
from annotator.evaluation.forms import EvaluateForm
from annotator.evaluation.models import Evaluation
from annotator.groundtruth.access import ground_truths_of
from annotator.projects.access import get_project, user_of
from annotator.projects.sending import attachment, send_table
from annotator.videos.access import get_video

SUGGESTIONS = 1000


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = EvaluateForm(project, *posted, initial={"release": request.GET.get("release")})
    if form.is_valid():
        data = form.cleaned_data
        video = data["video"] and data["video"].pk
        options = services.Options(data["source"], video, data["species"], data["strict"])
        return redirect(
            services.start(project, user_of(request), data["title"], options, data["release"], data["files"])
        )
    rows = project.evaluations.select_related("job__created_by", "release")
    page = Paginator(rows, 20).get_page(request.GET.get("page"))
    versions = current_versions(project)
    context = {
        "project": project,
        "form": form,
        "page": page,
        "live": not posted and any(each.job.active for each in page),
        "has_truth": versions.exists() or project.releases.exists(),
        "video_names": versions.values_list("video__name", flat=True)[:SUGGESTIONS],
    }
    return render(request, "evaluation/index.html", context, status=400 if posted else 200)


@require_POST
def score_ground_truth(request: HttpRequest, video_id: int) -> HttpResponse:
    user, video = user_of(request), get_video(request.user, video_id, ROLE)
    given = request.POST.get("ground_truth", "")
    if not given.isdecimal() or len(given) > 18:
        raise InputError("Choose a ground truth to score.")
    row = get_object_or_404(ground_truths_of(user, video), pk=given)
    options = services.Options(f"{runs.GROUND_TRUTH}:{row.pk}", video.pk)
    return redirect(services.start(video.project, user, f"{row.label} on {video.name}", options))


@require_safe
def detail(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    evaluation = get_evaluation(user_of(request), evaluation_id)
    context: dict[str, Any] = {
        "project": evaluation.project,
        "evaluation": evaluation,
        "job": evaluation.job,
        "may_delete": may_delete(user_of(request), evaluation),
    }
    if evaluation.scores:
        scores: reports.Json = evaluation.scores
        videos = evaluation.videos.order_by("-wrong", "name")
        context |= {
            "scores": scores,
            "curve": figures.precision_by_recall(scores["curve"]),
            "threshold": figures.best_threshold(scores["curve"]),
            "confusion": figures.confusion(scores["confusion"]),
            "species": sorted(scores["species"].items(), key=lambda row: (-row[1]["true"], row[0])),
            "page": Paginator(videos, 20).get_page(request.GET.get("page")),
        }
    return render(request, "evaluation/detail.html", context)


def _report(evaluation: Evaluation) -> reports.Json:
    if evaluation.scores is None:
        raise InputError("This evaluation has no scores yet.")
    videos = dict(evaluation.videos.order_by("name").values_list("name", "scores"))
    return evaluation.scores | {"videos": videos, "notes": evaluation.notes}


@require_safe
def as_json(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    report = _report(get_evaluation(user_of(request), evaluation_id))
    return JsonResponse(report, headers=attachment(f"scores-{evaluation_id}.json"))


@require_safe
def as_csv(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    header, *rows = reports.as_rows(_report(get_evaluation(user_of(request), evaluation_id)))
    return send_table(f"scores-{evaluation_id}.csv", header, rows)


@require_POST
def delete(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    evaluation = get_evaluation(user_of(request), evaluation_id)
    if not may_delete(user_of(request), evaluation):
        raise PermissionDenied("Only whoever started an evaluation, or an admin, can delete it.")
    services.delete(evaluation)
    return redirect("evaluation:index", evaluation.project_id)
