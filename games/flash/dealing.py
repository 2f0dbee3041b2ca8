"""Laying out a try: its clips, and its target."""

from collections import defaultdict
from random import Random

import numpy as np
from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Project
from games.flash.models import Attempt, AttemptState, Clip, Segment
from games.flash.rules import dealing, levels
from games.flash.rules.reference import Source
from games.models import Session

Spans = defaultdict[int, list[tuple[int, int]]]


def level_of(number: int) -> levels.Level:
    return levels.level(number, settings.FLASH_TIME_SCALE)


def playable_clips(project: Project) -> QuerySet[Clip]:
    return Clip.servable.filter(video__project=project, fish_share__gte=dealing.FEWEST_FISH)


def deal(session: Session, number: int) -> tuple[Attempt, list[Segment]]:
    """Nothing is saved."""
    level, seen = level_of(number), _seen(session)
    candidates = _candidates(session.arcade.project, seen)
    if not candidates:
        raise InputError("There is no footage to dive into just now. Try again in a moment.")
    dealt = dealing.deal(
        candidates, level.frame_count, seeded=number == 1, event=session.event is not None, random=Random()
    )
    clips = Clip.objects.defer("packed_gold", "sizes").in_bulk([key for key, _ in dealt])
    attempt = Attempt(
        session=session, level=number, rate=level.rate, frame_count=level.frame_count, clock_at=timezone.now()
    )
    segments, first, fish_seconds = [], 0, 0.0
    for key, count in dealt:
        clip = clips[key]
        skip = dealing.best_window(clip.reference.occupied(clip.count), np.array(clip.watched), count)
        reference = clip.reference.window(skip, skip + count)
        span = _span(clip.start, clip.step, skip, count)
        fresh = not _overlaps(seen[clip.video_id], span)
        seen[clip.video_id].append(span)
        place = {"first": first, "skip": skip, "count": count}
        segments.append(
            Segment(attempt=attempt, clip=clip, packed_reference=reference.pack(), fresh=fresh, **place)
        )
        first, fish_seconds = first + count, fish_seconds + reference.fish_seconds(level.rate)
    failed = session.flash_attempts.filter(level=number, state=AttemptState.FINISHED, score__lt=F("target"))
    attempt.target = levels.target(number, fish_seconds, failed.count())
    return attempt, segments


def _candidates(project: Project, seen: Spans) -> list[dealing.Candidate]:
    clips = playable_clips(project)
    gold = set(clips.exclude(packed_gold=None).values_list("pk", flat=True))
    columns = "pk", "video", "start", "step", "count", "fish_share", "watchers", "source"
    return [
        dealing.Candidate(
            pk,
            count,
            fish_share,
            watchers,
            gold=pk in gold,
            drawn=source == Source.DRAWN,
            seen=_overlaps(seen[video], _span(start, step, 0, count)),
        )
        for pk, video, start, step, count, fish_share, watchers, source in clips.values_list(*columns)
    ]


def _seen(session: Session) -> Spans:
    """By video and frame, so that it holds when a video is cut anew."""
    shown = Segment.objects.filter(attempt__session__user=session.user_id, first__lt=F("attempt__shown"))
    spans: Spans = defaultdict(list)
    for video, start, step, skip, count, reached in shown.order_by().values_list(
        "clip__video", "clip__start", "clip__step", "skip", "count", F("attempt__shown") - F("first")
    ):
        spans[video].append(_span(start, step, skip, min(count, reached)))
    return spans


def _span(start: int, step: int, skip: int, count: int) -> tuple[int, int]:
    return start + step * skip, start + step * (skip + count)


def _overlaps(spans: list[tuple[int, int]], span: tuple[int, int]) -> int:
    return sum(start < span[1] and span[0] < stop for start, stop in spans)
