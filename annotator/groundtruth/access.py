"""Who may see and change a ground truth.

Annotators see their own and shared ground truths, but never gold. Experts see all of them. Anyone who has a
blind task on a video sees only their own work on it.
"""

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from annotator.core.errors import InputError
from annotator.groundtruth.models import GroundTruth, GroundTruthKind
from annotator.projects.access import Visitor, require_role, role_in_project
from annotator.projects.models import Role, User
from annotator.videos.models import Video


def visible_ground_truths(user: User, video: Video) -> QuerySet[GroundTruth]:
    ground_truths = video.ground_truths.select_related("author")
    if require_role(user, video.project_id, Role.ANNOTATOR) < Role.EXPERT:
        ground_truths = ground_truths.filter(Q(author=user) | Q(shared=True), gold=False)
    if has_blind_task(user, video):  # others' work may be made of accepted proposals
        return ground_truths.filter(author=user).exclude(kind=GroundTruthKind.DETECTED)
    return ground_truths


def blind_tasks(user: Visitor) -> QuerySet[GroundTruth]:
    """The ground truths of the user's blind tasks that they have not submitted yet."""
    return GroundTruth.objects.filter(author=user.pk or 0, blind=True, submitted_revision=None)


def has_blind_task(user: User, video: Video) -> bool:
    """Whether the detector's work on this video must be kept from the user for now."""
    return blind_tasks(user).filter(video=video).exists()


def require_no_blind_task(user: Visitor, videos: QuerySet[Video]) -> None:
    """Refuse a user who has a blind task on any of these videos.

    Call it before showing the detector's work, or work that may rest on it.
    """
    if task := blind_tasks(user).filter(video__in=videos).select_related("video").first():
        raise InputError(f"Your task on {task.video.name} is done blind. Submit or skip it first.")


def get_ground_truth(user: User, ground_truth_id: int) -> GroundTruth:
    found = get_object_or_404(
        GroundTruth.objects.select_related("video__project", "author"), pk=ground_truth_id
    )
    if may_edit(user, found) and not found.gold and found.kind != GroundTruthKind.DETECTED:
        require_role(user, found.video.project_id, Role.ANNOTATOR)  # the autosave's case, which needs no more
    elif not visible_ground_truths(user, found.video).filter(pk=found.pk).exists():
        raise Http404
    return found


def may_edit(user: User, ground_truth: GroundTruth) -> bool:
    return ground_truth.author_id == user.pk


def get_own_ground_truth(user: User, ground_truth_id: int) -> GroundTruth:
    ground_truth = get_ground_truth(user, ground_truth_id)
    if not may_edit(user, ground_truth):
        raise PermissionDenied("Only its author can change a ground truth. Fork it to edit a copy.")
    return ground_truth


def is_admin(user: User, video: Video) -> bool:
    return role_in_project(user, video.project_id) == Role.ADMIN


def get_managed_ground_truth(user: User, ground_truth_id: int) -> GroundTruth:
    """Load a ground truth for sharing or deleting, which its author or an admin may do.

    An admin may because the author may have left, or may be the detector.
    """
    ground_truth = get_ground_truth(user, ground_truth_id)
    if not may_edit(user, ground_truth) and not is_admin(user, ground_truth.video):
        raise PermissionDenied("Only its author or an admin can do this.")
    return ground_truth
