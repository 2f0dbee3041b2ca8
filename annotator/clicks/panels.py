from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.clicks import heatmap, queueing, selectors
from annotator.clicks.models import Method
from annotator.groundtruth.access import is_admin
from annotator.projects.access import user_of
from annotator.projects.slots import panel
from annotator.videos.models import Video


@panel("video", "clicks/panel.html", order=35)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(user_of(request), video) or not (totals := heatmap.totals(video))["plays"]:
        return None
    last = selectors.last_run(video)
    return {
        **totals,
        "video": video,
        "last": last,
        "fish": last.ground_truth.tracks.count() if last and last.ground_truth else 0,
        "job": queueing.last_job(video),
        "method": selectors.method_of(video.project),
        "methods": Method.choices if is_admin(user_of(request), video) else (),
    }
