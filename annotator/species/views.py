from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_GET

from annotator.projects.access import get_project
from annotator.projects.models import Role
from annotator.species.access import get_crop


@require_GET
def home(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    return render(request, "species/base.html", {"project": project})


@require_GET
@cache_control(private=True, max_age=7 * 24 * 3600, immutable=True)
def picture(request: HttpRequest, crop_id: int) -> FileResponse:
    crop = get_crop(request.user, crop_id)
    return FileResponse(crop.image.open(), content_type="image/jpeg")


@require_GET
def moment(request: HttpRequest, crop_id: int) -> HttpResponse:
    crop = get_crop(request.user, crop_id)
    if crop.video_id is None:
        raise Http404
    return redirect(f"{reverse('videos:detail', args=[crop.video_id])}?frame={crop.frame}")
