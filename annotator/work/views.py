"""An annotator's pages for tasks, and an admin's pages for plans. Nothing that an annotator sees may tell a
gold task from another.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_GET, require_POST

from annotator.common.forms import require_form
from annotator.core.errors import InputError
from annotator.projects.access import get_project, role_in_project, signed_in_user
from annotator.projects.models import Project, Role, User
from annotator.videos.access import get_video
from annotator.work import access, selectors, services
from annotator.work.forms import PlanForm, SampleForm, StretchForm
from annotator.work.models import Plan, Stretch, StretchMethod, Task

TASKS_PER_PAGE = 25


@require_GET
def task_list(request: HttpRequest, project_id: int) -> HttpResponse:
    user, project = signed_in_user(request), get_project(request.user, project_id, Role.ANNOTATOR)
    own = selectors.user_tasks(user, project).filter(ground_truth__isnull=False).order_by("-pk")
    context = {
        "project": project,
        "page": Paginator(own, TASKS_PER_PAGE).get_page(request.GET.get("page")),
        "may_plan": role_in_project(user, project.pk) == access.PLAN_ROLE,
        **selectors.next_task_context(user, project),
    }
    return render(request, "work/tasks.html", context)


def _redirect_to_next_task(user: User, project: Project) -> HttpResponse:
    if task := services.assign_next_task(user, project):
        return redirect("groundtruth:edit", task.ground_truth_id)
    return redirect("work:tasks", project.pk)


@require_POST
def task_next(request: HttpRequest, project_id: int) -> HttpResponse:
    return _redirect_to_next_task(
        signed_in_user(request), get_project(request.user, project_id, Role.ANNOTATOR)
    )


@require_POST
def task_skip(request: HttpRequest, ground_truth_id: int) -> HttpResponse:
    task = access.get_own_task(signed_in_user(request), ground_truth_id)
    services.skip_task(task)
    return _redirect_to_next_task(task.user, task.stretch.plan.project)


STRETCHES_PER_PAGE = 50
MAX_HELD_TASKS_SHOWN = 250  # tasks under way, the longest idle first


@require_GET
def plan_list(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, access.PLAN_ROLE)
    return render(
        request,
        "work/plans.html",
        {"project": project, "plans": selectors.plan_progress(project.plans.all())},
    )


@require_form
def plan_new(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, access.PLAN_ROLE)
    form = PlanForm(request.POST or None, instance=Plan(project=project))
    if form.is_valid():
        return redirect("work:plan", form.save().pk)
    context = {
        "project": project,
        "form": form,
        "title": "Choose by hand",
        "action": "Go on to the stretches",
    }
    return render(request, "form.html", context)


def _total_length(stretches: Sequence[Stretch]) -> dict[str, float]:
    return {unit: sum(getattr(each, unit) for each in stretches) for unit in ("seconds", "pictures")}


def _sample_preview(stretches: Sequence[Stretch], plan: Plan) -> dict[str, Any]:
    strata = [
        list(group) for _, group in groupby(sorted(stretches, key=lambda s: s.stratum), lambda s: s.stratum)
    ]
    return {
        "count": len(stretches),
        "length": _total_length(stretches),
        "fewest": len(stretches) * plan.people,
        "most": len(stretches) * plan.most,
        "strata": [(group[0], len(group), _total_length(group)) for group in strata],
    }


@require_form
def plan_sample(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, access.PLAN_ROLE)
    form, preview = SampleForm(project, request.POST or None), None
    if form.is_valid():
        plan = form.instance
        plan.method = form.cleaned_data["way"]
        try:
            stretches = services.draw_sample(project, plan.method, form.design())
        except InputError as error:
            form.add_error(None, str(error))
        else:
            if "create" in request.POST:
                services.save_sample(plan, form.design(), stretches)
                return redirect("work:plan", plan.pk)
            preview = _sample_preview(stretches, plan)
    return render(request, "work/sample.html", {"project": project, "form": form, "preview": preview})


@require_form
def plan_detail(request: HttpRequest, plan_id: int) -> HttpResponse:
    plan = access.get_plan(request.user, plan_id)
    form = PlanForm(request.POST or None, instance=Plan.objects.get(pk=plan.pk))
    if form.is_valid():
        form.save()
        messages.success(request, "Saved. It applies to the tasks handed out from now on.")
        return redirect("work:plan", plan.pk)
    order = ("video__name", "video", "start")
    ids = plan.stretches.exclude(method=StretchMethod.GOLD).order_by(*order).values_list("pk", flat=True)
    page = Paginator(ids, STRETCHES_PER_PAGE).get_page(request.GET.get("page"))
    begun = Exists(Task.objects.filter(selectors.submitted_filter(), stretch=OuterRef("pk")))
    rows = (
        selectors.with_held_counts(plan.stretches.filter(pk__in=list(page)))
        .select_related("video")
        .annotate(begun=begun)
    )
    adding = StretchForm(plan.project, search=request.GET.get("q", ""))
    context = {
        "project": plan.project,
        "plan": plan,
        "total": selectors.plan_progress(Plan.objects.filter(pk=plan.pk))[0],
        "strata": services.STRATA.get(plan.design.get("strata")),
        "form": form,
        "adding": adding if plan.method == StretchMethod.CHOSEN else None,
        "page": page,
        "held": Task.objects.filter(selectors.unfinished_filter(), stretch__plan=plan)
        .select_related("user", "stretch__video", "ground_truth")
        .order_by("ground_truth__updated_at")[:MAX_HELD_TASKS_SHOWN],
        "rows": [(row, selectors.stretch_status(row)) for row in rows.order_by(*order)],
    }
    return render(request, "work/plan.html", context)


def _add_posted_stretches(request: HttpRequest, plan: Plan) -> None:
    form = StretchForm(plan.project, request.POST)
    if not form.is_valid():
        messages.error(request, next(f"{field.label}: {field.errors[0]}" for field in form if field.errors))
        return
    try:
        with transaction.atomic():
            if plan.pk is None:
                plan.save()
            given = form.cleaned_data
            count = services.add_stretches(plan, form.spans(), given["seconds"], given["pictures"])
    except InputError as error:
        messages.error(request, str(error))
    else:
        added = f"Added {count:,} stretch{pluralize(count, 'es')} to {plan.name}."
        messages.success(request, added if count else f"{plan.name} has those frames already.")


@require_POST
def stretch_add(request: HttpRequest, plan_id: int) -> HttpResponse:
    _add_posted_stretches(request, access.get_plan(request.user, plan_id))
    return redirect("work:plan", plan_id)


@require_POST
def stretch_add_from_video(request: HttpRequest, video_id: int) -> HttpResponse:
    project = get_video(request.user, video_id, access.PLAN_ROLE).project
    plans = {str(each.pk): each for each in project.plans.filter(removed=False)}
    _add_posted_stretches(
        request, plans.get(request.POST.get("plan", "")) or Plan(project=project, name="Chosen stretches")
    )
    return redirect("videos:detail", video_id)


@require_POST
def stretch_drop(request: HttpRequest, stretch_id: int) -> HttpResponse:
    stretch = access.get_stretch(request.user, stretch_id)
    services.drop_stretch(stretch)
    return redirect("work:plan", stretch.plan_id)


@require_POST
def task_release(request: HttpRequest, task_id: int) -> HttpResponse:
    task = access.get_task(request.user, task_id)
    services.release_unfinished_tasks(Task.objects.filter(pk=task.pk))
    messages.success(request, f"Released. What {task.user.label} drew stays as their draft.")
    return redirect("work:plan", task.stretch.plan_id)


@require_POST
def plan_pause(request: HttpRequest, plan_id: int) -> HttpResponse:
    plan = access.get_plan(request.user, plan_id)
    plan.paused = request.POST.get("paused") == "yes"
    plan.save(update_fields=["paused"])
    return redirect("work:plan", plan.pk)


@require_POST
def plan_remove(request: HttpRequest, plan_id: int) -> HttpResponse:
    plan = access.get_plan(request.user, plan_id)
    services.remove_plan(plan)
    messages.success(request, f"Removed {plan.name}. Everyone's work is kept.")
    return redirect("work:plans", plan.project_id)
