from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotator.assist import queueing
from annotator.assist.access import PROJECT_ROLE, get_video_to_detect
from annotator.core.errors import InputError
from annotator.projects.access import get_project, user_of
from annotator.videos.positions import frame_of


@require_POST
def preannotate(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_detect(user_of(request), video_id)
    try:
        first = frame_of(request.POST.get("first", ""), video, 0)
        last = frame_of(request.POST.get("last", ""), video, video.frame_count - 1)
        queueing.queue(video, user_of(request), first, last + 1)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("videos:detail", video.pk)


@require_POST
def preannotate_all(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, PROJECT_ROLE)
    queueing.queue_all(project, user_of(request), again="again" in request.POST)
    return redirect("videos:list", project_id)


@require_POST
def cancel_all(request: HttpRequest, project_id: int) -> HttpResponse:
    queueing.cancel_all(get_project(request.user, project_id, PROJECT_ROLE))
    return redirect("videos:list", project_id)


@require_POST
def automatic(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, PROJECT_ROLE)
    queueing.set_automatic(project, request.POST.get("automatic") == "yes")
    return redirect("videos:list", project_id)
