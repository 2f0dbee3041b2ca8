from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.behaviours.models import Sample
from annotator.core.formats.notes import counted
from annotator.groundtruth.models import GroundTruth
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Project, Role
from annotator.projects.views import require_form
from annotator.site.deletion import services
from annotator.site.deletion.access import deletions_of, get_deletion
from annotator.site.models import KEPT_FOR
from annotator.videos.access import get_video


def _ask(request: HttpRequest, counts: dict[str, int], **context: Any) -> HttpResponse:
    contents = [counted(count, noun) for noun, count in counts.items() if count]
    return render(request, "site/delete.html", {**context, "contents": contents, "days": KEPT_FOR.days})


def _deleted(request: HttpRequest, name: str) -> HttpResponse:
    messages.success(request, f"{name} is deleted. You can restore it here for {KEPT_FOR.days} days.")
    return redirect("site:deleted")


@require_form
def delete_video(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    obstacle = services.video_obstacle(video)
    if request.method == "POST" and not obstacle:
        services.delete_video(video, user_of(request))
        return _deleted(request, video.name)
    counts = {
        "ground truth": video.ground_truths.count(),
        "play": GroundTruth.plays.filter(video=video).count(),
        "ruling": video.rulings.count(),
        "crop": video.crops.count(),
        "behaviour sample": Sample.objects.filter(video=video).count(),
    }
    return _ask(request, counts, project=video.project, video=video, name=video.name, obstacle=obstacle)


@require_form
def delete_project(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    obstacle = services.project_obstacle(project)
    if request.method == "POST" and not obstacle:
        services.delete_project(project, user_of(request))
        return _deleted(request, project.name)
    counts = {
        "video": project.videos.count(),
        "ground truth": GroundTruth.objects.filter(video__project=project).count(),
        "crop": project.crops.count(),
        "trained model": project.trained_models.count(),
        "release": project.releases.count(),
        "challenge": project.challenges.count(),
    }
    return _ask(
        request, counts, project=project, name=project.name, obstacle=obstacle, cited=counts["release"]
    )


@require_GET
def deleted(request: HttpRequest) -> HttpResponse:
    rows = deletions_of(user_of(request)).select_related("job", "deleted_by")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    live = any(each.purging and each.job and each.job.active for each in page)
    return render(request, "site/deleted.html", {"page": page, "live": live, "days": KEPT_FOR.days})


@require_POST
def restore(request: HttpRequest, deletion_id: int) -> HttpResponse:
    deletion = get_deletion(user_of(request), deletion_id)
    back = services.restore(deletion, user_of(request))
    renamed = "" if back.name == deletion.name else f" Its name had been taken, so it is now {back.name}."
    messages.success(request, f"{deletion.name} is restored.{renamed}")
    return redirect("projects:home" if isinstance(back, Project) else "videos:detail", back.pk)


@require_POST
def purge(request: HttpRequest, deletion_id: int) -> HttpResponse:
    services.purge_now(get_deletion(user_of(request), deletion_id))
    return redirect("site:deleted")
