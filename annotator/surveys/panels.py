from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.common.pages import panel
from annotator.projects.access import signed_in_user
from annotator.videos.models import Video


@panel("video-results", "surveys/video_panel.html", order=55)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    may_see = may_judge(signed_in_user(request), video)
    return {"video": video} if may_see and video.best_ground_truths.exists() else None
