from typing import Any

from django.http import HttpRequest

from annotator.assist.provenance import run_makers
from annotator.best.access import may_judge
from annotator.best.models import Release
from annotator.best.selectors import current_version
from annotator.common.pages import panel
from annotator.groundtruth.access import visible_ground_truths
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.access import signed_in_user
from annotator.videos.models import Video


@panel("video", "evaluation/video_panel.html", order=55)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    if not may_judge(signed_in_user(request), video) or not (
        (best := current_version(video)) and best.people
    ):
        return None
    rows = visible_ground_truths(signed_in_user(request), video)
    runs = [row for row in rows if row.kind == GroundTruthKind.DETECTED]
    detector = runs and run_makers(runs[-1])
    labelled = [(row, detector if row in runs else row.label) for row in rows]
    return {"video": video, "ground_truths": labelled}


@panel("release", "evaluation/release_panel.html", order=20)
def release_panel(request: HttpRequest, release: Release) -> dict[str, Any]:
    return {"release": release}
