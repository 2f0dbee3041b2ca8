"""A try's life: dealt, started, paused, ended. Doing any step twice is harmless."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Project
from games import scores
from games.flash import dealing, players, queueing
from games.flash.models import UNDER_WAY, Attempt, AttemptState, Segment
from games.flash.rules import clock, levels
from games.models import Session

_CHANGING = ["state", "shown", "clock", "clock_at", "pauses", "score", "click_count"]


def open_level(attempts: list[Attempt]) -> int:
    return min(max((each.level for each in attempts if each.passed), default=0) + 1, levels.LEVEL_COUNT)


def begin(session: Session, level: int) -> Attempt:
    """Deal a new attempt at this level, or pause and return the one that is already under way.

    An attempt that is under way at another level is ended.
    """
    earlier = list(Attempt.objects.filter(session=session))
    if level > open_level(earlier):
        raise InputError(f"Level {level} is not open yet. Pass level {level - 1} first.")
    for current in (each for each in earlier if each.state in UNDER_WAY):
        current.session = session
        if current.level != level or current.segments.filter(clip__pack="").exists():
            end(current)
        elif pause(current).state in UNDER_WAY:
            return current
    failures = sum(a.level == level and a.state == AttemptState.FINISHED and not a.passed for a in earlier)
    attempt, segments = dealing.deal(session, level, failures)
    with transaction.atomic():
        scores.lock(session)
        if twin := Attempt.objects.filter(session=session, state__in=UNDER_WAY).first():
            return twin  # dealt to the same request, sent twice
        attempt.save()
        for segment in segments:
            segment.attempt = attempt
        Segment.objects.bulk_create(segments)
        queueing.expire(session.arcade.project)
    return attempt


def lock(attempt: Attempt) -> None:
    locked = Attempt.objects.select_for_update(no_key=True).values(*_CHANGING)
    for name, value in get_object_or_404(locked, pk=attempt.pk).items():
        setattr(attempt, name, value)


def save_progress(attempt: Attempt) -> None:
    attempt.save(update_fields=["shown", "score", "click_count"])


def elapsed(attempt: Attempt, now: datetime) -> float:
    running = attempt.state == AttemptState.PLAYING
    return attempt.clock + running * (now - attempt.clock_at).total_seconds()


def _reach(attempt: Attempt, shown: int, now: datetime) -> None:
    """Accept the browser's count of pictures shown, up to the number that the server's clock allows."""
    if attempt.state != AttemptState.READY:
        possible = min(clock.reachable(elapsed(attempt, now), attempt.rate), attempt.frame_count)
        attempt.shown = max(attempt.shown, min(shown, possible))


@transaction.atomic
def start(attempt: Attempt) -> Attempt:
    """Run the clock from the first picture not yet shown."""
    lock(attempt)
    if attempt.state in (AttemptState.READY, AttemptState.PAUSED):
        attempt.state = AttemptState.PLAYING
        attempt.clock, attempt.clock_at = attempt.shown / attempt.rate, timezone.now()
        attempt.save(update_fields=_CHANGING)
    return attempt


@transaction.atomic(savepoint=False)
def tick(attempt: Attempt, shown: int) -> Attempt:
    lock(attempt)
    if attempt.state in UNDER_WAY:
        _reach(attempt, shown, timezone.now())
        save_progress(attempt)
    return attempt


@transaction.atomic
def pause(attempt: Attempt, shown: int = 0) -> Attempt:
    tick(attempt, shown)
    if attempt.state != AttemptState.PLAYING:
        return attempt
    if attempt.pauses >= clock.MAX_PAUSES:
        return end(attempt)
    now = timezone.now()
    attempt.clock, attempt.clock_at = elapsed(attempt, now), now
    attempt.state, attempt.pauses = AttemptState.PAUSED, attempt.pauses + 1
    attempt.save(update_fields=_CHANGING)
    return attempt


def _fresh_gold(attempt: int) -> QuerySet[Segment]:
    segments = Segment.objects.filter(attempt=attempt, fresh=True, clip__packed_gold__isnull=False)
    return segments.select_related("clip").defer("packed_reference", "clip__packed_reference")


@transaction.atomic
def end(attempt: Attempt, shown: int = 0) -> Attempt:
    """End an attempt and add its points to the session.

    Only the best attempt at each level counts, so that nobody can climb a leaderboard by replaying one level.
    """
    tick(attempt, shown)
    if attempt.state not in UNDER_WAY:
        return attempt
    ended = Attempt.objects.filter(session=attempt.session_id, level=attempt.level).exclude(
        state__in=UNDER_WAY
    )
    scores.add_points(attempt.session, max(attempt.score - max((a.score for a in ended), default=0), 0))
    attempt.state = AttemptState.FINISHED if attempt.shown == attempt.frame_count else AttemptState.ABANDONED
    attempt.save(update_fields=["state"])
    for segment in _fresh_gold(attempt.pk):
        segment.attempt = attempt
        players.measure(segment)
    queueing.store(attempt.session.arcade.project)
    return attempt


def expire(project: Project) -> int:
    under_way = Attempt.objects.filter(session__arcade__project=project, stored=False, state__in=UNDER_WAY)
    left = [end(each) for each in under_way.filter(clock_at__lte=timezone.now() - queueing.IDLE)]
    if under_way.exists():
        queueing.expire(project)
    return len(left)
