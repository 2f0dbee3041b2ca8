from typing import Any

from django.http import HttpRequest

from annotator.common.pages import panel
from annotator.core.annotation import Coverage
from annotator.groundtruth import access, selectors
from annotator.groundtruth.models import GroundTruthKind
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos.models import Video, VideoState


@panel("video", "groundtruth/panel.html", order=10)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    user = signed_in_user(request)
    admin, role = access.is_admin(user, video), role_in_project(user, video.project_id) or Role.PLAYER
    if role < Role.ANNOTATOR:
        return None
    rows: list[dict[str, Any]] = [
        {
            "ground_truth": each,
            "own": access.may_edit(user, each),
            "managed": admin or access.may_edit(user, each),
            "stretches": [(start, stop - start) for start, stop in each.coverage],
            "covered": len(Coverage.of(each.coverage)) / video.frame_count if video.frame_count else None,
        }
        for each in selectors.with_track_counts(
            access.visible_ground_truths(user, video).exclude(kind=GroundTruthKind.DETECTED)
        )
    ]
    return {
        "video": video,
        "rows": sorted(rows, key=lambda row: not row["own"]),
        "playable": video.state == VideoState.READY,
        "started": video.ground_truths.filter(
            author=user, kind=GroundTruthKind.DRAWN, task_start=None
        ).exists(),
        "blind": role < Role.EXPERT,
    }
