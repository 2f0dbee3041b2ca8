from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotator.best.access import ROLE
from annotator.best.quality import dashboard
from annotator.projects.access import get_project, role_of
from annotator.projects.models import Project
from annotator.videos.access import get_video

TABS = [("Project", "quality:dashboard", ROLE)]


def _page(request: HttpRequest, project: Project, template: str, **context: Any) -> HttpResponse:
    role = role_of(request.user, project.pk) or 0
    tabs = [(label, reverse(name, args=[project.pk])) for label, name, least in TABS if role >= least]
    return render(request, f"quality/{template}", {"project": project, "tabs": tabs, **context})


@require_GET
def project_dashboard(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    videos = project.videos.all()
    versions = dashboard.current_versions(videos).select_related("video")
    worst_first = versions.order_by(F("agreement").asc(nulls_last=True), "video__name", "pk")
    page = Paginator(worst_first, 20).get_page(request.GET.get("page"))
    return _page(request, project, "dashboard.html", summary=dashboard.summary(videos), page=page)


@require_GET
def video_dashboard(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, ROLE)
    summary = dashboard.summary(video.project.videos.filter(pk=video.pk))
    timeline = dashboard.timeline(video)
    return _page(request, video.project, "video.html", video=video, summary=summary, timeline=timeline)
