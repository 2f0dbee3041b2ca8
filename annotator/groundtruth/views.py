from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render, resolve_url
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.groundtruth import access, selectors, services
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import require_role, signed_in_user
from annotator.projects.attributes import attribute_props
from annotator.projects.models import Role
from annotator.projects.taxa import taxon_props
from annotator.videos.access import get_video
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import video_player_props
from annotator.videos.windows import PERIOD_SETTER, video_periods


def _video_url(video: Video) -> str:
    return resolve_url("videos:detail", video.pk)


def _require_footage(video: Video) -> None:
    if video.state != VideoState.READY:
        raise InputError(f"{video.name} cannot be played yet, so it cannot be opened in the editor.")


@require_POST
def start_annotating(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id)
    _require_footage(video)
    return redirect("groundtruth:edit", services.start_ground_truth(signed_in_user(request), video).pk)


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


@require_GET
def editor_page(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    user = signed_in_user(request)
    ground_truth = access.get_ground_truth(user, ground_truth_id)
    video = ground_truth.video
    _require_footage(video)
    task = _task_props(ground_truth) if access.may_edit(user, ground_truth) else None
    # A task is an independent opinion, so nobody else's work is laid over it.
    others = [] if task else list(access.visible_ground_truths(user, video).exclude(pk=ground_truth.pk))
    props = {
        "groundTruth": ground_truth.pk,
        "label": ground_truth.label,
        "readOnly": not access.may_edit(user, ground_truth),
        "video": video_player_props(video),
        "title": video.full_name,
        "taxa": taxon_props(video.project),
        "attributes": attribute_props(video.project_id),
        "others": [{"id": other.pk, "label": other.label} for other in others],
        "task": task,
        "ceded": selectors.ceded_frames(ground_truth).as_lists(),
        "periods": video_periods(video),
        "setsPeriods": require_role(user, video.project_id, Role.ANNOTATOR) >= PERIOD_SETTER,
        "backUrl": reverse("work:tasks", args=[video.project_id]) if task else _video_url(video),
        "signInUrl": reverse("accounts:sign-in"),
        "userId": user.pk,
    }
    return render(request, "groundtruth/edit.html", {"title": video.name, "props": props})


@require_POST
def ground_truth_share(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    ground_truth = access.get_managed_ground_truth(signed_in_user(request), ground_truth_id)
    services.share_ground_truth(ground_truth, request.POST.get("shared") == "yes")
    seen_by = "Other annotators can now" if ground_truth.shared else "Other annotators can no longer"
    messages.success(request, f"{seen_by} see this ground truth.")
    return redirect(_video_url(ground_truth.video))


@require_POST
def ground_truth_fork(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    source = access.get_ground_truth(signed_in_user(request), ground_truth_id)
    _require_footage(source.video)
    return redirect("groundtruth:edit", services.fork_ground_truth(source, signed_in_user(request)).pk)


@require_POST
def ground_truth_delete(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    ground_truth = access.get_managed_ground_truth(signed_in_user(request), ground_truth_id)
    services.delete_ground_truth(ground_truth)
    messages.success(request, f"Deleted the ground truth by {ground_truth.label}.")
    return redirect(_video_url(ground_truth.video))
