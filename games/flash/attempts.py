"""An attempt at a level: it is dealt, started, clicked on, paused and ended. Doing any step twice is
harmless.

Every player sends clicks all the time, so browsers are told how often they may, given the size of the crowd
and the speed of this machine.
"""

import os
import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import lru_cache
from statistics import median
from typing import Any

from django.conf import settings
from django.core.cache import cache
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Project
from games import scores
from games.flash import dealer, job_queue, results
from games.flash.models import UNDER_WAY, Attempt, AttemptState, Click, Segment
from games.flash.rules import levels
from games.flash.rules.clips import ClipReference
from games.flash.rules.scoring import REMEMBERED_CLICKS, ClickOutcome, Shot, classify_shot, find_hit
from games.models import Session

_CHANGING_FIELDS = ["state", "shown", "clock", "clock_at", "pauses", "score", "click_count"]


def highest_open_level(attempts: list[Attempt]) -> int:
    return min(max((each.level for each in attempts if each.passed), default=0) + 1, levels.LEVEL_COUNT)


def begin_attempt(session: Session, level: int) -> Attempt:
    """Deal a new attempt at this level, or pause and return the one that is already under way.

    An attempt that is under way at another level is ended.
    """
    earlier = list(Attempt.objects.filter(session=session))
    if level > highest_open_level(earlier):
        raise InputError(f"Level {level} is not open yet. Pass level {level - 1} first.")
    for current in (each for each in earlier if each.state in UNDER_WAY):
        current.session = session
        if current.level != level or current.segments.filter(clip__pack="").exists():
            end_attempt(current)
        elif pause_attempt(current).state in UNDER_WAY:
            return current
    failures = sum(a.level == level and a.state == AttemptState.FINISHED and not a.passed for a in earlier)
    attempt, segments = dealer.deal_attempt(session, level, failures)
    with transaction.atomic():
        scores.lock_session(session)
        if twin := Attempt.objects.filter(session=session, state__in=UNDER_WAY).first():
            return twin  # dealt to the same request, sent twice
        attempt.save()
        for segment in segments:
            segment.attempt = attempt
        Segment.objects.bulk_create(segments)
        job_queue.queue_expiry(session.arcade.project)
    return attempt


def _lock_attempt(attempt: Attempt) -> None:
    locked = Attempt.objects.select_for_update(no_key=True).values(*_CHANGING_FIELDS)
    for name, value in get_object_or_404(locked, pk=attempt.pk).items():
        setattr(attempt, name, value)


def save_progress(attempt: Attempt) -> None:
    attempt.save(update_fields=["shown", "score", "click_count"])


def elapsed_seconds(attempt: Attempt, now: datetime) -> float:
    running = attempt.state == AttemptState.PLAYING
    return attempt.clock + running * (now - attempt.clock_at).total_seconds()


def _advance_shown(attempt: Attempt, shown: int, now: datetime) -> None:
    """Accept the browser's count of pictures shown, up to the number that the server's clock allows."""
    if attempt.state != AttemptState.READY:
        possible = min(
            levels.reachable_frames(elapsed_seconds(attempt, now), attempt.rate), attempt.frame_count
        )
        attempt.shown = max(attempt.shown, min(shown, possible))


@transaction.atomic
def start_attempt(attempt: Attempt) -> Attempt:
    """Run the clock from the first picture not yet shown."""
    _lock_attempt(attempt)
    if attempt.state in (AttemptState.READY, AttemptState.PAUSED):
        attempt.state = AttemptState.PLAYING
        attempt.clock, attempt.clock_at = attempt.shown / attempt.rate, timezone.now()
        attempt.save(update_fields=_CHANGING_FIELDS)
    return attempt


@transaction.atomic(savepoint=False)
def record_shown(attempt: Attempt, shown: int) -> Attempt:
    _lock_attempt(attempt)
    if attempt.state in UNDER_WAY:
        _advance_shown(attempt, shown, timezone.now())
        save_progress(attempt)
    return attempt


@transaction.atomic
def pause_attempt(attempt: Attempt, shown: int = 0) -> Attempt:
    record_shown(attempt, shown)
    if attempt.state != AttemptState.PLAYING:
        return attempt
    if attempt.pauses >= levels.MAX_PAUSES:
        return end_attempt(attempt)
    now = timezone.now()
    attempt.clock, attempt.clock_at = elapsed_seconds(attempt, now), now
    attempt.state, attempt.pauses = AttemptState.PAUSED, attempt.pauses + 1
    attempt.save(update_fields=_CHANGING_FIELDS)
    return attempt


def _fresh_gold_segments(attempt: int) -> QuerySet[Segment]:
    segments = Segment.objects.filter(attempt=attempt, fresh=True, clip__packed_gold__isnull=False)
    return segments.select_related("clip").defer("packed_reference", "clip__packed_reference")


@transaction.atomic
def end_attempt(attempt: Attempt, shown: int = 0) -> Attempt:
    """End an attempt and add its points to the session.

    Only the best attempt at each level counts, so that nobody can climb a leaderboard by replaying one level.
    """
    record_shown(attempt, shown)
    if attempt.state not in UNDER_WAY:
        return attempt
    ended = Attempt.objects.filter(session=attempt.session_id, level=attempt.level).exclude(
        state__in=UNDER_WAY
    )
    scores.add_points(attempt.session, max(attempt.score - max((a.score for a in ended), default=0), 0))
    attempt.state = AttemptState.FINISHED if attempt.shown == attempt.frame_count else AttemptState.ABANDONED
    attempt.save(update_fields=["state"])
    for segment in _fresh_gold_segments(attempt.pk):
        segment.attempt = attempt
        results.measure_segment(segment)
    job_queue.queue_play_storage(attempt.session.arcade.project)
    return attempt


