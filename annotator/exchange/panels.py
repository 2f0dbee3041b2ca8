from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.best.models import Release
from annotator.best.selectors import current_version
from annotator.common.pages import panel
from annotator.core.formats.export_split import SPLIT_CHOICES
from annotator.exchange.access import ROLE
from annotator.exchange.exporter import EXPORT_FORMATS
from annotator.exchange.waiting_marks import UNSETTLED_WARNING
from annotator.projects.access import role_in_project, signed_in_user
from annotator.videos.models import Video

_CHOICES = {"formats": EXPORT_FORMATS.values(), "splits": SPLIT_CHOICES.items()}


@panel("video-results", "exchange/video_panel.html", order=60)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if (role_in_project(request.user, video.project_id) or 0) < ROLE or not may_judge(
        signed_in_user(request), video
    ):
        return None
    best = current_version(video)
    return {"video": video, "has_best": bool(best and best.people), **_CHOICES}


@panel("video", "exchange/first_number_panel.html", order=5)
def first_number_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    is_asked = (
        UNSETTLED_WARNING in video.warnings and (role_in_project(request.user, video.project_id) or 0) >= ROLE
    )
    return {"video": video} if is_asked else None


@panel("release", "exchange/release_panel.html", order=10)
def release_panel(request: HttpRequest, release: Release) -> dict[str, Any]:
    return {"release": release, **_CHOICES}
