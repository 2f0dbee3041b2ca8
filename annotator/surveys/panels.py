from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.projects.access import user_of
from annotator.projects.slots import panel
from annotator.videos.models import Video


@panel("video-results", "surveys/video_panel.html", order=55)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    may_see = may_judge(user_of(request), video)
    return {"video": video} if may_see and video.best_ground_truths.exists() else None
