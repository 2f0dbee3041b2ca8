"""Only admins may see plans, because a plan would tell an annotator which tasks are gold."""

from django.shortcuts import get_object_or_404

from annotator.groundtruth.access import get_own_ground_truth
from annotator.projects.access import Visitor, require_role
from annotator.projects.models import Role, User
from annotator.work.models import Plan, Stretch, StretchMethod, Task

PLAN_ROLE = Role.ADMIN


def get_plan(user: Visitor, plan_id: int) -> Plan:
    plan = get_object_or_404(Plan.objects.select_related("project"), pk=plan_id, removed=False)
    require_role(user, plan.project_id, PLAN_ROLE)
    return plan


def get_stretch(user: Visitor, stretch_id: int) -> Stretch:
    stretch = get_object_or_404(Stretch.objects.exclude(method=StretchMethod.GOLD), pk=stretch_id)
    get_plan(user, stretch.plan_id)
    return stretch


def get_own_task(user: User, ground_truth_id: int) -> Task:
    return get_object_or_404(Task, ground_truth=get_own_ground_truth(user, ground_truth_id))


def get_task(user: Visitor, task_id: int) -> Task:
    task = get_object_or_404(Task.objects.select_related("stretch", "user"), pk=task_id)
    get_plan(user, task.stretch.plan_id)
    return task
