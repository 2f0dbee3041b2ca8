"""Scoring and storing clicks: the one route that every player calls all the time."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from games.flash import attempts
from games.flash.models import Attempt, AttemptState, Click, Segment
from games.flash.rules import clock
from games.flash.rules.reference import Reference
from games.flash.rules.scoring import MEMORY, Outcome, Shot, aim, judge

MAX_CLICKS = 600  # in one try: over 17 a second
KEPT_TRIES = 300
_PHOTO = ("number", "index", "x", "y", "fish", "outcome", "points", "confirmed")


def photos_of(attempt: int) -> QuerySet[Click, Any]:
    return Click.objects.filter(attempt=attempt).values_list(*_PHOTO, named=True)


@lru_cache(KEPT_TRIES)
def _answer_keys(attempt: int, since: datetime) -> list[tuple[int, int, Reference]]:
    """Each segment's id, first picture and reference, the last segment first.

    They are cached, because they do not change during an attempt. `since` is part of the cache's key, to tell
    apart attempts with the same id in different databases.
    """
    rows = (
        Segment.objects.filter(attempt=attempt)
        .order_by("-first")
        .values_list("pk", "first", "packed_reference")
    )
    return [(pk, first, Reference.unpack(packed)) for pk, first, packed in rows]


def take(attempt: Attempt, sent: Sequence[Mapping[str, Any]]) -> list[Any]:
    """Score and store the clicks of a locked attempt.

    A click whose number was sent before gets the same answer again, and changes nothing.
    """
    now = timezone.now()
    known: dict[int, Any] = {row.number: row for row in photos_of(attempt.pk)}
    real = [each for each in known.values() if each.outcome != Outcome.TIMING]
    earlier = [Shot(each.index / attempt.rate, each.x, each.y, each.fish) for each in real[-MEMORY:]]
    new = [Click(attempt_id=attempt.pk, **each) for each in sent]
    if new := [each for each in new if known.setdefault(each.number, each) is each]:
        _check(attempt, new)
        elapsed = attempts.elapsed(attempt, now)
        paused_for = (
            None if attempt.state == AttemptState.PLAYING else (now - attempt.clock_at).total_seconds()
        )
        keys = _answer_keys(attempt.pk, attempt.session.created_at)
        for click in new:
            click.segment_id, first, reference = next(each for each in keys if each[1] <= click.index)
            if clock.is_possible(click.index, attempt.rate, elapsed, paused_for):
                earlier.append(_score(click, reference, first, attempt.rate, earlier[-MEMORY:]))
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


def _score(click: Click, reference: Reference, first: int, rate: int, earlier: list[Shot]) -> Shot:
    click.fish, points = aim(reference, click.index - first, click.x, click.y, rate)
    shot = Shot(click.index / rate, click.x, click.y, click.fish)
    click.outcome = judge(shot, earlier)
    click.points = points if click.outcome == Outcome.HIT else 0
    return shot
