from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.best.access import REVIEW_ROLE, get_video_to_judge
from annotator.clicks import heatmap, services
from annotator.clicks.models import ClusteringMethod
from annotator.core.errors import InputError
from annotator.projects.access import signed_in_user
from annotator.projects.models import Role
from annotator.videos.access import get_video
from annotator.videos.models import VideoState


@require_GET
def heatmap_page(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_judge(request.user, video_id)
    if video.state != VideoState.READY:
        raise InputError("The heatmap is shown over the video, which is not ready to play.")
    if not video.frames_are_linked:
        raise InputError("An image set is never played, so it has no heatmap.")
    return render(request, "clicks/heatmap.html", {"video": video, "props": heatmap.heatmap_props(video)})


@require_POST
def consolidate(request: HttpRequest, video_id: int) -> HttpResponse:
    services.queue_play_consolidation(get_video(request.user, video_id, REVIEW_ROLE), signed_in_user(request))
    return redirect("videos:detail", video_id)


@require_POST
def choose_method(request: HttpRequest, video_id: int) -> HttpResponse:
    """Choose the clustering method for the video's whole project."""
    video, method = get_video(request.user, video_id, Role.ADMIN), request.POST.get("method", "")
    if method not in ClusteringMethod.values:
        raise InputError(f"Choose one of these methods: {', '.join(ClusteringMethod.values)}.")
    services.set_clustering_method(video.project, method)
    messages.success(request, f"This project's plays are consolidated by: {ClusteringMethod(method).label}.")
    return redirect("videos:detail", video_id)
