from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET, require_POST

from annotator.best import screen, selectors, services
from annotator.best.access import ROLE, get_video_to_judge
from annotator.best.review.selectors import disputes
from annotator.projects.access import get_project, user_of
from annotator.videos.access import get_video
from annotator.videos.models import VideoState


@require_GET
def video_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    videos = selectors.videos_with_work(project).select_related("deployment")
    page = Paginator(videos, 50).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "page": page,
        "statuses": selectors.statuses(list(page)),
        "job": services.last_job(project),
        "disputes": disputes(project, settled=False).count(),
        "busy": services.busy_videos(project),
    }
    return render(request, "best/list.html", context)


@require_GET
def play(request: HttpRequest, video_id: int) -> HttpResponse:
    """The current version, or a kept one named by `?version=N`."""
    video = get_video_to_judge(request.user, video_id)
    (status,) = selectors.statuses([video])
    versions = {str(best.version): best for best in video.best_ground_truths.all()}
    best = versions.get(request.GET.get("version", ""), status.best)
    if best and best.people and video.state == VideoState.READY:
        props = screen.props(best, status, list(versions.values()))
        return render(request, "best/play.html", {"video": video, "props": props})
    context = {"project": video.project, "video": video, "status": status, "job": services.last_job(video)}
    return render(request, "best/unplayable.html", context)


@require_POST
def consolidate_video(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, ROLE)
    services.queue(video, user_of(request))
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_ours else reverse("best:list", args=[video.project_id]))


@require_POST
def consolidate_project(request: HttpRequest, project_id: int) -> HttpResponse:
    services.queue(get_project(request.user, project_id, ROLE), user_of(request))
    return redirect("best:list", project_id)
