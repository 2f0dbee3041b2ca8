"""The pages that list, import, make and correct a project's calibrations."""

from collections import Counter
from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.common.downloads import attachment_headers
from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.core.formats.calibrations import write_npz
from annotator.jobs.models import Job
from annotator.jobs.services import enqueue_job
from annotator.lengths.models import Calibration, StereoPair
from annotator.lengths.rigs import services
from annotator.lengths.rigs.forms import (
    CalibrationForm,
    CorrectionForm,
    FilmedBoardForm,
    GivingForm,
    UploadedBoardForm,
)
from annotator.lengths.rigs.selectors import cameras_of, likely_pair, stereo_footage, stereo_pair
from annotator.projects.access import get_project, require_role, role_in_project, signed_in_user
from annotator.projects.models import Project, Role
from annotator.videos.access import get_deployment
from annotator.videos.models import Deployment
from annotator.videos.selectors import cameras_in_use, in_name_order

LOW_COVERAGE = 0.4


def _get_calibration(request: HttpRequest, calibration_id: int, role: Role) -> Calibration:
    calibration = get_object_or_404(Calibration.objects.select_related("project"), pk=calibration_id)
    require_role(request.user, calibration.project_id, role)
    return calibration


def _sent(request: HttpRequest) -> tuple[Any, ...]:
    return (request.POST, request.FILES) if request.method == "POST" else ()


def _is_admin(request: HttpRequest, project: Project) -> bool:
    return role_in_project(request.user, project.pk) == Role.ADMIN


@require_GET
def calibration_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    cameras = cameras_in_use().filter(deployment__project=project, deployment__deleted=False)
    in_use = Q(pairs__left__in=cameras, pairs__right__in=cameras)
    calibrations = project.calibrations.annotate(uses=Count("pairs", in_use))
    context = {"project": project, "calibrations": calibrations, "can_edit": _is_admin(request, project)}
    return render(request, "rigs/calibrations.html", context)


@require_form
def import_for_project(request: HttpRequest, project_id: int) -> HttpResponse:
    return _import_page(request, get_project(request.user, project_id, Role.ADMIN))


