"""Guests: real accounts with no password and no role, their limits, and how they keep their scores."""

import secrets
from contextlib import suppress

from django.db import IntegrityError, transaction
from django.db.models import ManyToOneRel
from django.http import HttpRequest
from rest_framework.request import Request

from annotator.projects.clients import client_address
from annotator.projects.models import User
from annotator.projects.rates import LocalRate, Rate
from games.signals import guest_merged
from games.sweeping import sweep_if_due

NEW_GUESTS = Rate("guests", 600, 600)  # by address. The others are by player, so a crowd does not share them.
SESSIONS = Rate("sessions", 30, 600)
IN_GAME = LocalRate("in game", 600, 60)


def throttle(request: HttpRequest | Request, bucket: str) -> None:
    """Count a player's request, and answer 429 once the bucket that the game names is full."""
    IN_GAME.count(request.user.pk, bucket)


def admit(request: HttpRequest) -> User:
    NEW_GUESTS.count(client_address(request))
    sweep_if_due()
    return create_guest()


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
    guest_merged.send(account)
