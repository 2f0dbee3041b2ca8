"""Laying out a try: its clips, and its target."""

from collections import defaultdict
from random import Random
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.projects.models import Project
from games.flash.models import Attempt, Clip, Segment
from games.flash.rules import levels
from games.flash.rules.clips import ReferenceSource
from games.models import Session

Spans = defaultdict[int, list[tuple[int, int]]]


def scaled_level(number: int) -> levels.FlashLevel:
    return levels.make_level(number, settings.FLASH_TIME_SCALE)


def playable_clips(project: Project | int) -> QuerySet[Clip]:
    return Clip.servable.filter(video__project=project, fish_share__gte=levels.MIN_FISH_SHARE)


def deal_attempt(session: Session, number: int, failures: int) -> tuple[Attempt, list[Segment]]:
    """Lay out an attempt and its segments, without saving them.

    `failures` is the number of the session's failed attempts at this level.
    """
    level, seen = scaled_level(number), _seen_spans(session)
    candidates = _candidate_clips(session.arcade.project, seen)
    if not candidates:
        raise InputError("There is no footage to dive into just now. Try again in a moment.")
    dealt = levels.choose_clips(
        candidates, level.frame_count, seeded=number == 1, event=session.event is not None, random=Random()
    )
    clips = Clip.objects.defer("packed_gold", "sizes").in_bulk({key for key, _ in dealt})
    attempt = Attempt(
        session=session, level=number, rate=level.rate, frame_count=level.frame_count, clock_at=timezone.now()
    )
    segments, first, fish_seconds = [], 0, 0.0
    for key, count in dealt:
        clip = clips[key]
        whole = clip.reference
        skip = levels.best_window(whole.occupied(clip.count), np.array(clip.watched), count)
        reference = whole.window(skip, skip + count)
        span = _frame_span(clip.start, clip.step, skip, count)
        fresh = not _count_overlaps(seen[clip.video_id], span)
        seen[clip.video_id].append(span)
        place = {"first": first, "skip": skip, "count": count}
        segments.append(
            Segment(attempt=attempt, clip=clip, packed_reference=reference.pack(), fresh=fresh, **place)
        )
        first, fish_seconds = first + count, fish_seconds + reference.fish_seconds(level.rate)
    attempt.target = levels.target_score(number, fish_seconds, failures)
    return attempt, segments


def _playable_rows(project: int) -> QuerySet[Clip, Any]:
    columns = "pk", "video", "start", "step", "count", "fish_share", "watchers", "source", "gold"
    return playable_clips(project).annotate(gold=Q(packed_gold__isnull=False)).values_list(*columns)


def _shown_segments(user: int) -> QuerySet[Segment, Any]:
    shown = Segment.objects.filter(attempt__session__user=user, first__lt=F("attempt__shown")).order_by()
    reached = F("attempt__shown") - F("first")
    return shown.values_list("clip__video", "clip__start", "clip__step", "skip", "count", reached)


def _candidate_clips(project: Project, seen: Spans) -> list[levels.CandidateClip]:
    return [
        levels.CandidateClip(
            pk,
            count,
            fish_share,
            watchers,
            gold=gold,
            drawn=source == ReferenceSource.DRAWN,
            seen=_count_overlaps(seen[video], _frame_span(start, step, 0, count)),
        )
        for pk, video, start, step, count, fish_share, watchers, source, gold in _playable_rows(project.pk)
    ]


def _seen_spans(session: Session) -> Spans:
    """The ranges of frames that the player has seen, by video. They stay valid when a video is cut again."""
    spans: Spans = defaultdict(list)
    for video, start, step, skip, count, reached in _shown_segments(session.user_id):
        spans[video].append(_frame_span(start, step, skip, min(count, reached)))
    return spans


def _frame_span(start: int, step: int, skip: int, count: int) -> tuple[int, int]:
    return start + step * skip, start + step * (skip + count)


def _count_overlaps(spans: list[tuple[int, int]], span: tuple[int, int]) -> int:
    return sum(start < span[1] and span[0] < stop for start, stop in spans)
