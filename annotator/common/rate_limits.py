"""Rate limits that each web process counts for itself, and the client address that limits go by. Those
counted in the database are in `projects.rate_limits`.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import cast

from django.core.cache import cache
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle


def client_address(request: HttpRequest | Request) -> str:
    """The peer's address or, behind SHOALMARK_PROXIES proxies, the one that the outermost of them saw.

    Whatever the client itself put in X-Forwarded-For lies further left, and is never read.
    """
    return str(BaseThrottle().get_ident(cast(Request, request)))


class RateLimitExceeded(Throttled):
    def __init__(self, until: datetime) -> None:
        self.seconds = max((until - timezone.now()).total_seconds(), 1)
        super().__init__(self.seconds, "That has been tried too often.")


@dataclass(frozen=True)
class LocalRateLimit:
    """Each web process counts for itself, which suits requests that are too many to write a row for each."""

    name: str
    requests: int
    seconds: int

    def count(self, *who: object) -> None:
        key, now = ":".join(map(str, ("rate", self.name, *who))).replace(" ", "-"), timezone.now()
        used, until = cache.get(key) or (0, now + timedelta(seconds=self.seconds))
        if used >= self.requests:
            raise RateLimitExceeded(until)
        cache.set(key, (used + 1, until), (until - now).total_seconds())
