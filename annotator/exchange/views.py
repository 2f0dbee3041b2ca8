from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotator.best.releases.access import get_release
from annotator.core.errors import InputError
from annotator.exchange import tasks
from annotator.exchange.access import ROLE, get_exchange_job
from annotator.exchange.exporting import OFFERED, ExportOptions
from annotator.exchange.forms import DownloadForm, ExportForm, ImportForm, ImportOptionsForm
from annotator.exchange.keeping import KEPT_DAYS
from annotator.exchange.matching import ImportOptions
from annotator.jobs.models import Job
from annotator.jobs.services import actions_for
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Project
from annotator.videos.access import get_video

SUGGESTIONS = 1000
VIDEOS_A_PAGE = 50


def _suggestions(project: Project) -> dict[str, Any]:
    return {
        "video_names": project.videos.values_list("name", flat=True)[:SUGGESTIONS],
        "usernames": project.memberships.values_list("user__username", flat=True)[:SUGGESTIONS],
    }


def _page(request: HttpRequest, project: Project, **forms: ImportForm | ExportForm) -> HttpResponse:
    history = project.jobs.filter(kind__in=tasks.KINDS).select_related("created_by")
    page = Paginator(history, 10).get_page(request.GET.get("page"))
    context = {
        "project": project,
        "import_form": ImportForm(initial={"author": user_of(request).username}),
        "export_form": ExportForm(project),
        "page": page,
        "rows": [(job, job.kind == tasks.EXPORT and tasks.download_of(job)) for job in page],
        "live": not forms and any(job.active for job in page),
        "formats": OFFERED.values(),
        **_suggestions(project),
        **forms,
    }
    return render(request, "exchange/index.html", context, status=400 if forms else 200)


@require_safe
def index(request: HttpRequest, project_id: int) -> HttpResponse:
    return _page(request, get_project(request.user, project_id, ROLE))


@require_POST
def start_import(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    form = ImportForm(request.POST, request.FILES)
    if form.is_valid():
        options = dict(form.cleaned_data)
        uploads, author = options.pop("files"), options.pop("author")
        try:
            job = tasks.start_import(
                project, user_of(request), uploads, ImportOptions(**options), author, tasks.PREVIEW
            )
            return redirect("exchange:job", job.pk)
        except InputError as error:
            form.add_error(None, str(error))
    return _page(request, project, import_form=form)


@require_POST
def confirm(request: HttpRequest, job_id: int) -> HttpResponse:
    user = user_of(request)
    return redirect("exchange:job", tasks.confirm(get_exchange_job(user, job_id, (tasks.PREVIEW,)), user).pk)


@require_POST
def preview_again(request: HttpRequest, job_id: int) -> HttpResponse:
    job, form = get_exchange_job(user_of(request), job_id, (tasks.PREVIEW,)), ImportOptionsForm(request.POST)
    if form.is_valid():
        options = dict(form.cleaned_data)
        author = options.pop("author")
        try:
            again = tasks.preview_again(job, user_of(request), ImportOptions(**options), author)
            return redirect("exchange:job", again.pk)
        except InputError as error:
            form.add_error(None, str(error))
    return _job_page(request, job, form)


@require_POST
def start_export(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, ROLE)
    form = ExportForm(project, request.POST)
    if not form.is_valid():
        return _page(request, project, export_form=form)
    options = dict(form.cleaned_data)
    job = tasks.start_export(project, user_of(request), ExportOptions(videos=options.pop("video"), **options))
    return redirect("exchange:job", job.pk)


@require_POST
def export_video(request: HttpRequest, video_id: int) -> HttpResponse:
    video = get_video(request.user, video_id, ROLE)
    return _download(request, video.project, videos=[video.pk])


@require_POST
def export_release(request: HttpRequest, release_id: int) -> HttpResponse:
    release = get_release(request.user, release_id)
    return _download(request, release.project, release=release.pk)


def _download(request: HttpRequest, project: Project, **what: Any) -> HttpResponse:
    form = DownloadForm(request.POST)
    if not form.is_valid():
        raise InputError("Choose one of the formats offered.")
    job = tasks.start_export(project, user_of(request), ExportOptions(**what, **form.cleaned_data))
    return redirect("exchange:job", job.pk)


@require_safe
def job_page(request: HttpRequest, job_id: int) -> HttpResponse:
    return _job_page(request, get_exchange_job(user_of(request), job_id))


def _job_page(request: HttpRequest, job: Job, refused: ImportOptionsForm | None = None) -> HttpResponse:
    context = {
        "project": job.project,
        "job": job,
        "report": job.result,
        "page": Paginator(job.result.get("videos", []), VIDEOS_A_PAGE).get_page(request.GET.get("page")),
        "is_import": job.kind != tasks.EXPORT,
        "can_cancel": "cancel" in actions_for(job),
        "download": tasks.download_of(job),
        "kept_days": KEPT_DAYS,
    }
    if job.kind == tasks.PREVIEW:
        form = refused or ImportOptionsForm(initial={**job.input["options"], "author": job.input["author"]})
        context |= {"is_preview": True, "imported": tasks.import_of(job), "form": form}
        context |= _suggestions(job.project)
    return render(request, "exchange/job.html", context, status=400 if refused else 200)
