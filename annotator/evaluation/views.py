"""The pages of evaluations: their scores and downloads, a run's errors, and each error's frame."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotator.assist.provenance import run_makers
from annotator.best.releases.selectors import current_releasable_versions
from annotator.common.downloads import attachment_headers, send_table
from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.evaluation import drawings, reports, services
from annotator.evaluation.access import ROLE, get_evaluation, may_delete, visible_mistakes
from annotator.evaluation.drawings import shapes_on_frame
from annotator.evaluation.forms import EvaluateForm, MistakeFilter
from annotator.evaluation.machine_runs import EVERY_TRACK_SOURCE
from annotator.evaluation.models import Evaluation
from annotator.groundtruth.access import blind_tasks, visible_ground_truths
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.access import get_project, signed_in_user
from annotator.videos.access import get_video

MAX_SUGGESTIONS = 1000


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    posted = (request.POST, request.FILES) if request.method == "POST" else ()
    form = EvaluateForm(project, *posted, initial={"release": request.GET.get("release")})
    if form.is_valid():
        data = form.cleaned_data
        video = data["video"] and data["video"].pk
        options = services.EvaluationOptions(data["source"], video, data["species"], data["strict"])
        return redirect(
            services.start_evaluation(
                project, signed_in_user(request), data["title"], options, data["release"], data["files"]
            )
        )
    rows = project.evaluations.select_related("job__created_by", "release")
    page = Paginator(rows, 20).get_page(request.GET.get("page"))
    versions = current_releasable_versions(project)
    context = {
        "project": project,
        "form": form,
        "page": page,
        "live": not posted and any(each.job.active for each in page),
        "has_truth": versions.exists() or project.releases.exists(),
        "video_names": versions.values_list("video__name", flat=True)[:MAX_SUGGESTIONS],
    }
    return render(request, "evaluation/index.html", context, status=400 if posted else 200)


@require_POST
def score_ground_truth(request: HttpRequest, video_id: int) -> HttpResponse:
    user, video = signed_in_user(request), get_video(request.user, video_id, ROLE)
    given = request.POST.get("ground_truth", "")
    if not given.isdecimal() or len(given) > 18:
        raise InputError("Choose a ground truth to score.")
    row = get_object_or_404(visible_ground_truths(user, video), pk=given)
    source, title = f"{services.GROUND_TRUTH_SOURCE}:{row.pk}", row.label
    if row.kind == GroundTruthKind.DETECTED:
        source, title = EVERY_TRACK_SOURCE, f"{run_makers(row) or row.label}, with less certain tracks,"
    options = services.EvaluationOptions(source, video.pk)
    return redirect(services.start_evaluation(video.project, user, f"{title} on {video.name}", options))


@require_safe
def detail(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    evaluation = get_evaluation(signed_in_user(request), evaluation_id)
    context: dict[str, Any] = {
        "project": evaluation.project,
        "evaluation": evaluation,
        "job": evaluation.job,
        "may_delete": may_delete(signed_in_user(request), evaluation),
    }
    if evaluation.scores:
        scores: reports.Json = evaluation.scores
        videos = evaluation.videos.order_by("-wrong", "name")
        context |= {
            "scores": scores,
            "curve": drawings.precision_by_recall(scores["curve"]),
            "threshold": drawings.best_threshold(scores["curve"]),
            "confusion": drawings.confusion_table(scores["confusion"]),
            "species": sorted(scores["species"].items(), key=lambda row: (-row[1]["true"], row[0])),
            "page": Paginator(videos, 20).get_page(request.GET.get("page")),
        }
    return render(request, "evaluation/detail.html", context)


def _full_report(evaluation: Evaluation) -> reports.Json:
    if evaluation.scores is None:
        raise InputError("This evaluation has no scores yet.")
    videos = dict(evaluation.videos.order_by("name").values_list("name", "scores"))
    return evaluation.scores | {"videos": videos, "notes": evaluation.notes}


@require_safe
def download_json(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    report = _full_report(get_evaluation(signed_in_user(request), evaluation_id))
    return JsonResponse(report, headers=attachment_headers(f"scores-{evaluation_id}.json"))


@require_safe
def download_csv(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    header, *rows = reports.spreadsheet_rows(
        _full_report(get_evaluation(signed_in_user(request), evaluation_id))
    )
    return send_table(f"scores-{evaluation_id}.csv", header, rows)


@require_POST
def delete(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    evaluation = get_evaluation(signed_in_user(request), evaluation_id)
    if not may_delete(signed_in_user(request), evaluation):
        raise PermissionDenied("Only whoever started an evaluation, or an admin, can delete it.")
    services.delete_evaluation(evaluation)
    return redirect("evaluation:index", evaluation.project_id)


ERRORS_PER_PAGE = 50


@require_safe
def error_list(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    user = signed_in_user(request)
    evaluation = get_evaluation(user, evaluation_id)
    form = MistakeFilter(evaluation, request.GET)
    rows = form.narrow(visible_mistakes(user, evaluation))
    context = {
        "project": evaluation.project,
        "evaluation": evaluation,
        "form": form,
        "page": Paginator(rows, ERRORS_PER_PAGE).get_page(request.GET.get("page")),
        "boxes": rows.aggregate(total=Sum("boxes", default=0))["total"],
        "blind": evaluation.videos.filter(video__in=blind_tasks(user).values("video")).count(),
    }
    return render(request, "evaluation/errors.html", context)


@require_safe
def error_detail(request: HttpRequest, evaluation_id: int, mistake_id: int) -> HttpResponse:
    user = signed_in_user(request)
    evaluation = get_evaluation(user, evaluation_id)
    visible = visible_mistakes(user, evaluation)
    mistake = get_object_or_404(visible, pk=mistake_id)
    video, asked = mistake.scored.video, request.GET.get("frame", "")
    last = max(video.frame_count - 1, mistake.last)
    frame = min(int(asked[:12]), last) if asked.isdecimal() else mistake.frame
    shapes = shapes_on_frame(mistake.scored, frame)
    width, height = drawings.picture_size(video, frame, shapes)
    marks = drawings.label_shapes(shapes, mistake, height)
    others = MistakeFilter(evaluation, request.GET).narrow(visible).exclude(pk=mistake.pk)
    earlier = Q(boxes__gt=mistake.boxes) | Q(boxes=mistake.boxes, pk__lt=mistake.pk)
    context = {
        "project": evaluation.project,
        "evaluation": evaluation,
        "mistake": mistake,
        "video": video,
        "frame": frame,
        "last": last,
        "counted": Coverage.of(mistake.scored.coverage).contains(frame),
        "marks": marks,
        "close_up": drawings.close_up_view_box(marks),
        "width": width,
        "height": height,
        "letter": round(height / drawings.LINES_OF_TEXT, 1),
        "shown_width": width * video.pixel_aspect,
        "previous": others.filter(earlier).last(),
        "next": others.exclude(earlier).first(),
        **others.aggregate(place=Count("pk", filter=earlier) + 1, places=Count("pk") + 1),
    }
    return render(request, "evaluation/error.html", context)
