"""Whoever may delete something may restore it."""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from annotator.projects.models import Role, User
from annotator.site.models import Deletion


def deletions_of(user: User) -> QuerySet[Deletion]:
    """A video that was deleted before its project waits for the project to come back."""
    deletions = Deletion.objects.exclude(home__hidden=True)
    if user.is_superuser:
        return deletions
    managed = user.memberships.filter(role=Role.ADMIN).values("project")
    return deletions.filter(Q(holder__in=managed) | Q(home__in=managed))


def get_deletion(user: User, deletion_id: int) -> Deletion:
    return get_object_or_404(deletions_of(user), pk=deletion_id)
