from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotator.best.access import get_release
from annotator.core.errors import InputError
from annotator.exchange import services
from annotator.exchange.access import ROLE, get_exchange_job
from annotator.exchange.exporter import EXPORT_FORMATS, ExportOptions
from annotator.exchange.forms import DownloadForm, ExportForm, ImportForm, ImportOptionsForm
from annotator.exchange.options import ImportOptions
from annotator.exchange.services import KEPT_DAYS
from annotator.exchange.waiting_marks import answer_first_number
from annotator.jobs.models import Job
from annotator.jobs.services import allowed_actions
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Project
from annotator.videos.access import get_video
from annotator.videos.selectors import qualified_names

MAX_SUGGESTIONS = 1000
VIDEOS_PER_PAGE = 50


def _name_suggestions(project: Project) -> dict[str, Any]:
    return {
        "video_names": qualified_names(
            list(project.videos.select_related("deployment")[:MAX_SUGGESTIONS])
        ).values(),
        "usernames": project.memberships.values_list("user__username", flat=True)[:MAX_SUGGESTIONS],
    }


def _render_index(request: HttpRequest, project: Project, **forms: ImportForm | ExportForm) -> HttpResponse:
    history = project.jobs.filter(kind__in=services.JOB_KINDS).select_related("created_by")
    page = Paginator(history, 10).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "import_form": ImportForm(initial={"author": signed_in_user(request).username}),
        "export_form": ExportForm(project),
        "page": page,
        "rows": [(job, job.kind == services.EXPORT_JOB and services.stored_download(job)) for job in page],
        "live": not forms and any(job.active for job in page),
        "formats": EXPORT_FORMATS.values(),
        **_name_suggestions(project),
        **forms,
    }
    return render(request, "exchange/index.html", context, status=400 if forms else 200)


@require_safe
def index(request: HttpRequest, project_id: int) -> HttpResponse:
    return _render_index(request, get_project(request.user, project_id, ROLE))


@require_POST
def start_import(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    form = ImportForm(request.POST, request.FILES)
    if form.is_valid():
        options = dict(form.cleaned_data)
        uploads, author = options.pop("files"), options.pop("author")
        try:
            job = services.queue_import(
                project,
                signed_in_user(request),
                uploads,
                ImportOptions(**options),
                author,
                services.PREVIEW_JOB,
            )
            return redirect("exchange:job", job.pk)
        except InputError as error:
            form.add_error(None, str(error))
    return _render_index(request, project, import_form=form)


@require_POST
def confirm(request: HttpRequest, job_id: int) -> HttpResponse:
    user = signed_in_user(request)
    return redirect(
        "exchange:job",
        services.confirm_import(get_exchange_job(user, job_id, (services.PREVIEW_JOB,)), user).pk,
    )


@require_POST
def preview_again(request: HttpRequest, job_id: int) -> HttpResponse:
    job, form = (
        get_exchange_job(signed_in_user(request), job_id, (services.PREVIEW_JOB,)),
        ImportOptionsForm(request.POST),
    )
    if form.is_valid():
        options = dict(form.cleaned_data)
        author = options.pop("author")
        try:
            again = services.queue_new_preview(job, signed_in_user(request), ImportOptions(**options), author)
            return redirect("exchange:job", again.pk)
        except InputError as error:
            form.add_error(None, str(error))
    return _render_job(request, job, form)


@require_POST
def start_export(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    form = ExportForm(project, request.POST)
    if not form.is_valid():
        return _render_index(request, project, export_form=form)
    options = dict(form.cleaned_data)
    job = services.queue_export(
        project, signed_in_user(request), ExportOptions(videos=options.pop("video"), **options)
    )
    return redirect("exchange:job", job.pk)


@require_POST
def export_video(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, ROLE)
    return _start_download(request, video.project, videos=[video.pk])


@require_POST
def first_number(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, ROLE)
    if request.POST.get("first") not in ("0", "1"):
        raise InputError("Say whether the pictures were numbered from 0 or from 1.")
    if video.has_frames:
        answer_first_number(video, int(request.POST["first"]))
    return redirect("videos:detail", video.pk)


@require_POST
def export_release(request: HttpRequest, release_id: int) -> HttpResponse:
    release = get_release(request.user, release_id)
    return _start_download(request, release.project, release=release.pk)


def _start_download(request: HttpRequest, project: Project, **what: Any) -> HttpResponse:
    form = DownloadForm(request.POST)
    if not form.is_valid():
        raise InputError(str(form.errors.get("split", ["Choose one of the formats offered."])[0]))
    job = services.queue_export(project, signed_in_user(request), ExportOptions(**what, **form.cleaned_data))
    return redirect("exchange:job", job.pk)


@require_safe
def job_page(request: HttpRequest, job_id: int) -> HttpResponse:
    return _render_job(request, get_exchange_job(signed_in_user(request), job_id))


def _render_job(request: HttpRequest, job: Job, refused: ImportOptionsForm | None = None) -> HttpResponse:
    context = {
        "project": job.project,
        "job": job,
        "report": job.result,
        "page": Paginator(job.result.get("videos", []), VIDEOS_PER_PAGE).get_page(request.GET.get("page")),
        "is_import": job.kind != services.EXPORT_JOB,
        "can_cancel": "cancel" in allowed_actions(job),
        "download": services.stored_download(job),
        "kept_days": KEPT_DAYS,
    }
    if job.kind == services.PREVIEW_JOB:
        form = refused or ImportOptionsForm(initial={**job.input["options"], "author": job.input["author"]})
        context |= {"is_preview": True, "imported": services.import_for_preview(job), "form": form}
        context |= _name_suggestions(job.project)
    return render(request, "exchange/job.html", context, status=400 if refused else 200)
