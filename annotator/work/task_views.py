"""An annotator's side of the queue. Nothing here may tell a gold task from another."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from annotator.projects.access import get_project, role_of, user_of
from annotator.projects.models import Project, Role, User
from annotator.work import access, handing, selectors

PAGE_SIZE = 25


@require_GET
def tasks(request: HttpRequest, project_id: int) -> HttpResponse:
    user, project = user_of(request), get_project(request.user, project_id, Role.ANNOTATOR)
    own = selectors.tasks_of(user, project).filter(ground_truth__isnull=False).order_by("-pk")
    context = {
        "project": project,
        "page": Paginator(own, PAGE_SIZE).get_page(request.GET.get("page")),
        "may_plan": role_of(user, project.pk) == access.PLAN_ROLE,
        **selectors.waiting_for(user, project),
    }
    return render(request, "work/tasks.html", context)


def _onward(user: User, project: Project) -> HttpResponse:
    if task := handing.next_task(user, project):
        return redirect("groundtruth:edit", task.ground_truth_id)
    return redirect("work:tasks", project.pk)


@require_POST
def next_task(request: HttpRequest, project_id: int) -> HttpResponse:
    return _onward(user_of(request), get_project(request.user, project_id, Role.ANNOTATOR))


@require_POST
def skip(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    task = access.get_own_task(user_of(request), ground_truth_id)
    handing.skip(task)
    return _onward(task.user, task.stretch.plan.project)
