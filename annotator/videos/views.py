"""The pages that list, add and edit videos and deployments."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from annotator.core.errors import InputError
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos.access import get_deployment, get_video
from annotator.videos.forms import DeploymentForm, VideoForm
from annotator.videos.ingest import queue_ingest
from annotator.videos.metadata import (
    delete_deployment,
    edit_video,
    save_deployment,
)
from annotator.videos.models import Deployment, VideoState
from annotator.videos.selectors import video_player_props, with_ingest_jobs


@require_GET
def video_detail(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id)
    [(_, job)] = with_ingest_jobs([video])
    context = {
        "project": video.project,
        "video": video,
        "job": job,
        # Until then the page is fetched every second, so it leaves its panels for the reload at the end.
        "settled": bool(video.playback) or not (job and job.active),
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
    return render(request, "form.html", {"project": video.project, "form": form, "title": "Edit the video"})


@require_POST
def video_prepare(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    if video.state != VideoState.READY:
        queue_ingest(video, signed_in_user(request))
    return redirect("videos:detail", video.pk)


@require_GET
def deployment_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    listed = Q(videos__deleted=False)
    deployments = project.deployments.annotate(
        count=Count("videos", filter=listed),
        first=Min("videos__recorded_at", filter=listed),
        last=Max("videos__recorded_at", filter=listed),
    ).order_by("name")
    context = {
        "project": project,
        "page": Paginator(deployments, 100).get_page(request.GET.get("page")),
        "can_edit": role_in_project(request.user, project_id) == Role.ADMIN,
    }
    return render(request, "videos/deployments.html", context)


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
            return redirect("videos:deployments", deployment.project_id)
        except InputError as error:
            form.add_error(None, str(error))
    lead = "One camera at one site for one period."
    return render(
        request, "form.html", {"project": deployment.project, "form": form, "title": title, "lead": lead}
    )
