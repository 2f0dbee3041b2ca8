from typing import Any

from django.http import HttpRequest

from annotator.best import selectors, services
from annotator.best.access import ROLE
from annotator.groundtruth import store
from annotator.groundtruth.access import has_blind_task
from annotator.projects.access import role_of, user_of
from annotator.projects.slots import panel
from annotator.videos.models import Video


@panel("video-results", "best/panel.html", order=30)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if (role_of(request.user, video.project_id) or 0) < ROLE:
        return None
    if has_blind_task(user_of(request), video):
        return {"blind": True}
    submitted = list(store.submitted(video).select_related("gold_stretch").defer("gold_stretch__packed"))
    return {
        "video": video,
        "status": selectors.statuses([video])[0],
        "job": services.last_job(video),
        "submitted": submitted,
        "gold_count": sum(each.gold for each in submitted),
    }
