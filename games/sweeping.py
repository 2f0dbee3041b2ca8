"""Clearing away guests who have long gone."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models import Manager, ManyToOneRel
from django.utils import timezone

from annotator.projects.models import User
from annotator.projects.rates import LocalRate, TooOften
from games.models import Player, Session

IDLE_DAYS = 30  # longer than a sign-in lasts, so such a guest cannot come back
AT_ONCE = 100
SWEEPS = LocalRate("guest sweeps", 1, 60)


def foreign_keys_to_user() -> Iterator[tuple[Manager[Any], str]]:
    """Each table that points to a user, as a manager of all its rows and the name of the field."""
    for relation in User._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            yield relation.field.model._base_manager, relation.field.name


def sweep_if_due() -> None:
    try:
        SWEEPS.count()
    except TooOften:
        return
    SessionStore.clear_expired()
    since = timezone.now() - timedelta(days=IDLE_DAYS)
    old = User.objects.filter(is_guest=True, is_active=True, date_joined__lt=since)
    idle = old.exclude(game_sessions__created_at__gte=since)
    if ids := list(idle.values_list("pk", flat=True)[:AT_ONCE]):
        _retire(ids)


@transaction.atomic
def _retire(ids: list[int]) -> None:
    """Delete these guests, except those who left a score, a vote or a play, who are only deactivated.

    Their work needs its author, because it is weighted by who gave it.
    """
    authors = set(Session.objects.filter(user__in=ids, score__gt=0).values_list("user", flat=True))
    for rows, field in foreign_keys_to_user():
        if rows.model not in (Player, Session):
            authors.update(rows.filter(**{f"{field}__in": ids}).values_list(field, flat=True))
    User.objects.filter(pk__in=authors).update(is_active=False)
    User.objects.filter(pk__in=set(ids) - authors).delete()
