from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.best.quality import dashboard, people
from annotator.projects.access import role_of, user_of
from annotator.projects.models import Project, Role
from annotator.projects.slots import panel
from annotator.videos.models import Video


@panel("project", "quality/own_panel.html", order=20)
def own_figures(request: HttpRequest, project: Project) -> dict[str, Any] | None:
    """An annotator's way in. Experts and admins have the dashboard."""
    if role_of(request.user, project.pk) != Role.ANNOTATOR:
        return None
    return {"project": project, "own": people.own(project, user_of(request))}


@panel("video-results", "quality/video_panel.html", order=35)
def objects_over_time(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(user_of(request), video):
        return None
    timeline = dashboard.timeline(video)
    return {"video": video, "timeline": timeline} if timeline else None
