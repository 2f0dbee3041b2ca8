import re

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotator.assist import queueing
from annotator.assist.access import PROJECT_ROLE, get_footage_video
from annotator.core.errors import InputError
from annotator.projects.access import get_project, user_of
from annotator.videos.models import Video


def _frame(text: str, video: Video, blank: int) -> int:
    """A frame's number, or a time as m:ss or h:mm:ss."""
    text = text.strip()
    if not text:
        return blank
    if re.fullmatch(r"\d{1,9}", digits := text.replace(",", "")):
        return int(digits)
    if time := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]\d(?:\.\d{1,6})?)", text):
        hours, minutes, rest = map(float, time.groups("0"))
        seconds = 3600 * hours + 60 * minutes + rest
        frame = round(seconds * video.frame_rate)
        # Pages show a video's length to the nearest second, and that time must mean its end.
        return min(frame, video.frame_count - 1) if seconds < video.seconds + 1 else frame
    raise InputError(f"“{text[:30]}” is neither a frame, such as 250, nor a time, such as 1:30.")


@require_POST
def preannotate(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_footage_video(request.user, video_id)
    try:
        first = _frame(request.POST.get("first", ""), video, 0)
        last = _frame(request.POST.get("last", ""), video, video.frame_count - 1)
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
