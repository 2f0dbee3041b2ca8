"""Guests: real accounts with no password and no role, their limits, and how they keep their scores."""

import secrets
from contextlib import suppress

from django.db import IntegrityError, transaction
from django.http import HttpRequest
from rest_framework.request import Request

from annotator.projects.clients import client_address
from annotator.projects.models import User
from annotator.projects.rates import LocalRate, Rate
from games.signals import guest_merged
from games.sweeping import foreign_keys_to_user, sweep_if_due

# New guests are counted by address. The other limits are counted by player, so that a crowd behind one
# address does not share them.
NEW_GUESTS = Rate("guests", 600, 600)
SESSIONS = Rate("sessions", 30, 600)
IN_GAME = LocalRate("in game", 600, 60)


def throttle(request: HttpRequest | Request, bucket: str) -> None:
    """Count a player's request in the named bucket, and answer 429 once that bucket is full."""
    IN_GAME.count(request.user.pk, bucket)


def admit(request: HttpRequest) -> User:
    NEW_GUESTS.count(client_address(request))
    sweep_if_due()
    return create_guest()


def create_guest() -> User:
    return User.objects.create_user(f"guest-{secrets.token_hex(6)}", is_guest=True)


def merge(guest: User, account: User) -> None:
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
