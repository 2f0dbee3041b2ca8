from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET

from annotator.gallery.access import ROLE
from annotator.projects.access import get_project, require_role, signed_in_user
from annotator.projects.models import Project, Role
from annotator.videos.access import get_video
from annotator.videos.models import Video


@require_GET
def project_gallery(request: HttpRequest, project_id: int) -> HttpResponse:
    return _render_gallery(request, get_project(request.user, project_id, ROLE))


@require_GET
def video_gallery(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, ROLE)
    return _render_gallery(request, video.project, video)


def _render_gallery(request: HttpRequest, project: Project, video: Video | None = None) -> HttpResponse:
    user = signed_in_user(request)
    is_expert = require_role(user, project.pk, ROLE) >= Role.EXPERT
    props = {
        "projectId": project.pk,
        "userId": user.pk,
        "video": video and {"id": video.pk, "name": video.name},
        "mayAddSpecies": is_expert,
        "backUrl": reverse("videos:detail", args=[video.pk])
        if video
        else reverse("projects:home", args=[project.pk]),
        "tasksUrl": reverse("work:tasks", args=[project.pk]),
        "editorUrl": reverse("groundtruth:edit", args=[0]),
        "videosUrl": reverse("videos:list", args=[project.pk]),
        "surveyUrl": reverse("surveys:table", args=[project.pk]) if is_expert else None,
    }
    return render(request, "gallery/gallery.html", {"props": props})
