"""Scoring and storing clicks: the one route that every player calls all the time."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.prepared import PreparedQuery
from games.flash import attempts
from games.flash.models import Attempt, AttemptState, Click, Segment
from games.flash.rules import clock
from games.flash.rules.reference import Reference
from games.flash.rules.scoring import MEMORY, Outcome, Shot, aim, judge

MAX_CLICKS = 600  # in one try: over 17 a second
_PHOTO = ("number", "index", "x", "y", "fish", "outcome", "points")


@PreparedQuery
def _photos(attempt: int) -> QuerySet[Click, Any]:
    return Click.objects.filter(attempt=attempt).values_list(*_PHOTO, named=True)


@PreparedQuery
def _segments(attempt: int, first: int, last: int) -> QuerySet[Segment]:
    """Those that show any of these pictures, the latest first."""
    begun = Segment.objects.filter(attempt=attempt, first__lte=last).alias(stop=F("first") + F("count"))
    return begun.filter(stop__gt=first).only("first", "packed_reference").order_by("-first")


@transaction.atomic
def take(attempt: Attempt, sent: Sequence[Mapping[str, Any]]) -> list[Any]:
    """A click whose number is known gets its first answer again, and changes nothing."""
    now = timezone.now()
    attempts.lock(attempt)
    known: dict[int, Any] = {row.number: row for row in _photos(attempt.pk)}
    earlier = [
        Shot(c.index / attempt.rate, c.x, c.y, c.fish) for c in known.values() if c.outcome != Outcome.TIMING
    ]
    new = [Click(attempt=attempt, **each) for each in sent]
    if new := [each for each in new if known.setdefault(each.number, each) is each]:
        _check(attempt, new)
        elapsed = attempts.elapsed(attempt, now)
        paused_for = (
            None if attempt.state == AttemptState.PLAYING else (now - attempt.clock_at).total_seconds()
        )
        indexes = [each.index for each in new]
        segments = _segments(attempt.pk, min(indexes), max(indexes))
        for click in new:
            click.segment = next(each for each in segments if each.first <= click.index)
            if clock.is_possible(click.index, attempt.rate, elapsed, paused_for):
                earlier.append(_score(click, click.segment, attempt.rate, earlier[-MEMORY:]))
                attempt.shown = max(attempt.shown, click.index + 1)
            else:
                click.outcome = Outcome.TIMING
        Click.objects.bulk_create(new)
        attempt.score += sum(each.points for each in new)
        attempt.click_count += len(new)
        attempts.save_progress(attempt)
    return [known[each["number"]] for each in sent]


def _check(attempt: Attempt, new: list[Click]) -> None:
    if attempt.state not in (AttemptState.PLAYING, AttemptState.PAUSED):
        raise InputError(
            f"This level {'has not begun' if attempt.state == AttemptState.READY else 'is over'}."
        )
    if attempt.click_count + len(new) > MAX_CLICKS:
        raise InputError(f"The camera is full: it holds {MAX_CLICKS} photos.")
    if any(each.index >= attempt.frame_count for each in new):
        raise InputError(f"This level has pictures 0 to {attempt.frame_count - 1}.")


def _score(click: Click, segment: Segment, rate: int, earlier: list[Shot]) -> Shot:
    reference = Reference.unpack(segment.packed_reference)
    click.fish, points = aim(reference, click.index - segment.first, click.x, click.y, rate)
    shot = Shot(click.index / rate, click.x, click.y, click.fish)
    click.outcome = judge(shot, earlier)
    click.points = points if click.outcome == Outcome.HIT else 0
    return shot
