"""The list of a project's videos."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from annotator.jobs.models import JobState
from annotator.projects.access import get_project, role_in_project
from annotator.projects.models import Role
from annotator.videos.folders import ADD_FOLDER_JOB
from annotator.videos.models import VideoState
from annotator.videos.selectors import search_videos, with_ingest_jobs

PAGE_SIZE = 24


@require_GET
def video_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    query, state = request.GET.get("q", ""), request.GET.get("state", "")
    videos = search_videos(project, query)
    if state in VideoState.values:
        videos = videos.filter(state=state)
    deployments = list(project.deployments.all())
    chosen = next((each for each in deployments if str(each.pk) == request.GET.get("deployment")), None)
    if chosen:
        videos = videos.filter(deployment=chosen)
    page = Paginator(videos, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = with_ingest_jobs(list(page))
    can_edit = role_in_project(request.user, project_id) == Role.ADMIN
    folder_job = project.jobs.filter(kind=ADD_FOLDER_JOB).first() if can_edit else None
    if folder_job and folder_job.state in (JobState.DONE, JobState.CANCELLED):
        folder_job = None
    context = {
        "project": project,
        "page": page,
        "rows": rows,
        "query": query,
        "state": state,
        "states": VideoState.choices,
        "deployments": deployments,
        "chosen": chosen,
        "filtered": bool(query or state or chosen),
        "folder_job": folder_job,
        "live": any(job and job.active for job in [folder_job, *(job for _, job in rows)]),
        "can_edit": can_edit,
    }
    return render(request, "videos/list.html", context)
