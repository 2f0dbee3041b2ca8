"""What the editor is told about a ground truth. frontend/src/screens/editor/state.ts has the types."""

from typing import Any

from django.shortcuts import resolve_url
from django.urls import reverse

from annotator.groundtruth import access, selectors
from annotator.groundtruth.chapters import work_by_chapter
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import require_role
from annotator.projects.attributes import attribute_props
from annotator.projects.models import Role, User
from annotator.projects.taxa import taxon_props
from annotator.videos.models import Video
from annotator.videos.selectors import video_player_props
from annotator.videos.windows import PERIOD_SETTER, video_periods


def _task_props(ground_truth: GroundTruth) -> dict[str, Any] | None:
    if not ground_truth.stretch:
        return None
    return {
        "start": ground_truth.task_start,
        "stop": ground_truth.task_stop,
        "blind": ground_truth.blind,
        "nextUrl": reverse("work:next", args=[ground_truth.video.project_id]),
        "skipUrl": reverse("work:skip", args=[ground_truth.pk]),
    }


def _chapter_props(video: Video, work: GroundTruth | None) -> dict[str, Any]:
    return {
        "video": video_player_props(video),
        "seconds": video.clock.duration,
        "periods": video_periods(video),
        "groundTruth": work.pk if work else None,
        "ceded": selectors.ceded_frames(work).as_lists() if work else [],
    }


def editor_props(user: User, ground_truth: GroundTruth) -> dict[str, Any]:
    video = ground_truth.video
    task = _task_props(ground_truth) if access.may_edit(user, ground_truth) else None
    # A task is an independent opinion, so nobody else's work is laid over it.
    others = [] if task else list(access.visible_ground_truths(user, video).exclude(pk=ground_truth.pk))
    back = ("work:tasks", video.project_id) if task else ("videos:detail", video.pk)
    return {
        "groundTruth": ground_truth.pk,
        "url": reverse("groundtruth:edit", args=[ground_truth.pk]),
        "label": ground_truth.label,
        "readOnly": not access.may_edit(user, ground_truth),
        "video": video_player_props(video),
        "title": video.full_name,
        "taxa": taxon_props(video.project),
        "attributes": attribute_props(video.project_id),
        "others": [{"id": other.pk, "label": other.label} for other in others],
        "task": task,
        "chapters": [_chapter_props(*each) for each in work_by_chapter(user, ground_truth)],
        "periods": video_periods(video),
        "setsPeriods": require_role(user, video.project_id, Role.ANNOTATOR) >= PERIOD_SETTER,
        "backUrl": resolve_url(*back),
        "signInUrl": reverse("accounts:sign-in"),
        "userId": user.pk,
    }
