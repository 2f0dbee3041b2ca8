"""Guests: real accounts with no password and no role, their limits, and how they keep their scores."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F, ManyToOneRel
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.exceptions import Throttled
from rest_framework.request import Request

from annotator.jobs.registry import announce
from annotator.projects.clients import client_address
from annotator.projects.models import User
from games.models import Tally


@dataclass(frozen=True)
class Limit:
    requests: int
    seconds: int
    per_address: bool = False  # else per player, so that a crowd behind one address does not share it


LIMITS = {
    "guest": Limit(600, 600, per_address=True),
    "account": Limit(60, 600, per_address=True),
    "session": Limit(30, 600),
}
IN_GAME = Limit(600, 60)  # for each bucket that a game names


def throttle(request: HttpRequest | Request, bucket: str) -> None:
    """Count this request, and answer 429 once its bucket is full."""
    limit = LIMITS.get(bucket, IN_GAME)
    by_address = limit.per_address or not request.user.is_authenticated
    key = f"{bucket} {client_address(request) if by_address else request.user.pk}"
    now = timezone.now()
    has_room = Tally.objects.filter(key=key, expires_at__gt=now, count__lt=limit.requests)
    if has_room.update(count=F("count") + 1):
        return
    Tally.objects.filter(expires_at__lte=now).delete()
    tally, _ = Tally.objects.get_or_create(
        key=key, defaults={"expires_at": now + timedelta(seconds=limit.seconds)}
    )
    if not has_room.update(count=F("count") + 1):
        raise Throttled((tally.expires_at - now).total_seconds(), "That is too much at once.")


def create_guest() -> User:
    return User.objects.create_user(f"guest-{secrets.token_hex(6)}", is_guest=True)


def merge(guest: User, account: User) -> None:
    """Give all of a guest's rows to an account, in whichever app they are.

    Where a person may have only one row and the account has it, the guest's stays behind.
    """
    with transaction.atomic():
        for relation in User._meta.get_fields(include_hidden=True):
            if not isinstance(relation, ManyToOneRel):
                continue
            rows, field = relation.field.model._base_manager, relation.field.name
            for pk in list(rows.filter(**{field: guest}).values_list("pk", flat=True)):
                with suppress(IntegrityError), transaction.atomic():
                    rows.filter(pk=pk).update(**{field: account})
        User.objects.filter(pk=guest.pk).update(is_active=False)
    announce("games.guest_merged", account)
