"""The pages that add videos: from the browser, and from a folder on the server."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods

from annotator.core.video import VIDEO_SUFFIXES
from annotator.core.video.transcoder import estimate_transcode
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role
from annotator.videos import files, folders, uploads
from annotator.videos.api import UploadSerializer
from annotator.videos.forms import FolderForm


@require_GET
def add_videos(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    props = {
        "projectId": project.pk,
        "maxBytes": settings.MAX_UPLOAD_BYTES,
        "suffixes": sorted(VIDEO_SUFFIXES),
        "deployments": list(project.deployments.values("id", "name")),
        "unfinished": UploadSerializer(
            uploads.unfinished_uploads(project, signed_in_user(request)), many=True
        ).data,
        "videosUrl": reverse("videos:list", args=[project.pk]),
    }
    context = {"project": project, "props": props, "roots": settings.VIDEO_ROOTS}
    return render(request, "videos/add.html", context)


@require_http_methods(["GET", "POST"])
def add_from_folder(request: HttpRequest, project_id: int) -> HttpResponse:
    """Browse a folder on GET. The first POST estimates the work, and the second adds the videos."""
    project = get_project(request.user, project_id, Role.ADMIN)
    here = folders.resolve_video_folder(request.GET.get("path", ""))
    form = FolderForm(project, request.POST if "add" in request.POST else None)
    if form.is_valid():
        folders.queue_add_folder(project, here, signed_in_user(request), **form.cleaned_data)
        return redirect("videos:list", project.pk)
    context = {
        "project": project,
        "here": here,
        "trail": [parent for parent in reversed(here.parents) if folders.is_in_video_roots(parent)],
        "subfolders": folders.allowed_subfolders(here),
    }
    if request.method == "POST":
        paths = folders.allowed_video_files(here)
        known = set(project.videos.values_list("source_path", flat=True))
        new = [path for path in paths if str(path.resolve()) not in known]
        context |= {
            "form": form,
            "new": len(new),
            "known": len(paths) - len(new),
            "size": sum(path.stat().st_size for path in new),
            "estimate": estimate_transcode(new),
            "free": files.free_bytes(),
        }
    return render(request, "videos/folder.html", context)
