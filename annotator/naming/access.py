"""Who gets the machine's help, and whose names it may learn from.

A gold task is handed out as a blind one, so all that holds for blind tasks holds for gold tasks too.
"""

from django.db.models import Q, QuerySet

from annotator.challenges.hidden_footage import hidden_frames
from annotator.groundtruth.access import blind_tasks, has_blind_task, may_edit
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.access import require_role
from annotator.projects.models import Project, Role, User
from annotator.videos.models import Video, VideoState
from annotator.work.selectors import tasks_under_way


def videos_open_to_help(user: User, project: Project) -> QuerySet[Video]:
    """The ready videos on which this person may be shown proposals, or anything that is made from them."""
    return project.videos.filter(state=VideoState.READY).exclude(pk__in=blind_tasks(user).values("video"))


def videos_open_to_answers(user: User, project: Project) -> QuerySet[Video]:
    """Those of them with no task of this person's under way, since that would replace their answers."""
    return videos_open_to_help(user, project).exclude(pk__in=tasks_under_way(user).values("stretch__video"))


def may_get_suggestions(user: User, ground_truth: GroundTruth) -> bool:
    video = ground_truth.video
    is_blind = ground_truth.blind or has_blind_task(user, video)
    return may_edit(user, ground_truth) and video.state == VideoState.READY and not is_blind


def teaching_ground_truths(project: Project) -> QuerySet[GroundTruth]:
    """People's work, drafts too, that names may be learnt from: no gold, and no challenge's hidden labels."""
    return (
        GroundTruth.objects.filter(
            video__project=project,
            video__state=VideoState.READY,
            kind__in=[GroundTruthKind.DRAWN, GroundTruthKind.IMPORTED],
            gold=False,
        )
        .exclude(derived_from__gold=True)
        .exclude(video__in=list(hidden_frames(project)))
    )


def ground_truths_teaching(user: User, project: Project) -> QuerySet[GroundTruth]:
    """Those of them that may go into this person's suggestions."""
    return teaching_ground_truths(project).exclude(video__in=blind_tasks(user).values("video"))


def closed_to(user: User, project: Project) -> Q:
    """The ground truths that this person cannot open. They teach about every video but their own."""
    if require_role(user, project.pk, Role.ANNOTATOR) >= Role.EXPERT:
        return Q(pk__in=[])
    return ~Q(author=user) & Q(shared=False)
