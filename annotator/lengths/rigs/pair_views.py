"""A deployment's stereo page, which says what it still needs before fish can be measured, and its sync."""

from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.core.stereo.sync import FrameOf, Moment
from annotator.jobs.services import latest_job
from annotator.lengths.models import SyncPoint
from annotator.lengths.rigs import services
from annotator.lengths.rigs.forms import PairForm, SyncPointForm
from annotator.lengths.rigs.selectors import (
    StereoFootage,
    StereoFrames,
    cameras_of,
    likely_pair,
    moment_of,
    stereo_footage,
    stereo_pair,
    sync_points,
)
from annotator.projects.access import require_role, role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos.access import get_deployment
from annotator.videos.models import Video, VideoState
from annotator.videos.selectors import video_player_props

SYNC_ROLE = Role.EXPERT


class PointRow(NamedTuple):
    point: SyncPoint
    frames: StereoFrames


@require_form
def stereo_page(request: HttpRequest, deployment_id: int) -> HttpResponse:
    """A POST says which camera is which, and gives them a calibration."""
    is_post = request.method == "POST"
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN if is_post else Role.ANNOTATOR)
    cameras, role = cameras_of(deployment), role_in_project(request.user, deployment.project_id) or 0
    context = {"project": deployment.project, "deployment": deployment, "can_edit": role >= Role.ADMIN}
    if (pair := stereo_pair(deployment.pk) or likely_pair(deployment, cameras)) is None:
        return render(request, "rigs/stereo.html", context)
    form = PairForm(pair, cameras, request.POST if is_post else None)
    if form.is_valid():
        try:
            services.queue_check(services.set_pair(deployment, **form.cleaned_data), signed_in_user(request))
            return redirect("lengths:stereo", deployment.pk)
        except InputError as error:
            form.add_error(None, str(error))
    footage, key = stereo_footage(pair), services.job_key(deployment.pk)
    lefts = footage.videos_of(pair.left_id)
    synced = [video for video in lefts if footage.sync.is_synced(video.pk)]
    context |= {
        "pair": pair,
        "form": form,
        "can_sync": role >= SYNC_ROLE,
        "check": latest_job(services.CHECK_JOB, key) if pair.calibration else None,
        "listening": latest_job(services.SOUND_JOB, key),
        "synced": synced,
        "unsynced": [video for video in lefts if video not in synced],
        "points": _point_rows(footage),
        "has_video": not all(video.is_stills for video in lefts),
    }
    return render(request, "rigs/stereo.html", context, status=400 if form.errors else 200)


def _point_rows(footage: StereoFootage) -> list[PointRow]:
    in_use = set(footage.sync.points)
    rows = [
        PointRow(point, footage.frames_of(moment))
        for point in sync_points(footage.pair.deployment_id)
        for moment in in_use.intersection([moment_of(point), moment_of(point).reversed()])
    ]
    return sorted(rows, key=lambda row: (row.frames.left.offset, row.frames.left_frame))


@require_POST
def sync_by_sound(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, SYNC_ROLE)
    try:
        pair = services.get_or_create_pair(deployment)
        services.queue_for_pair(services.SOUND_JOB, pair, "Sync by sound", signed_in_user(request))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("lengths:stereo", deployment.pk)


@require_form
def sync_by_eye(request: HttpRequest, deployment_id: int) -> HttpResponse:
    """The screen on which a frame is picked in each camera. `?video=` and `?frame=` say where it opens."""
    deployment = get_deployment(request.user, deployment_id, SYNC_ROLE)
    back = reverse("lengths:stereo", args=[deployment.pk])
    try:
        if request.method == "POST":
            if not (form := SyncPointForm(request.POST)).is_valid():
                raise InputError("Pick a frame in each camera.")
            left, left_frame, right, right_frame = form.cleaned_data.values()
            moment = Moment(FrameOf(left, left_frame), FrameOf(right, right_frame))
            services.pick_sync_point(services.get_or_create_pair(deployment), moment)
            return redirect(back)
        pair = stereo_pair(deployment.pk) or likely_pair(deployment, cameras_of(deployment))
        if pair is None:
            return redirect(back)
        props = {"name": deployment.name, "backUrl": back, "sides": _sides(request, stereo_footage(pair))}
    except InputError as error:
        messages.error(request, str(error))
        return redirect(back)
    return render(request, "rigs/sync.html", {"deployment": deployment, "props": props})


def _sides(request: HttpRequest, footage: StereoFootage) -> list[dict[str, object]]:
    cameras = footage.pair.left, footage.pair.right
    lefts, rights = ([v for v in footage.videos_of(each.pk) if _can_play(v)] for each in cameras)
    if not (lefts and rights):
        raise InputError(f"{cameras[bool(lefts)].name} has no footage that can be played yet.")
    left = next((video for video in lefts if str(video.pk) == request.GET.get("video")), lefts[0])
    asked = request.GET.get("frame", "")
    frame = min(int(asked), left.frame_count - 1) if asked.isdecimal() and len(asked) < 10 else 0
    found = footage.frames_with(left, frame)
    partner = (found.right, found.right_frame) if found and found.right in rights else (rights[0], 0)
    return [
        {
            "camera": camera.name,
            "videos": list(map(video_player_props, videos)),
            "video": video.pk,
            "frame": at,
        }
        for camera, videos, (video, at) in zip(
            cameras, (lefts, rights), ((left, frame), partner), strict=True
        )
    ]


def _can_play(video: Video) -> bool:
    return video.state == VideoState.READY


@require_POST
def sync_point_delete(request: HttpRequest, point_id: int) -> HttpResponse:
    point = get_object_or_404(SyncPoint.objects.select_related("video"), pk=point_id)
    require_role(request.user, point.video.project_id, SYNC_ROLE)
    services.delete_sync_point(point)
    return redirect("lengths:stereo", point.video.deployment_id)
