"""The pages that list and edit deployments, and the one that shows a deployment's cameras on its clock."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.core.survey.dates import FileDate
from annotator.core.survey.placing import gaps_before
from annotator.projects.access import get_project, role_in_project
from annotator.projects.models import Role
from annotator.videos import placement
from annotator.videos.access import get_camera, get_deployment
from annotator.videos.clock_chart import draw_clock
from annotator.videos.forms import CameraForm, DeploymentForm, PlacesForm
from annotator.videos.metadata import delete_deployment, save_deployment
from annotator.videos.models import Camera, Deployment, Video
from annotator.videos.selectors import cameras_in_use, in_name_order, periods_by_deployment, video_dates

ROWS_PER_PAGE = 100


class DeploymentRow(NamedTuple):
    deployment: Deployment
    video_count: int
    cameras: list[Camera]
    days: list[FileDate]  # the first, and the last if it is another
    conflict: bool


@require_GET
def deployment_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    page = Paginator(in_name_order(project.deployments.all()), ROWS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    shown = list(page)
    dates = video_dates(project, [each.pk for each in shown])
    own_dates, cameras = defaultdict(list), defaultdict(list)
    for video, home in project.videos.filter(deployment__in=shown).values_list("pk", "deployment"):
        own_dates[home].append(dates[video])
    for camera in cameras_in_use().filter(deployment__in=shown):
        cameras[camera.deployment_id].append(camera)
    rows = [
        DeploymentRow(
            each,
            len(own_dates[each.pk]),
            cameras[each.pk],
            _first_and_last_day(own_dates[each.pk] or [each.start]),
            any(date.conflict for date in own_dates[each.pk]),
        )
        for each in shown
    ]
    can_edit = role_in_project(request.user, project_id) == Role.ADMIN
    context = {"project": project, "page": page, "rows": rows, "can_edit": can_edit}
    return render(request, "videos/deployments.html", context)


def _first_and_last_day(dates: Sequence[FileDate]) -> list[FileDate]:
    by_day = {date.day: FileDate(date.when, has_time=False) for date in dates if date.when}
    return [by_day[day] for day in sorted({min(by_day), max(by_day)})] if by_day else []


class FileRow(NamedTuple):
    video: Video
    date: FileDate
    gap: float  # seconds since the file before it ended, and less than 0 if they overlap
    field: forms.BoundField

    @property
    def overlap(self) -> float:
        return -self.gap


class CameraSection(NamedTuple):
    camera: Camera
    form: PlacesForm
    rows: list[FileRow]


@require_http_methods(["GET", "POST"])
def deployment_detail(request: HttpRequest, deployment_id: int) -> HttpResponse:
    """A POST holds the corrected places of one camera's files."""
    is_post = request.method == "POST"
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN if is_post else Role.ANNOTATOR)
    cameras = list(cameras_in_use().filter(deployment=deployment).order_by("-counted", "name"))
    videos = list(deployment.videos.select_related("recording").order_by("offset", "name", "pk"))
    by_camera = {
        camera: [each for each in videos if each.recording.camera_id == camera.pk] for camera in cameras
    }
    page = Paginator(videos, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    dates, shown, sections = video_dates(deployment), set(page), []
    for camera, own in by_camera.items():
        is_sent = is_post and request.POST.get("camera") == str(camera.pk)
        form = PlacesForm(
            own if is_sent else [each for each in own if each in shown], request.POST if is_sent else None
        )
        if form.is_valid():
            placement.fix_offsets(camera, form.offsets())
            messages.success(request, f"The places of the files of {camera.name} are saved.")
            return redirect(request.get_full_path())
        gaps = gaps_before([(video.offset, video.span) for video in own])
        rows = [
            FileRow(video, dates[video.pk], gap, form[f"offset-{video.pk}"])
            for video, gap in zip(own, gaps, strict=True)
            if video in shown
        ]
        if rows or not own:
            sections.append(CameraSection(camera, form, rows))
    periods = periods_by_deployment(deployment)[deployment.pk]
    context = {
        "project": deployment.project,
        "deployment": deployment,
        "columns": list(deployment.columns.items()),
        "start": deployment.start if deployment.started_at or not videos else dates[videos[0].pk],
        "conflict": next((dates[each.pk] for each in videos if dates[each.pk].conflict), None),
        "chart": None if deployment.is_unsorted else draw_clock(by_camera, periods),
        "page": page,
        "sections": sections if videos else [],
        "can_edit": role_in_project(request.user, deployment.project_id) == Role.ADMIN,
    }
    return render(request, "videos/deployment.html", context, status=400 if is_post else 200)


@require_http_methods(["GET", "POST"])
def deployment_new(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    return _deployment_form_page(request, Deployment(project=project), "Add a deployment")


@require_http_methods(["GET", "POST"])
def deployment_edit(request: HttpRequest, deployment_id: int) -> HttpResponse:
    return _deployment_form_page(
        request, get_deployment(request.user, deployment_id, Role.ADMIN), "Edit the deployment"
    )


@require_POST
def deployment_delete(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    try:
        delete_deployment(deployment)
    except InputError as error:
        messages.error(request, str(error))
    return redirect("videos:deployments", deployment.project_id)


def _deployment_form_page(request: HttpRequest, deployment: Deployment, title: str) -> HttpResponse:
    form = DeploymentForm(request.POST if request.method == "POST" else None, instance=deployment)
    if form.is_valid():
        try:
            save_deployment(deployment)
            return redirect("videos:deployment", deployment.pk)
        except InputError as error:
            form.add_error(None, str(error))
    lead = "One rig of cameras at one place, with one clock."
    return render(
        request, "form.html", {"project": deployment.project, "form": form, "title": title, "lead": lead}
    )


@require_http_methods(["GET", "POST"])
def camera_rename(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = get_camera(request.user, camera_id, Role.ADMIN)
    form = CameraForm(request.POST if request.method == "POST" else None, initial={"name": camera.name})
    if form.is_valid():
        try:
            placement.rename_camera(camera, form.cleaned_data["name"])
            return redirect("videos:deployment", camera.deployment_id)
        except InputError as error:
            form.add_error("name", str(error))
    context = {"project": camera.deployment.project, "form": form, "title": "Rename the camera"}
    return render(request, "form.html", context)


@require_POST
def camera_count(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = get_camera(request.user, camera_id, Role.ADMIN)
    placement.set_counted_camera(camera)
    messages.success(request, f"Samples are now counted from {camera.name}.")
    return redirect("videos:deployment", camera.deployment_id)


@require_POST
def camera_place_afresh(request: HttpRequest, camera_id: int) -> HttpResponse:
    camera = get_camera(request.user, camera_id, Role.ADMIN)
    placement.place_afresh(camera)
    messages.success(request, f"The files of {camera.name} are placed by their times and names.")
    return redirect("videos:deployment", camera.deployment_id)
