"""The pages that add videos: from the browser, and from a folder on the server."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods
from rest_framework import serializers

from annotator.core.campaign import FilePlace
from annotator.core.errors import InputError
from annotator.core.picture_folders import KNOWN_SUFFIXES
from annotator.core.video.estimate import estimate_preparation
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Project, Role
from annotator.videos import files, folders, uploads
from annotator.videos.adding_pictures import PictureSource, place_of, uploads_being_added
from annotator.videos.models import UNSORTED
from annotator.videos.selectors import cameras_in_use, in_name_order
from annotator.videos.upload_api import FilePlaceSerializer, UploadSerializer


def _deployment_choices(project: Project) -> list[dict[str, Any]]:
    """The deployments that files can be added to, each with its cameras' names, the counted one first."""
    listed = in_name_order(project.deployments.exclude(name=UNSORTED).only("name", "project"))
    choices: dict[int, dict[str, Any]] = {each.pk: {"name": each.name, "cameras": []} for each in listed}
    cameras = cameras_in_use().filter(deployment__project=project).order_by("-counted", "name")
    for deployment, name in cameras.values_list("deployment", "name"):
        if deployment in choices:
            choices[deployment]["cameras"].append(name)
    return list(choices.values())


def _stills_to_extend(project: Project, video_id: str) -> dict[str, Any] | None:
    video = project.videos.filter(pk=video_id[:18]).first() if video_id.isdecimal() else None
    return asdict(place_of(video)) if video and video.is_stills else None


@require_GET
def add_videos(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    waiting = uploads.unfinished_uploads(project, signed_in_user(request))
    props = {
        "projectId": project.pk,
        "maxBytes": settings.MAX_UPLOAD_BYTES,
        "suffixes": sorted(KNOWN_SUFFIXES),
        "deployments": _deployment_choices(project),
        "unfinished": UploadSerializer(waiting.exclude(pk__in=uploads_being_added(project)), many=True).data,
        "picturesUrl": reverse("videos:add-pictures", args=[project.pk]),
        "extending": _stills_to_extend(project, request.GET.get("to", "")),
        "videosUrl": reverse("videos:list", args=[project.pk]),
    }
    context = {"project": project, "props": props, "roots": settings.VIDEO_ROOTS}
    return render(request, "videos/add.html", context)


@require_http_methods(["GET", "POST"])
def add_from_folder(request: HttpRequest, project_id: int) -> HttpResponse:
    """Browse a folder on GET. The first POST proposes where its videos belong, and the second adds them.

    Its pictures have a page of their own, which comes next.
    """
    project = get_project(request.user, project_id, Role.ADMIN)
    here = folders.resolve_video_folder(request.GET.get("path", ""))
    pictures_url = f"{reverse('videos:add-pictures', args=[project.pk])}?{urlencode({'path': here})}"
    if "add" in request.POST:
        places = _corrected_places(project, here, request.POST.get("corrections", "{}"))
        folders.queue_add_folder(project, here, signed_in_user(request), places)
        if PictureSource.from_server_folder(here).contents.pictures:
            return redirect(pictures_url)
        return redirect("videos:list", project.pk)
    context = {
        "project": project,
        "here": here,
        "trail": [parent for parent in reversed(here.parents) if folders.is_in_video_roots(parent)],
        "subfolders": folders.allowed_subfolders(here),
    }
    if request.method == "POST":
        context |= _proposal_context(project, here)
        pictures = PictureSource.from_server_folder(here)
        if pictures.contents.pictures and not context["new"]:
            return redirect(pictures_url)
        context |= {"pictures": pictures, "pictures_url": pictures_url}
    return render(request, "videos/folder.html", context)


def _corrected_places(project: Project, folder: Path, text: str) -> dict[str, FilePlace]:
    """The proposal for a folder's new files, with corrections: by path, a place, or null to leave it out."""
    field = serializers.DictField(child=FilePlaceSerializer(allow_null=True))
    try:
        corrections = field.run_validation(json.loads(text))
    except (ValueError, RecursionError, serializers.ValidationError) as error:
        raise InputError("The corrections cannot be read. Look at the folder again.") from error
    present = folders.paths_from_folder(folder, folders.allowed_files(folder))
    new, places = folders.new_files_in(project, present), folders.propose_project_places(project, present)
    return {
        path: FilePlace(**corrections[path]) if path in corrections else place
        for path, place in places.items()
        if path in new and corrections.get(path, place) is not None
    }


def _proposal_context(project: Project, folder: Path) -> dict[str, Any]:
    present = folders.paths_from_folder(folder, folders.allowed_files(folder))
    new = folders.new_files_in(project, present)
    # The files that are here already count too: they may show that a new folder is a camera.
    proposal = folders.describe_proposal(
        project, {name: path.stat().st_size for name, path in present.items()}
    )
    proposal["files"] = [each | {"added": False} for each in proposal["files"] if each["path"] in new]
    return {
        "props": {"proposal": proposal, "deployments": _deployment_choices(project)},
        "new": len(new),
        "known": len(present) - len(new),
        "size": sum(each["size"] for each in proposal["files"]),
        "estimate": estimate_preparation(list(new.values())),
        "free": files.free_bytes(),
    }
