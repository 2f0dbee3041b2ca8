"""An evaluation shows the best ground truth, so it is for the same people.

Its errors also show a machine's boxes, which are kept from anyone with a blind task on that video.
"""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from annotator.best import access as best
from annotator.evaluation.models import Evaluation, Mistake
from annotator.groundtruth.access import blind_tasks
from annotator.projects.access import require_role, role_in_project
from annotator.projects.models import Role, User

ROLE = best.REVIEW_ROLE


def get_evaluation(user: User, evaluation_id: int) -> Evaluation:
    rows = Evaluation.objects.select_related("project", "release", "job__created_by")
    evaluation = get_object_or_404(rows, pk=evaluation_id)
    require_role(user, evaluation.project_id, ROLE)
    return evaluation


def may_delete(user: User, evaluation: Evaluation) -> bool:
    return (
        evaluation.job.created_by_id == user.pk or role_in_project(user, evaluation.project_id) == Role.ADMIN
    )


def visible_mistakes(user: User, evaluation: Evaluation) -> QuerySet[Mistake]:
    rows = Mistake.objects.filter(scored__evaluation=evaluation).select_related("scored__video")
    return rows.exclude(scored__video__in=blind_tasks(user).values("video")).defer("scored__scores")
