from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.jobs.models import Job, JobState
from annotator.projects.access import get_project, role_of, user_of
from annotator.projects.models import Role
from annotator.videos.access import get_video
from annotator.videos.folders import ADD_FOLDER
from annotator.videos.forms import VideoForm
from annotator.videos.ingesting import queue_ingest
from annotator.videos.metadata import edit_video
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import ingest_jobs, player_props, search_videos

PAGE_SIZE = 24


def _with_jobs(videos: list[Video]) -> list[tuple[Video, Job | None]]:
    """Pair each video with its latest ingest job, or with None if it is not waiting for one to succeed."""
    waiting = [video for video in videos if video.state in (VideoState.PENDING, VideoState.FAILED)]
    latest = {job.input["video"]: job for job in ingest_jobs(waiting).order_by("pk")}
    return [(video, latest.get(video.pk)) for video in videos]


@require_GET
def video_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    query, state = request.GET.get("q", ""), request.GET.get("state", "")
    videos = search_videos(project, query)
    if state in VideoState.values:
        videos = videos.filter(state=state)
    deployments = list(project.deployments.all())
    chosen = next((each for each in deployments if str(each.pk) == request.GET.get("deployment")), None)
    if chosen:
        videos = videos.filter(deployment=chosen)
    page = Paginator(videos, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = _with_jobs(list(page))
    can_edit = role_of(request.user, project_id) == Role.ADMIN
    folder_job = project.jobs.filter(kind=ADD_FOLDER).first() if can_edit else None
    if folder_job and folder_job.state in (JobState.DONE, JobState.CANCELLED):
        folder_job = None
    context = {
        "project": project,
        "page": page,
        "rows": rows,
        "query": query,
        "state": state,
        "states": VideoState.choices,
        "deployments": deployments,
        "chosen": chosen,
        "filtered": bool(query or state or chosen),
        "folder_job": folder_job,
        "live": any(job and job.active for job in [folder_job, *(job for _, job in rows)]),
        "can_edit": can_edit,
    }
    return render(request, "videos/list.html", context)


@require_GET
def detail(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id)
    [(_, job)] = _with_jobs([video])
    context = {
        "project": video.project,
        "video": video,
        "job": job,
        # Until then the page is fetched every second, so it leaves its panels for the reload at the end.
        "settled": bool(video.playback) or not (job and job.active),
        "props": {"video": player_props(video)},
        "can_edit": role_of(request.user, video.project_id) == Role.ADMIN,
    }
    return render(request, "videos/detail.html", context)


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    form = VideoForm(video, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            edit_video(video, **form.cleaned_data)
            return redirect("videos:detail", video.pk)
        except InputError as error:
            form.add_error(None, str(error))
    return render(request, "form.html", {"project": video.project, "form": form, "title": "Edit the video"})


@require_POST
def prepare(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    if video.state != VideoState.READY:
        queue_ingest(video, user_of(request))
    return redirect("videos:detail", video.pk)
