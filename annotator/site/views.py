"""The site's own pages: API docs, health, the demo's progress, accounts, backups and deletion."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db import connection
from django.db.models import Count, Q, QuerySet, Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.views import APIView

from annotator.behaviours.models import Sample
from annotator.best.models import Ruling
from annotator.common import middleware, storage
from annotator.common.downloads import send_file
from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.core.wording import format_count
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import UNFINISHED, JobState
from annotator.jobs.services import apply_job_action
from annotator.lengths.models import Measurement
from annotator.lengths.selectors import measurements_in
from annotator.passage.models import LoggedCrossing
from annotator.projects.access import get_project, require_site_admin, signed_in_user
from annotator.projects.models import Project, Role, User
from annotator.projects.rate_limits import count_password_attempt
from annotator.site import accounts, deletion
from annotator.site.backup import services
from annotator.site.backup.writer import rows_left_in_place
from annotator.site.deletion import (
    delete_video,
    get_deletion,
    restore_deletion,
    restore_together,
    visible_deletions,
)
from annotator.site.demo import unfinished_demo_jobs
from annotator.site.middleware import refuse_oversized_body
from annotator.site.models import KEPT_FOR
from annotator.species.models import Crop
from annotator.videos.access import get_video
from annotator.videos.api import VideoDetailView
from annotator.videos.bulk import ChosenVideos
from annotator.videos.models import Video
from games.models import Arcade


class ApiDocsView(SpectacularSwaggerSplitView):
    url_name, template_name = "site:schema", "site/api.html"

    @property
    def default_response_headers(self) -> dict[str, str]:
        """Swagger UI styles its own elements inline. Scripts stay as strict as on every other page."""
        loosened = f"{middleware.CSP_POLICY}; style-src 'self' 'unsafe-inline'"
        return {**super().default_response_headers, middleware.CSP_HEADER: loosened}


class UploadAllowanceView(APIView):
    @extend_schema(exclude=True)
    def get(self, request: Request) -> HttpResponse:
        """The web server asks this before it stores a large body."""
        length = request.headers.get("X-Upload-Length", "0")
        return refuse_oversized_body(request, length) or HttpResponse(status=204, content_type="text/plain")


@login_not_required
@require_GET
def health_check(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


@login_not_required
@require_GET
@never_cache
def demo_progress(request: HttpRequest, token: str) -> HttpResponse:
    """The link that `serve --demo` prints: the build's progress, and then the games."""
    arcade = get_object_or_404(Arcade, token=token, project__in=Project.objects.all())
    job = unfinished_demo_jobs().filter(project=arcade.project_id).first()
    if not job and not arcade.open:
        raise Http404
    return render(request, "site/demo.html", {"arcade": arcade, "job": job})