def expire_attempts(project: Project) -> int:
    under_way = Attempt.objects.filter(session__arcade__project=project, stored=False, state__in=UNDER_WAY)
    left = [
        end_attempt(each)
        for each in under_way.filter(clock_at__lte=timezone.now() - job_queue.ABANDONED_AFTER)
    ]
    if under_way.exists():
        job_queue.queue_expiry(project)
    return len(left)


MAX_CLICKS = 600  # in one try: over 17 a second
CACHED_ATTEMPTS = 300
_PHOTO_FIELDS = ("number", "index", "x", "y", "fish", "outcome", "points", "confirmed")


def attempt_photos(attempt: int) -> QuerySet[Click, Any]:
    return Click.objects.filter(attempt=attempt).values_list(*_PHOTO_FIELDS, named=True)


@lru_cache(CACHED_ATTEMPTS)
def _answer_keys(attempt: int, since: datetime) -> list[tuple[int, int, ClipReference]]:
    """Each segment's id, first picture and reference, the last segment first.

    They are cached, because they do not change during an attempt. `since` is part of the cache's key, to tell
    apart attempts with the same id in different databases.
    """
    rows = (
        Segment.objects.filter(attempt=attempt)
        .order_by("-first")
        .values_list("pk", "first", "packed_reference")
    )
    return [(pk, first, ClipReference.unpack(packed)) for pk, first, packed in rows]


def record_clicks(attempt: Attempt, sent: Sequence[Mapping[str, Any]], arrived: datetime) -> list[Any]:
    """Score and store the clicks of a locked attempt.

    A click whose number was sent before gets the same answer again, and changes nothing.
    """
    known: dict[int, Any] = {row.number: row for row in attempt_photos(attempt.pk)}
    real = [each for each in known.values() if each.outcome != ClickOutcome.TIMING]
    earlier = [
        Shot(each.index / attempt.rate, each.x, each.y, each.fish) for each in real[-REMEMBERED_CLICKS:]
    ]
    new = [Click(attempt_id=attempt.pk, **each) for each in sent]
    if new := [each for each in new if known.setdefault(each.number, each) is each]:
        _validate_clicks(attempt, new)
        elapsed = elapsed_seconds(attempt, arrived)
        paused_for = (
            None if attempt.state == AttemptState.PLAYING else (arrived - attempt.clock_at).total_seconds()
        )
        keys = _answer_keys(attempt.pk, attempt.session.created_at)
        for click in new:
            click.segment_id, first, reference = next(each for each in keys if each[1] <= click.index)
            if levels.is_click_possible(click.index, attempt.rate, elapsed, paused_for):
                earlier.append(
                    _score_click(click, reference, first, attempt.rate, earlier[-REMEMBERED_CLICKS:])
                )
                attempt.shown = max(attempt.shown, click.index + 1)
            else:
                click.outcome = ClickOutcome.TIMING
        Click.objects.bulk_create(new)
        attempt.score += sum(each.points for each in new)
        attempt.click_count += len(new)
        save_progress(attempt)
    return [known[each["number"]] for each in sent]


def _validate_clicks(attempt: Attempt, new: list[Click]) -> None:
    if attempt.state not in (AttemptState.PLAYING, AttemptState.PAUSED):
        raise InputError(
            f"This level {'has not begun' if attempt.state == AttemptState.READY else 'is over'}."
        )
    if attempt.click_count + len(new) > MAX_CLICKS:
        raise InputError(f"The camera is full: it holds {MAX_CLICKS} photos.")
    if any(each.index >= attempt.frame_count for each in new):
        raise InputError(f"This level has pictures 0 to {attempt.frame_count - 1}.")


def _score_click(click: Click, reference: ClipReference, first: int, rate: int, earlier: list[Shot]) -> Shot:
    click.fish, points = find_hit(reference, click.index - first, click.x, click.y, rate)
    shot = Shot(click.index / rate, click.x, click.y, click.fish)
    click.outcome = classify_shot(shot, earlier)
    click.points = points if click.outcome == ClickOutcome.HIT else 0
    return shot


# The share of a web process's time that scoring may take. With HTTP, authentication and the database, the
# whole request costs about two and a half times as much.
SCORING_SHARE = 0.05
LONGEST_LEVEL = timedelta(seconds=levels.make_level(1).seconds)
GAP_CACHE_SECONDS = 1
_costs = deque([0.003], 100)  # processor seconds of the latest requests, after a first guess


@contextmanager
def measure_scoring_cost() -> Iterator[None]:
    began = time.thread_time()
    yield
    _costs.append(time.thread_time() - began)


def _compute_click_gap() -> float:
    # This counts over the whole server. An abandoned attempt stays "playing", so only recent ones are
    # counted.
    since = timezone.now() - LONGEST_LEVEL
    playing = Attempt.objects.filter(stored=False, clock_at__gt=since, state=AttemptState.PLAYING).count()
    cores = min(settings.WEB_WORKERS, os.cpu_count() or 1)
    return levels.click_gap(playing, median(_costs), SCORING_SHARE * cores)


def current_click_gap() -> float:
    return cache.get_or_set("flash-click-gap", _compute_click_gap, GAP_CACHE_SECONDS) or 0
