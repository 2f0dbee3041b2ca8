"""Guests are real accounts with no password and no role. This admits them, limits their requests, moves their
scores to an account, and clears away those who have long gone.
"""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.contrib.sessions.backends.db import SessionStore
from django.db import IntegrityError, transaction
from django.db.models import Manager, ManyToOneRel
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.request import Request

from annotator.common.rate_limits import LocalRateLimit, RateLimitExceeded, client_address
from annotator.projects.models import User
from annotator.projects.rate_limits import RateLimit
from games.models import Player, Session
from games.signals import guest_merged

# New guests are counted by address. The other limits are counted by player, so that a crowd behind one
# address does not share them.
NEW_GUESTS = RateLimit("guests", 600, 600)
SESSIONS = RateLimit("sessions", 30, 600)
IN_GAME = LocalRateLimit("in game", 600, 60)


def throttle(request: HttpRequest | Request, bucket: str) -> None:
    """Count a player's request in the named bucket, and answer 429 once that bucket is full."""
    IN_GAME.count(request.user.pk, bucket)


def admit_guest(request: HttpRequest) -> User:
    NEW_GUESTS.count(client_address(request))
    sweep_guests_if_due()
    return create_guest()


def create_guest() -> User:
    return User.objects.create_user(f"guest-{secrets.token_hex(6)}", is_guest=True)


def merge_guest(guest: User, account: User) -> None:
    """Give all of a guest's rows to an account, in whichever app they are.

    If a person may have only one such row and the account already has one, the guest's row is not moved.
    """
    with transaction.atomic():
        for rows, field in foreign_keys_to_user():
            for pk in list(rows.filter(**{field: guest}).values_list("pk", flat=True)):
                with suppress(IntegrityError), transaction.atomic():
                    rows.filter(pk=pk).update(**{field: account})
        User.objects.filter(pk=guest.pk).update(is_active=False)
    guest_merged.send(account)


IDLE_DAYS = 30  # longer than a sign-in lasts, so such a guest cannot come back
GUESTS_PER_SWEEP = 100
SWEEPS = LocalRateLimit("guest sweeps", 1, 60)


def foreign_keys_to_user() -> Iterator[tuple[Manager[Any], str]]:
    """Each table that points to a user, as a manager of all its rows and the name of the field."""
    for relation in User._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel):
            yield relation.field.model._base_manager, relation.field.name


def sweep_guests_if_due() -> None:
    try:
        SWEEPS.count()
    except RateLimitExceeded:
        return
    SessionStore.clear_expired()
    since = timezone.now() - timedelta(days=IDLE_DAYS)
    old = User.objects.filter(is_guest=True, is_active=True, date_joined__lt=since)
    idle = old.exclude(game_sessions__created_at__gte=since)
    if ids := list(idle.values_list("pk", flat=True)[:GUESTS_PER_SWEEP]):
        _retire_guests(ids)


@transaction.atomic
def _retire_guests(ids: list[int]) -> None:
    """Delete these guests, except those who left a score, a vote or a play, who are only deactivated.

    Their work needs its author, because it is weighted by who gave it.
    """
    authors = set(Session.objects.filter(user__in=ids, score__gt=0).values_list("user", flat=True))
    for rows, field in foreign_keys_to_user():
        if rows.model not in (Player, Session):
            authors.update(rows.filter(**{f"{field}__in": ids}).values_list(field, flat=True))
    User.objects.filter(pk__in=authors).update(is_active=False)
    User.objects.filter(pk__in=set(ids) - authors).delete()
