from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.jobs.models import UNFINISHED, JobState
from annotator.jobs.services import act
from annotator.projects import storage
from annotator.projects.access import require_site_admin, user_of
from annotator.projects.sending import send_file
from annotator.projects.views import require_form
from annotator.site.backup import tasks
from annotator.videos.models import Video


@require_form
def backups(request: HttpRequest) -> HttpResponse:
    require_site_admin(request.user)
    if request.method == "POST":
        tasks.start(user_of(request), originals="no_originals" not in request.POST)
        return redirect("site:backup")
    in_place = Video.with_deleted.exclude(source_path="").aggregate(count=Count("pk"), size=Sum("size"))
    context = {"job": tasks.jobs().first(), "latest": tasks.latest(), "in_place": in_place}
    return render(request, "site/backup.html", context)


@require_GET
@never_cache
def download(request: HttpRequest) -> HttpResponseBase:
    require_site_admin(request.user)
    job = tasks.latest()
    if job is None:
        raise InputError("There is no backup to download. Make one first.")
    name = f"shoalmark-{job.finished_at:%Y-%m-%d-%H%M}.zip"
    path = storage.local_path(tasks.name_in_storage(job))
    return send_file(request, path, "application/zip", save_as=name, private=True)


@require_POST
def cancel(request: HttpRequest) -> HttpResponse:
    require_site_admin(request.user)
    for job in tasks.jobs().filter(state__in=UNFINISHED):
        act(job, "cancel")
    return redirect("site:backup")


@require_POST
def discard(request: HttpRequest) -> HttpResponse:
    require_site_admin(request.user)
    tasks.discard(tasks.jobs().filter(state=JobState.DONE))
    return redirect("site:backup")
