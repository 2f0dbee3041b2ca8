"""Whoever may delete something may restore it."""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from annotator.projects.models import Role, User
from annotator.site.models import Deletion


def deletions_of(user: User) -> QuerySet[Deletion]:
    """A video that was deleted before its project waits for the project to come back."""
    deletions = Deletion.objects.filter(Q(video=None) | Q(project__deleted=False))
    if not user.is_superuser:
        deletions = deletions.filter(project__in=user.memberships.filter(role=Role.ADMIN).values("project"))
    return deletions.select_related("project", "video")


def get_deletion(user: User, deletion_id: int) -> Deletion:
    return get_object_or_404(deletions_of(user), pk=deletion_id)
