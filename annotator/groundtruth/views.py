from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render, resolve_url
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.groundtruth import access, services
from annotator.groundtruth.editor_props import editor_props
from annotator.projects.access import signed_in_user
from annotator.videos.access import get_video
from annotator.videos.models import Video, VideoState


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


@require_GET
@never_cache  # Back must not bring an old species list or old periods
def editor_page(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    user = signed_in_user(request)
    ground_truth = access.get_ground_truth(user, ground_truth_id)
    _require_footage(ground_truth.video)
    props = editor_props(user, ground_truth)
    return render(request, "groundtruth/edit.html", {"title": ground_truth.video.name, "props": props})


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
