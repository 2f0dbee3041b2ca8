"""A try's life: dealt, started, paused, ended. Doing any step twice is harmless."""

from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Project
from annotator.projects.prepared import PreparedQuery, PreparedUpdate
from games.flash import dealing, players, queueing
from games.flash.models import UNDER_WAY, Attempt, AttemptState, Segment
from games.flash.rules import clock, levels
from games.models import Session
from games.scores import add_points

CLICK_REQUESTS_A_SECOND = 30  # for each web process, which leaves it time for everything else
LONGEST_LEVEL = timedelta(seconds=levels.level(1).seconds)
_CHANGING = ["state", "shown", "clock", "clock_at", "pauses", "score", "click_count"]


def open_level(attempts: list[Attempt]) -> int:
    return min(max((each.level for each in attempts if each.passed), default=0) + 1, levels.LEVEL_COUNT)


def begin(session: Session, level: int) -> Attempt:
    """A new try, or the one under way at this level, paused. One under way at another level ends."""
    if level > open_level(list(session.flash_attempts.all())):
        raise InputError(f"Level {level} is not open yet. Pass level {level - 1} first.")
    for current in session.flash_attempts.filter(state__in=UNDER_WAY):
        if current.level != level or current.segments.filter(clip__pack="").exists():
            end(current)
        elif pause(current).state in UNDER_WAY:
            return current
    attempt, segments = dealing.deal(session, level)
    with transaction.atomic():
        Session.objects.select_for_update(no_key=True).get(pk=session.pk)
        if twin := session.flash_attempts.filter(state__in=UNDER_WAY).first():
            return twin  # dealt to the same request, sent twice
        attempt.save()
        Segment.objects.bulk_create(segments)
        queueing.expire(session.arcade.project)
    return attempt


@PreparedQuery
def _locked(pk: int) -> QuerySet[Attempt, Any]:
    return Attempt.objects.select_for_update(no_key=True).filter(pk=pk).order_by().values(*_CHANGING)


@PreparedUpdate
def _progress(pk: int, shown: int, score: int, clicks: int) -> tuple[QuerySet[Attempt], dict[str, Any]]:
    return Attempt.objects.filter(pk=pk), {"shown": shown, "score": score, "click_count": clicks}


def lock(attempt: Attempt) -> None:
    for name, value in _locked.or_404(attempt.pk).items():
        setattr(attempt, name, value)


def save_progress(attempt: Attempt) -> None:
    _progress(attempt.pk, attempt.shown, attempt.score, attempt.click_count)


def elapsed(attempt: Attempt, now: datetime) -> float:
    running = attempt.state == AttemptState.PLAYING
    return attempt.clock + running * (now - attempt.clock_at).total_seconds()


def _reach(attempt: Attempt, shown: int, now: datetime) -> None:
    """Believe the browser about how far it has got, as far as the clock allows."""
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


def click_gap() -> float:
    """Counted over the whole server. A try that was left stays "playing", so only recent ones count."""
    begun = Attempt.objects.filter(stored=False, clock_at__gt=timezone.now() - LONGEST_LEVEL)
    playing = begun.filter(state=AttemptState.PLAYING).count()
    return clock.click_gap(playing, CLICK_REQUESTS_A_SECOND * settings.WEB_WORKERS)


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


@transaction.atomic
def end(attempt: Attempt, shown: int = 0) -> Attempt:
    """Only a level's best try counts toward the session, so that replaying one level wins no leaderboard."""
    tick(attempt, shown)
    if attempt.state not in UNDER_WAY:
        return attempt
    ended = attempt.session.flash_attempts.filter(level=attempt.level).exclude(state__in=UNDER_WAY)
    add_points(attempt.session, max(attempt.score - ended.aggregate(best=Max("score", default=0))["best"], 0))
    attempt.state = AttemptState.FINISHED if attempt.shown == attempt.frame_count else AttemptState.ABANDONED
    attempt.save(update_fields=["state"])
    for segment in attempt.segments.filter(fresh=True).exclude(clip__packed_gold=None).select_related("clip"):
        players.measure(segment)
    queueing.store(attempt.session.arcade.project)
    return attempt


def expire(project: Project) -> int:
    under_way = Attempt.objects.filter(session__arcade__project=project, stored=False, state__in=UNDER_WAY)
    left = [end(each) for each in under_way.filter(clock_at__lte=timezone.now() - queueing.IDLE)]
    if under_way.exists():
        queueing.expire(project)
    return len(left)
