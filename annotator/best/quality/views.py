from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotator.best.access import REVIEW_ROLE, get_video_to_judge
from annotator.best.quality import dashboard
from annotator.best.review.selectors import open_dispute_counts
from annotator.best.selectors import stale_video_ids
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.models import Project, Role

TABS = [
    ("Project", "quality:dashboard", REVIEW_ROLE),
    ("Annotators", "quality:everyone", Role.ADMIN),
    ("Your accuracy", "quality:own", Role.ANNOTATOR),
]


def _render_tab(request: HttpRequest, project: Project, template: str, **context: Any) -> HttpResponse:
    role = role_in_project(request.user, project.pk) or 0
    tabs = [(label, reverse(name, args=[project.pk])) for label, name, least in TABS if role >= least]
    return render(request, f"quality/{template}", {"project": project, "tabs": tabs, **context})


@require_GET
def project_dashboard(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, REVIEW_ROLE)
    versions = dashboard.dashboard_versions(project).only(
        "video", "people", "object_count", "agreement", "coverage", "watched_only"
    )
    worst_first = versions.order_by(F("agreement").asc(nulls_last=True), "video__name", "pk")
    summary, pages = (
        dashboard.dashboard_summary(project),
        Paginator(worst_first.prefetch_related("video"), 20),
    )
    pages.count = summary.consolidated
    page = pages.get_page(request.GET.get("page"))
    disputes = open_dispute_counts(list(page))
    rows = [(best, disputes.get(best.video_id, 0)) for best in page]
    return _render_tab(
        request,
        project,
        "dashboard.html",
        summary=summary,
        page=page,
        rows=rows,
        out_of_date=stale_video_ids(project),
    )


@require_GET
def video_dashboard(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_judge(request.user, video_id)
    summary = dashboard.dashboard_summary(video)
    timeline = dashboard.object_timeline(video)
    return _render_tab(
        request,
        video.project,
        "video.html",
        video=video,
        summary=summary,
        timeline=timeline,
        out_of_date=stale_video_ids(video.project) & {video.pk},
    )


@require_GET
def annotator_quality(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    page = Paginator(dashboard.quality_by_person(project), 50).get_page(request.GET.get("page"))
    return _render_tab(
        request,
        project,
        "everyone.html",
        page=page,
        gold_videos=dashboard.count_gold_videos(project),
        out_of_date=stale_video_ids(project),
    )


@require_GET
def own_quality(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    return _render_tab(
        request, project, "own.html", own=dashboard.own_figures(project, signed_in_user(request))
    )
