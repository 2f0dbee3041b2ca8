from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, F, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.core.errors import InputError
from annotator.jobs import services
from annotator.jobs.access import get_job, jobs_of
from annotator.jobs.models import JobState
from annotator.projects.access import get_project, user_of
from annotator.projects.models import Role

LABELS = {"raise": "Move up", "pause": "Pause", "resume": "Resume", "retry": "Retry", "cancel": "Cancel"}


@require_GET
def job_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ANNOTATOR)
    # Running, then the queue in the order that it will run, then the rest with the newest first.
    jobs = jobs_of(user_of(request), project_id).order_by(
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
    rows = [(job, [(action, LABELS[action]) for action in services.actions_for(job)]) for job in page]
    context = {"project": project, "page": page, "rows": rows, "live": any(job.active for job in page)}
    return render(request, "jobs/list.html", context)


@require_POST
def act(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_job(user_of(request), job_id)
    try:
        services.act(job, request.POST.get("action", ""))
    except InputError as error:
        messages.warning(request, str(error))
    return redirect("jobs:list", job.project_id)
