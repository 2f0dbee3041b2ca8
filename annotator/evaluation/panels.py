from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.best.releases.models import Release
from annotator.best.selectors import current
from annotator.groundtruth.access import ground_truths_of
from annotator.projects.access import user_of
from annotator.projects.slots import panel
from annotator.videos.models import Video


@panel("video", "evaluation/video_panel.html", order=55)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(user_of(request), video) or not ((best := current(video)) and best.people):
        return None
    return {"video": video, "ground_truths": ground_truths_of(user_of(request), video)}


@panel("release", "evaluation/release_panel.html", order=20)
def release_panel(request: HttpRequest, release: Release) -> dict[str, Any]:
    return {"release": release}
