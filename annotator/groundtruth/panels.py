from typing import Any

from django.http import HttpRequest

from annotator.core.coverage import Coverage
from annotator.groundtruth import access, selectors
from annotator.groundtruth.models import Kind
from annotator.projects.access import role_of, user_of
from annotator.projects.models import Role
from annotator.projects.slots import panel
from annotator.videos.models import Video, VideoState


@panel("video", "groundtruth/panel.html", order=10)
def video_panel(request: HttpRequest, video: Video) -> dict[str, Any] | None:
    user = user_of(request)
    admin, role = access.is_admin(user, video), role_of(user, video.project_id) or Role.PLAYER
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
        for each in selectors.with_counts(access.ground_truths_of(user, video).exclude(kind=Kind.DETECTED))
    ]
    return {
        "video": video,
        "rows": sorted(rows, key=lambda row: not row["own"]),
        "playable": video.state == VideoState.READY,
        "started": video.ground_truths.filter(author=user, kind=Kind.DRAWN, task_start=None).exists(),
        "blind": role < Role.EXPERT,
    }
