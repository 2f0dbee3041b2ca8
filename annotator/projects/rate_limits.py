"""Rate limits that are counted in the database, and how often passwords, links and tokens may be tried.
Limits by address are generous, since a whole museum may share one.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotator.common.rate_limits import RateLimitExceeded, client_address
from annotator.projects.models import Tally


@dataclass(frozen=True)
class RateLimit:
    """Counts are rows, so they hold across web processes and machines.

    Its methods take whatever is counted apart, such as an address or a user's id.
    """

    name: str
    requests: int
    seconds: int

    def _key(self, who: tuple[object, ...]) -> str:
        return hashlib.sha256(ascii((self.name, who)).encode()).hexdigest()

    def _current(self, who: tuple[object, ...]) -> QuerySet[Tally]:
        return Tally.objects.filter(key=self._key(who), expires_at__gt=timezone.now())

    def count(self, *who: object) -> None:
        """Count one more, or raise `RateLimitExceeded`."""
        now = timezone.now()
        with_room = Tally.objects.filter(key=self._key(who), expires_at__gt=now, count__lt=self.requests)
        if with_room.update(count=F("count") + 1):
            return
        self.check(*who)
        Tally.objects.filter(expires_at__lte=now).delete()
        tally, _ = Tally.objects.get_or_create(
            key=self._key(who), defaults={"expires_at": now + timedelta(seconds=self.seconds)}
        )
        if not with_room.update(count=F("count") + 1):
            raise RateLimitExceeded(tally.expires_at)

    def check(self, *who: object) -> None:
        """Raise `RateLimitExceeded` if there is no room, but count nothing."""
        if full := self._current(who).filter(count__gte=self.requests).first():
            raise RateLimitExceeded(full.expires_at)

    def refund(self, *who: object) -> None:
        self._current(who).filter(count__gt=0).update(count=F("count") - 1)


PASSWORD_FORMS = RateLimit("password forms", 600, 600)  # by address: each costs a slow hash
WRONG_HERE = RateLimit("wrong password here", 10, 600)  # by name and address
# By name. One address cannot use this up, so it cannot lock the owner out elsewhere.
WRONG_ANYWHERE = RateLimit("wrong password", 100, 3600)
RESETS_ASKED = RateLimit("resets asked", 60, 3600)  # by address
RESETS_MAILED = RateLimit("resets mailed", 3, 3600)  # by mailbox
WRONG_LINKS = RateLimit("wrong links", 300, 600)  # by address
WRONG_TOKENS = RateLimit("wrong tokens", 300, 600)  # by address


def count_password_form(request: HttpRequest) -> None:
    if request.method == "POST":
        PASSWORD_FORMS.count(client_address(request))


def count_password_attempt(request: HttpRequest, username: str) -> None:
    WRONG_HERE.count(username.casefold(), client_address(request))
    count_password_form(request)
    WRONG_ANYWHERE.count(username.casefold())


@contextmanager
def password_attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """A try counts as wrong until the block ends well, so tries sent at once cannot pass the limit."""
    count_password_attempt(request, username)
    yield
    WRONG_HERE.refund(username.casefold(), client_address(request))
    WRONG_ANYWHERE.refund(username.casefold())


def limit_link_guesses(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """For a page that makes or opens an account, and answers 404 to a wrong link."""

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        WRONG_LINKS.check(client_address(request))
        count_password_form(request)
        response = view(request, *args, **kwargs)
        if response.status_code == 404:
            WRONG_LINKS.count(client_address(request))
        return response

    return guarded


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        if not authentication.get_authorization_header(request):
            return None
        WRONG_TOKENS.check(client_address(request))
        try:
            return super().authenticate(request)
        except AuthenticationFailed:
            WRONG_TOKENS.count(client_address(request))
            raise
