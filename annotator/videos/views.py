"""A video's page, and the form for its details."""

from typing import Any

from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.projects.access import role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos.access import get_video
from annotator.videos.forms import VideoForm
from annotator.videos.ingest import queue_ingest, queue_scan
from annotator.videos.metadata import (
    edit_video,
)
from annotator.videos.models import SPLITS, Video, VideoState
from annotator.videos.selectors import video_dates, video_player_props, with_ingest_jobs

SPLIT_NAMES = dict(zip(SPLITS, ("training", "validation", "test"), strict=True))


def _describe_pictures(video: Video) -> dict[str, Any]:
    """The range of their sizes, and how many are in each part of a data set's split."""
    found = video.pictures.aggregate(
        Min("width"), Min("height"), **{split: Count("pk", filter=Q(split=split)) for split in SPLITS}
    )
    return {
        "vary": (found["width__min"], found["height__min"]) != (video.width, video.height),
        "splits": [(name, found[split]) for split, name in SPLIT_NAMES.items() if found[split]],
        "first": video.pictures.first(),
    }


@require_GET
def video_detail(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id)
    [(_, job)] = with_ingest_jobs([video])
    context = {
        "project": video.project,
        "video": video,
        "date": video_dates(video.deployment)[video.pk],
        "job": job,
        "pictures": _describe_pictures(video) if video.is_stills else None,
        # Until then the page is fetched every second, so it leaves its panels for the reload at the end.
        "settled": video.state == VideoState.READY or not (job and job.active),
        "props": {"video": video_player_props(video)},
        "can_edit": role_in_project(request.user, video.project_id) == Role.ADMIN,
    }
    return render(request, "videos/detail.html", context)


@require_http_methods(["GET", "POST"])
def video_edit(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    form = VideoForm(video, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            edit_video(video, **form.cleaned_data)
            return redirect("videos:detail", video.pk)
        except InputError as error:
            form.add_error(None, str(error))
    title = f"Edit the {video.footage_kind.label}"
    return render(request, "form.html", {"project": video.project, "form": form, "title": title})


@require_POST
def video_prepare(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    if video.state != VideoState.READY:
        queue_ingest(video, signed_in_user(request))
    else:
        queue_scan(video, signed_in_user(request))
    return redirect("videos:detail", video.pk)