@require_form
def import_for_deployment(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    return _import_page(request, deployment.project, deployment)


def _import_page(
    request: HttpRequest, project: Project, deployment: Deployment | None = None
) -> HttpResponse:
    form, user = CalibrationForm(*_sent(request)), signed_in_user(request)
    if form.is_valid():
        try:
            form.fill(new := Calibration(project=project, created_by=user))
            with transaction.atomic():
                calibration = services.add_calibration(new)
                services.give_calibration(calibration, [deployment] if deployment else [], user)
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if calibration is not new:
                messages.info(request, f"This project already had that calibration, as {calibration.name}.")
            if deployment:
                return redirect("lengths:stereo", deployment.pk)
            return redirect("lengths:calibration", calibration.pk)
    context = {"project": project, "deployment": deployment, "form": form}
    return render(request, "rigs/import.html", context, status=400 if form.errors else 200)


@require_form
def calibration_detail(request: HttpRequest, calibration_id: int) -> HttpResponse:
    """A POST corrects it."""
    role = Role.ADMIN if request.method == "POST" else Role.ANNOTATOR
    calibration = _get_calibration(request, calibration_id, role)
    form = CorrectionForm(*_sent(request), initial={"name": calibration.name})
    if form.is_valid():
        try:
            form.fill(calibration)
            services.save_calibration(calibration, signed_in_user(request))
            messages.success(request, "The calibration is saved.")
            return redirect("lengths:calibration", calibration.pk)
        except InputError as error:
            form.add_error(None, str(error))
            calibration.refresh_from_db()
    project, report = calibration.project, calibration.report
    pairs = StereoPair.objects.filter(deployment__project=project, calibration__isnull=False)
    given = {pair.deployment_id: pair.calibration for pair in pairs.select_related("calibration")}
    rows = [(deployment, given.get(deployment.pk)) for deployment in _stereo_deployments(project)]
    context = {
        "project": project,
        "calibration": calibration,
        "rig": calibration.rig,
        "report": report,
        "outlines": [
            (side, [" ".join(map(str, outline)) for outline in own])
            for side, own in zip(("Left", "Right"), report.get("outlines", ()), strict=False)
        ],
        "length_error": 100 * report.get("length_error", 0),
        "covers_little": report.get("coverage", 1) < LOW_COVERAGE,
        "using": [deployment for deployment, has in rows if has == calibration],
        "others": [(deployment, has) for deployment, has in rows if has != calibration],
        "form": form,
        "can_edit": _is_admin(request, project),
    }
    return render(request, "rigs/calibration.html", context, status=400 if form.errors else 200)


def _stereo_deployments(project: Project) -> list[Deployment]:
    counts = Counter(camera.deployment_id for camera in cameras_in_use().filter(deployment__project=project))
    return in_name_order(each for each in project.deployments.all() if counts[each.pk] > 1)


@require_POST
def calibration_give(request: HttpRequest, calibration_id: int) -> HttpResponse:
    calibration = _get_calibration(request, calibration_id, Role.ADMIN)
    form = GivingForm(calibration.project, request.POST)
    try:
        if not form.is_valid():
            raise InputError("Tick the deployments that used this rig.")
        services.give_calibration(calibration, form.cleaned_data["deployments"], signed_in_user(request))
        messages.success(request, "The deployments have this calibration. Each is being checked against it.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("lengths:calibration", calibration.pk)


@require_POST
def calibration_delete(request: HttpRequest, calibration_id: int) -> HttpResponse:
    calibration = _get_calibration(request, calibration_id, Role.ADMIN)
    try:
        services.delete_calibration(calibration)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("lengths:calibration", calibration_id)
    return redirect("lengths:calibrations", calibration.project_id)


@require_GET
def calibration_download(request: HttpRequest, calibration_id: int) -> HttpResponse:
    """Only one that was made here has no file of its own."""
    calibration = _get_calibration(request, calibration_id, Role.ANNOTATOR)
    if not calibration.report:
        raise Http404
    headers = attachment_headers(f"{calibration.name}.npz")
    return HttpResponse(write_npz(calibration.rig), "application/octet-stream", headers=headers)


@require_form
def chessboard_in_pictures(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    form = UploadedBoardForm(*_sent(request))
    if form.is_valid():
        try:
            pairs, folder = form.pairs(), f"{services.uploads_folder(project.pk)}/{uuid4().hex}"
            pictures = [
                [
                    (file.name, default_storage.save(f"{folder}/{number}-{side}", file))
                    for side, file in enumerate(pair)
                ]
                for number, pair in enumerate(pairs)
            ]
            asked = {"pictures": pictures, "folder": folder, "source": f"{len(pairs)} pairs of pictures"}
            return _start_calibrating(request, project, form, asked)
        except InputError as error:
            form.add_error(None, str(error))
    context = {"project": project, "form": form}
    return render(request, "rigs/chessboard.html", context, status=400 if form.errors else 200)


@require_form
def chessboard_in_footage(request: HttpRequest, deployment_id: int) -> HttpResponse:
    deployment = get_deployment(request.user, deployment_id, Role.ADMIN)
    pair = stereo_pair(deployment.pk) or likely_pair(deployment, cameras_of(deployment))
    if pair is None:
        return redirect("lengths:stereo", deployment.pk)
    footage = stereo_footage(pair)
    videos = [video for video in footage.videos_of(pair.left_id) if footage.sync.is_synced(video.pk)]
    form = FilmedBoardForm(videos, *_sent(request), initial={"name": deployment.name})
    if form.is_valid():
        try:
            services.get_or_create_pair(deployment)
            asked = {"deployment": deployment.pk, "frames": list(form.frames()), "source": deployment.name}
            return _start_calibrating(request, deployment.project, form, asked)
        except InputError as error:
            form.add_error(None, str(error))
    context = {"project": deployment.project, "deployment": deployment, "form": form, "unsynced": not videos}
    return render(request, "rigs/chessboard.html", context, status=400 if form.errors else 200)


def _start_calibrating(
    request: HttpRequest, project: Project, form: Any, asked: dict[str, Any]
) -> HttpResponse:
    name, user = form.cleaned_data["name"], signed_in_user(request)
    asked = asked | {"name": name, "board": list(form.board)}
    title = f"Calibrate from a chessboard: {name}"
    job = enqueue_job(
        services.BOARD_JOB,
        project,
        title=title,
        input=asked,
        user=user,
        key=f"project-{project.pk}",
        priority=1,
    )
    return redirect("lengths:calibrating", job.pk)


@require_GET
def calibrating(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job.objects.select_related("project"), pk=job_id, kind=services.BOARD_JOB)
    require_role(request.user, job.project.pk, Role.ADMIN)
    return render(request, "rigs/calibrating.html", {"project": job.project, "job": job})
