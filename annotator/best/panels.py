from typing import Any

from django.http import HttpRequest

from annotator.best import selectors, services
from annotator.best.access import REVIEW_ROLE, may_judge
from annotator.best.quality import dashboard
from annotator.common.pages import panel
from annotator.groundtruth import store
from annotator.groundtruth.access import has_blind_task
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.models import Project, Role
from annotator.videos.models import Video


@panel("video-results", "best/panel.html", order=30)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if (role_in_project(request.user, video.project_id) or 0) < REVIEW_ROLE:
        return None
    if has_blind_task(signed_in_user(request), video):
        return {"blind": True}
    submitted = list(
        store.submitted_ground_truths(video).select_related("gold_stretch").defer("gold_stretch__packed")
    )
    return {
        "video": video,
        "status": selectors.consolidation_statuses([video])[0],
        "job": services.last_consolidation_job(video),
        "submitted": submitted,
        "gold_count": sum(each.gold for each in submitted),
    }


@panel("project", "quality/own_panel.html", order=20)
def own_figures_panel(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    """Show annotators their own figures. Experts and admins have the dashboard instead."""
    if role_in_project(request.user, project.pk) != Role.ANNOTATOR:
        return None
    return {"project": project, "own": dashboard.own_figures(project, signed_in_user(request))}


@panel("video-results", "quality/video_panel.html", order=35)
def timeline_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(signed_in_user(request), video):
        return None
    timeline = dashboard.object_timeline(video)
    return {"video": video, "timeline": timeline} if timeline else None


@panel("video-results", "releases/panel.html", order=35)
def releases_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(signed_in_user(request), video):
        return None
    versions = list(video.best_ground_truths.filter(people__gt=0)[:2])
    released = video.released.select_related("release").defer("packed").order_by("-pk")
    return {"video": video, "versions": versions, "released": released} if versions else None
