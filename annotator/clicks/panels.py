from typing import Any

from django.http import HttpRequest

from annotator.best.access import may_judge
from annotator.clicks import heatmap, selectors, services
from annotator.clicks.models import ClusteringMethod
from annotator.common.pages import panel
from annotator.groundtruth.access import is_admin
from annotator.projects.access import signed_in_user
from annotator.videos.models import Video


@panel("video", "clicks/panel.html", order=35)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(signed_in_user(request), video) or not (totals := heatmap.play_totals(video))["plays"]:
        return None
    last = selectors.last_consolidation(video)
    return {
        **totals,
        "video": video,
        "last": last,
        "fish": last.ground_truth.tracks.count() if last and last.ground_truth else 0,
        "job": services.last_consolidation_job(video),
        "method": selectors.clustering_method(video.project),
        "methods": ClusteringMethod.choices if is_admin(signed_in_user(request), video) else (),
    }