class ConfirmPasswordForm(forms.Form):
    password = forms.CharField(
        label="Your password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self._user = user

    def clean_password(self) -> None:
        if not self._user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


def _active_accounts(admin: User) -> QuerySet[User]:
    require_site_admin(admin)
    return User.objects.filter(is_active=True, is_guest=False).order_by("-is_superuser", "username")


@require_GET
def account_list(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").replace("\0", "").strip()[:254]
    found = _active_accounts(signed_in_user(request)).filter(
        Q(username__icontains=query) | Q(email__icontains=query)
    )
    page = Paginator(found, 50).get_page(request.GET.get("page"))
    return render(request, "site/accounts.html", {"page": page, "query": query})


@require_POST
def make_site_admin(request: HttpRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(_active_accounts(signed_in_user(request)), pk=user_id)
    person.is_superuser = True
    person.save(update_fields=["is_superuser"])
    messages.success(request, f"{person.label} is now a site admin.")
    return redirect("site:accounts")


@require_form
def remove_own_account(request: HttpRequest) -> HttpResponse:
    return _account_removal_page(request, signed_in_user(request))


@require_form
def remove_other_account(request: HttpRequest, user_id: int) -> HttpResponse:
    return _account_removal_page(
        request, get_object_or_404(_active_accounts(signed_in_user(request)), pk=user_id)
    )


def _account_removal_page(request: HttpRequest, person: User) -> HttpResponse:
    user, name = signed_in_user(request), person.label
    form = ConfirmPasswordForm(user, request.POST if request.method == "POST" else None)
    if form.is_bound:
        count_password_attempt(request, user.username)
    obstacle = accounts.removal_obstacle(person, user)
    if obstacle or not form.is_valid():
        context = {"form": form, "person": person, "own": person == user, "obstacle": obstacle}
        return render(request, "site/remove_account.html", context)
    accounts.remove_account(person, user)
    if person == user:
        logout(request)
    messages.success(request, f"The account {name} is removed. Its work stays, without the name.")
    return redirect("accounts:sign-in" if person == user else "site:accounts")


@require_form
def backup_page(request: HttpRequest) -> HttpResponse:
    require_site_admin(request.user)
    if request.method == "POST":
        services.start_backup(signed_in_user(request), originals="no_originals" not in request.POST)
        return redirect("site:backup")
    totals = [rows.aggregate(count=Count("pk"), size=Sum("size", default=0)) for rows in rows_left_in_place()]
    in_place = {figure: sum(total[figure] for total in totals) for figure in ("count", "size")}
    context = {
        "job": services.backup_jobs().first(),
        "latest": services.latest_backup(),
        "in_place": in_place,
    }
    return render(request, "site/backup.html", context)


@require_GET
@never_cache
def download_backup(request: HttpRequest) -> HttpResponseBase:
    require_site_admin(request.user)
    job = services.latest_backup()
    if job is None:
        raise InputError("There is no backup to download. Make one first.")
    name = f"shoalmark-{job.finished_at:%Y-%m-%d-%H%M}.zip"
    path = storage.local_path(services.backup_file_name(job))
    return send_file(request, path, "application/zip", save_as=name, private=True)


@require_POST
def cancel_backup(request: HttpRequest) -> HttpResponse:
    require_site_admin(request.user)
    for job in services.backup_jobs().filter(state__in=UNFINISHED):
        apply_job_action(job, "cancel")
    return redirect("site:backup")


@require_POST
def discard_backup(request: HttpRequest) -> HttpResponse:
    require_site_admin(request.user)
    services.delete_backups(services.backup_jobs().filter(state=JobState.DONE))
    return redirect("site:backup")


def _render_confirmation(
    request: HttpRequest, counts: dict[str, int], template: str = "site/delete.html", **context: Any
) -> HttpResponse:
    contents = [format_count(count, noun) for noun, count in counts.items() if count]
    return render(request, template, {**context, "contents": contents, "days": KEPT_FOR.days})


def _redirect_to_deleted(request: HttpRequest, name: str) -> HttpResponse:
    messages.success(request, f"{name} is deleted. You can restore it here for {KEPT_FOR.days} days.")
    return redirect("site:deleted")


@require_form
def delete_video_page(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, Role.ADMIN)
    obstacle = deletion.video_obstacle(video)
    if request.method == "POST" and not obstacle:
        deletion.delete_video(video, signed_in_user(request))
        return _redirect_to_deleted(request, video.name)
    return _render_confirmation(
        request, _work_on([video]), project=video.project, video=video, name=video.name, obstacle=obstacle
    )


def _work_on(videos: list[Video]) -> dict[str, int]:
    return {
        "ground truth": GroundTruth.objects.filter(video__in=videos).count(),
        "play": GroundTruth.plays.filter(video__in=videos).count(),
        "ruling": Ruling.objects.filter(video__in=videos).count(),
        "crop": Crop.objects.filter(video__in=videos).count(),
        "behaviour sample": Sample.objects.filter(video__in=videos).count(),
        "length measurement": Measurement.objects.filter(video__in=videos, removed=False).count(),
        "logged crossing": LoggedCrossing.objects.filter(video__in=videos).count(),
    }


@require_form
def delete_videos_page(request: HttpRequest, project_id: int) -> HttpResponse:
    chosen = ChosenVideos.from_request(request, project_id)
    if not chosen.videos:
        return chosen.refuse_empty(request)
    kept = set(chosen.project.videos.exclude(released=None).values_list("pk", flat=True))
    released = replace(chosen, videos=[video for video in chosen.videos if video.pk in kept])
    chosen = replace(chosen, videos=[video for video in chosen.videos if video.pk not in kept])
    if released.videos and (request.method == "POST" or not chosen.videos):
        messages.warning(request, f"{deletion.video_obstacle(released.videos[0])} Nothing was deleted.")
        return redirect(chosen.list_url)
    if request.method == "POST":
        deletion.delete_videos(chosen.project, chosen.videos, signed_in_user(request))
        messages.success(
            request, f"Deleted {chosen.label}. Recently deleted keeps them for {KEPT_FOR.days} days."
        )
        return redirect(chosen.list_url)
    context = {"project": chosen.project, "chosen": chosen, "released": released, "verb": "Delete"}
    return _render_confirmation(request, _work_on(chosen.videos), "site/delete_videos.html", **context)


@require_form
def delete_project_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    obstacle = deletion.project_obstacle(project)
    if request.method == "POST" and not obstacle:
        deletion.delete_project(project, signed_in_user(request))
        return _redirect_to_deleted(request, project.name)
    counts = {
        "video": project.videos.count(),
        "ground truth": GroundTruth.objects.filter(video__project=project).count(),
        "length measurement": measurements_in(project.pk).count(),
        "logged crossing": LoggedCrossing.objects.filter(video__project=project).count(),
        "crop": project.crops.count(),
        "trained model": project.trained_models.count(),
        "release": project.releases.count(),
        "challenge": project.challenges.count(),
    }
    return _render_confirmation(
        request, counts, project=project, name=project.name, obstacle=obstacle, cited=counts["release"]
    )


@require_GET
def deleted_list(request: HttpRequest) -> HttpResponse:
    rows = visible_deletions(signed_in_user(request)).select_related("job", "deleted_by")
    page = Paginator(rows, 50).get_page(request.GET.get("page"))
    live = any(each.purging and each.job and each.job.active for each in page)
    restorable = rows.filter(
        purging=False, video__isnull=False, deleted_at__in={each.deleted_at for each in page}
    )
    sizes = dict(restorable.order_by().values_list("deleted_at").annotate(Count("pk")))
    # The first row of those deleted together offers to restore them all.
    listed = [(each, 0 if each.purging else sizes.pop(each.deleted_at, 0)) for each in page]
    context = {"page": page, "rows": listed, "live": live, "days": KEPT_FOR.days}
    return render(request, "site/deleted.html", context)


@require_POST
def restore_deleted(request: HttpRequest, deletion_id: int) -> HttpResponse:
    deletion = get_deletion(signed_in_user(request), deletion_id)
    if "together" in request.POST:
        videos = restore_together(deletion, signed_in_user(request))
        messages.success(request, f"Restored {format_count(len(videos), 'video')}.")
        return redirect("videos:list", deletion.project_id)
    back = restore_deletion(deletion, signed_in_user(request))
    renamed = "" if back.name == deletion.name else f" Its name had been taken, so it is now {back.name}."
    messages.success(request, f"{deletion.name} is restored.{renamed}")
    return redirect("projects:home" if isinstance(back, Project) else "videos:detail", back.pk)


@require_POST
def purge_deleted(request: HttpRequest, deletion_id: int) -> HttpResponse:
    deletion.purge_now(get_deletion(signed_in_user(request), deletion_id))
    return redirect("site:deleted")


# The site serves this route, since deleting a video touches its games, crops and jobs.
class DeletableVideoView(VideoDetailView, generics.DestroyAPIView):
    http_method_names = ["get", "patch", "delete"]

    def perform_destroy(self, instance: Video) -> None:
        delete_video(instance, signed_in_user(self.request))
