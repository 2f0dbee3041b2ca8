"""The list of a run's errors, and each one's frame."""

from django.core.paginator import Paginator
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from annotator.core.coverage import Coverage
from annotator.evaluation import figures
from annotator.evaluation.access import get_evaluation, mistakes_of
from annotator.evaluation.drawings import shapes_on
from annotator.evaluation.forms import MistakeFilter
from annotator.groundtruth.access import blind_tasks
from annotator.projects.access import user_of

PER_PAGE = 50


@require_safe
def errors(request: HttpRequest, evaluation_id: int) -> HttpResponse:
    user = user_of(request)
    evaluation = get_evaluation(user, evaluation_id)
    form = MistakeFilter(evaluation, request.GET)
    rows = form.narrow(mistakes_of(user, evaluation))
    context = {
        "project": evaluation.project,
        "evaluation": evaluation,
        "form": form,
        "page": Paginator(rows, PER_PAGE).get_page(request.GET.get("page")),
        "boxes": rows.aggregate(total=Sum("boxes", default=0))["total"],
        "blind": evaluation.videos.filter(video__in=blind_tasks(user).values("video")).count(),
    }
    return render(request, "evaluation/errors.html", context)


@require_safe
def error(request: HttpRequest, evaluation_id: int, mistake_id: int) -> HttpResponse:
    user = user_of(request)
    evaluation = get_evaluation(user, evaluation_id)
    visible = mistakes_of(user, evaluation)
    mistake = get_object_or_404(visible, pk=mistake_id)
    video, asked = mistake.scored.video, request.GET.get("frame", "")
    last = max(video.frame_count - 1, mistake.last)
    frame = min(int(asked[:12]), last) if asked.isdecimal() else mistake.frame
    shapes = shapes_on(mistake.scored, frame)
    width, height = figures.picture_size(video, shapes)
    marks = figures.marks(shapes, mistake, height)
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
        "close_up": figures.close_up(marks),
        "width": width,
        "height": height,
        "letter": round(height / figures.LINES_OF_TEXT, 1),
        "shown_width": width * video.pixel_aspect,
        "previous": others.filter(earlier).last(),
        "next": others.exclude(earlier).first(),
        **others.aggregate(place=Count("pk", filter=earlier) + 1, places=Count("pk") + 1),
    }
    return render(request, "evaluation/error.html", context)
