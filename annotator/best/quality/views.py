from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotator.best.access import ROLE, get_video_to_judge
from annotator.best.quality import dashboard, people
from annotator.best.review.selectors import open_counts
from annotator.best.selectors import out_of_date
from annotator.projects.access import get_project, role_of, user_of
from annotator.projects.models import Project, Role

TABS = [
    ("Project", "quality:dashboard", ROLE),
    ("Annotators", "quality:everyone", Role.ADMIN),
    ("Your accuracy", "quality:own", Role.ANNOTATOR),
]


def _page(request: HttpRequest, project: Project, template: str, **context: Any) -> HttpResponse:
    role = role_of(request.user, project.pk) or 0
    tabs = [(label, reverse(name, args=[project.pk])) for label, name, least in TABS if role >= least]
    return render(request, f"quality/{template}", {"project": project, "tabs": tabs, **context})


@require_GET
def project_dashboard(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    versions = dashboard.current_versions(project).only(
        "video", "people", "object_count", "agreement", "coverage", "watched_only"
    )
    worst_first = versions.order_by(F("agreement").asc(nulls_last=True), "video__name", "pk")
    summary, pages = dashboard.summary(project), Paginator(worst_first.prefetch_related("video"), 20)
    pages.count = summary.consolidated
    page = pages.get_page(request.GET.get("page"))
    disputes = open_counts(list(page))
    rows = [(best, disputes.get(best.video_id, 0)) for best in page]
    return _page(
        request,
        project,
        "dashboard.html",
        summary=summary,
        page=page,
        rows=rows,
        out_of_date=out_of_date(project),
    )


@require_GET
def video_dashboard(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_judge(request.user, video_id)
    summary = dashboard.summary(video)
    timeline = dashboard.timeline(video)
    return _page(
        request,
        video.project,
        "video.html",
        video=video,
        summary=summary,
        timeline=timeline,
        out_of_date=out_of_date(video.project) & {video.pk},
    )


@require_GET
def everyone(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    page = Paginator(people.everyone(project), 50).get_page(request.GET.get("page"))
    return _page(
        request,
        project,
        "everyone.html",
        page=page,
        gold_videos=people.gold_videos(project),
        out_of_date=out_of_date(project),
    )


@require_GET
def own(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    return _page(request, project, "own.html", own=people.own(project, user_of(request)))
