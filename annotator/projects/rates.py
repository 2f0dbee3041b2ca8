"""Rate limits."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core.cache import cache
from django.db.models import F, QuerySet
from django.utils import timezone
from rest_framework.exceptions import Throttled

from annotator.projects.models import Tally


class TooOften(Throttled):
    def __init__(self, until: datetime) -> None:
        self.seconds = max((until - timezone.now()).total_seconds(), 1)
        super().__init__(self.seconds, "That has been tried too often.")


@dataclass(frozen=True)
class Rate:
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
        """Count one more, or raise `TooOften`."""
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
            raise TooOften(tally.expires_at)

    def check(self, *who: object) -> None:
        """Raise `TooOften` if there is no room, but count nothing."""
        if full := self._current(who).filter(count__gte=self.requests).first():
            raise TooOften(full.expires_at)

    def refund(self, *who: object) -> None:
        self._current(who).filter(count__gt=0).update(count=F("count") - 1)


@dataclass(frozen=True)
class LocalRate:
    """Each web process counts for itself, which suits requests that are too many to write a row for each."""

    name: str
    requests: int
    seconds: int

    def count(self, *who: object) -> None:
        key, now = ":".join(map(str, ("rate", self.name, *who))).replace(" ", "-"), timezone.now()
        used, until = cache.get(key) or (0, now + timedelta(seconds=self.seconds))
        if used >= self.requests:
            raise TooOften(until)
        cache.set(key, (used + 1, until), (until - now).total_seconds())
