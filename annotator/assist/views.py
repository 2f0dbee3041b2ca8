from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotator.assist import services
from annotator.assist.access import PROJECT_ROLE, get_video_to_detect
from annotator.core.errors import InputError
from annotator.projects.access import get_project, signed_in_user
from annotator.videos.forms import parse_frame


@require_POST
def preannotate(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video_to_detect(signed_in_user(request), video_id)
    try:
        first = parse_frame(request.POST.get("first", ""), video, 0)
        last = parse_frame(request.POST.get("last", ""), video, video.frame_count - 1)
        services.queue_preannotation(video, signed_in_user(request), first, last + 1)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("videos:detail", video.pk)


@require_POST
def preannotate_all(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, PROJECT_ROLE)
    services.queue_all_videos(project, signed_in_user(request), again="again" in request.POST)
    return redirect("videos:list", project_id)


@require_POST
def cancel_all(request: HttpRequest, project_id: int) -> HttpResponse:
    services.cancel_preannotation(get_project(request.user, project_id, PROJECT_ROLE))
    return redirect("videos:list", project_id)


@require_POST
def set_automatic(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, PROJECT_ROLE)
    services.set_auto_preannotation(project, request.POST.get("automatic") == "yes")
    return redirect("videos:list", project_id)
