from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.best.releases.models import Release
from annotator.best.selectors import current
from annotator.exchange.access import ROLE
from annotator.exchange.exporting import OFFERED
from annotator.projects.access import role_of, user_of
from annotator.projects.slots import panel
from annotator.videos.models import Video


@panel("video-results", "exchange/video_panel.html", order=60)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if (role_of(request.user, video.project_id) or 0) < ROLE or not may_judge(user_of(request), video):
        return None
    best = current(video)
    return {"video": video, "has_best": bool(best and best.people), "formats": OFFERED.values()}


@panel("release", "exchange/release_panel.html", order=10)
def release_panel(request: HttpRequest, release: Release) -> dict[str, Any]:
    return {"release": release, "formats": OFFERED.values()}
