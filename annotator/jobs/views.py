from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, F, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.jobs import services
from annotator.jobs.access import get_job, visible_jobs
from annotator.jobs.models import JobState
from annotator.projects.access import get_project, signed_in_user
from annotator.projects.models import Role

ACTION_LABELS = {
    "raise": "Move up",
    "pause": "Pause",
    "resume": "Resume",
    "retry": "Retry",
    "cancel": "Cancel",
}


@require_GET
def job_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    # Running, then the queue in the order that it will run, then the rest with the newest first.
    jobs = visible_jobs(signed_in_user(request), project_id).order_by(
        Case(
            When(state=JobState.RUNNING, then=0),
            When(state=JobState.QUEUED, then=1),
            When(state=JobState.PAUSED, then=2),
            default=3,
        ),
        F("finished_at").desc(),
        "-priority",
        "pk",
    )
    page = Paginator(jobs, 50).get_page(request.GET.get("page"))
    rows = [
        (job, [(action, ACTION_LABELS[action]) for action in services.allowed_actions(job)]) for job in page
    ]
    context = {"project": project, "page": page, "rows": rows, "live": any(job.active for job in page)}
    return render(request, "jobs/list.html", context)


@require_POST
def job_action(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_job(signed_in_user(request), job_id)
    try:
        services.apply_job_action(job, request.POST.get("action", ""))
    except InputError as error:
        messages.warning(request, str(error))
    return redirect("jobs:list", job.project_id)
