"""What comes of an ended attempt: the player's quality, a stored play for each clip that was shown, and a
bonus for each missed fish that other players confirm.

Quality is S_GT on the gold that the player had not seen before, and S_u over all of it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from annotator.clicks.selectors import click_verdicts, watchers_per_frame
from annotator.clicks.services import set_player_quality, store_play
from annotator.core.clicks import ClickVerdict
from annotator.projects.models import Project, User
from annotator.videos.models import Video
from games.flash.models import UNDER_WAY, Attempt, Click, Clip, Preferences, Segment
from games.flash.rules import scoring
from games.flash.rules.clips import ClipReference
from games.flash.rules.scoring import CONFIRMED_POINTS, ClickOutcome, PlayerClick, QualityMeasure
from games.models import Session
from games.scores import add_points


@dataclass(frozen=True)
class PlayerQuality:
    plays: int
    objects: int
    by_measure: dict[str, float | None]  # S_u


def real_clicks(segment: int) -> QuerySet[Click]:
    """A segment's clicks on frames that were on screen, in the same order as in its play."""
    return Click.objects.filter(segment=segment).exclude(outcome=ClickOutcome.TIMING)


def measure_segment(segment: Segment) -> None:
    clip = segment.clip
    if not segment.fresh or clip.packed_gold is None:
        return
    gold = ClipReference.unpack(clip.packed_gold).window(segment.skip, segment.skip + segment.shown)
    marks = [
        PlayerClick(each.index - segment.first, each.x, each.y, each.confirmed)
        for each in real_clicks(segment.pk)
    ]
    segment.quality = scoring.play_quality(gold, marks, segment.attempt.rate, all_fish=clip.all_fish)
    segment.gold_objects = len(gold)
    segment.save(update_fields=["quality", "gold_objects"])


def _measured_segments(project: int, user: int | None) -> QuerySet[Segment, Any]:
    whose = Q(attempt__session__user=user) if user else Q()
    rows = Segment.objects.filter(whose, attempt__session__arcade__project=project, gold_objects__gt=0)
    return rows.values_list("attempt__session__user", "quality", "gold_objects")


def player_qualities(project: Project, user: User | None = None) -> dict[int, PlayerQuality]:
    """The quality of each player who has played some gold, by user id."""
    plays: defaultdict[int, list[tuple[Any, int]]] = defaultdict(list)
    for player, by_measure, objects in _measured_segments(project.pk, user.pk if user else None):
        plays[player].append((by_measure, objects))
    return {
        player: PlayerQuality(
            len(own),
            sum(objects for _, objects in own),
            {
                each.value: scoring.overall_quality((by_measure[each], n) for by_measure, n in own)
                for each in QualityMeasure
            },
        )
        for player, own in plays.items()
    }


def player_quality(project: Project, user: User, by: QualityMeasure) -> float | None:
    found = player_qualities(project, user).get(user.pk)
    return found.by_measure[by] if found else None


def project_measure(project: Project) -> QualityMeasure:
    return QualityMeasure((Preferences.objects.filter(project=project).first() or Preferences()).measure)


def publish_quality(project: Project, user: User) -> float | None:
    """Make the player's S_u the weight of all their plays."""
    weight = player_quality(project, user, project_measure(project))
    if weight is not None:
        set_player_quality(user, project, weight)
    return weight


def store_ended_attempts(project: Project) -> int:
    ended = Attempt.objects.filter(session__arcade__project=project, stored=False).exclude(
        state__in=UNDER_WAY
    )
    attempts = list(ended.select_related("session__user"))
    for attempt in attempts:
        _store_attempt(attempt, project)
    # Watchers are counted now, because consolidation may be minutes away and an event must move on from a
    # clip as soon as enough people have played it.
    played = Clip.objects.filter(segments__attempt__in=attempts)
    for video in project.videos.filter(pk__in=played.values("video")):
        counts = watchers_per_frame(video)
        for clip in video.flash_clips.only("video", "start", "step", "count"):
            watched = counts[clip.cut.frames].tolist()
            Clip.objects.filter(pk=clip.pk).update(watched=watched, watchers=min(watched))
    return len(attempts)


@transaction.atomic
def _store_attempt(attempt: Attempt, project: Project) -> None:
    if not Attempt.objects.filter(pk=attempt.pk, stored=False).update(stored=True):
        return
    weight = publish_quality(project, attempt.session.user)
    segments = attempt.segments.filter(first__lt=attempt.shown).select_related("clip__video")
    clicks = {segment: list(real_clicks(segment.pk)) for segment in segments}
    last_tap = max((segment.first for segment, own in clicks.items() if own), default=0)
    for segment, own in clicks.items():
        _store_segment(segment, own, weight, stayed=segment.first < last_tap)
    attempt.segments.update(packed_reference=b"")


def _store_segment(segment: Segment, clicks: Sequence[Click], weight: float | None, *, stayed: bool) -> None:
    video, attempt = segment.clip.video, segment.attempt
    shown = segment.frames[: segment.shown]
    frames = shown[[each.index - segment.first for each in clicks]]
    points = np.reshape([(each.x, each.y) for each in clicks], (-1, 2)) * (video.width, video.height)
    segment.play = store_play(
        video, attempt.session.user, shown, attempt.rate, frames, points, weight, stayed=stayed
    )
    segment.save(update_fields=["play"])


_CONFIRMED = {ClickVerdict.CONFIRMED: True, ClickVerdict.CONTRADICTED: False, ClickVerdict.UNKNOWN: None}


def apply_click_verdicts(video: Video) -> None:
    """Record which clicks on no known fish other players have confirmed or contradicted.

    A confirmed click earns a bonus once, and it is never taken back.
    """
    doubted = Click.objects.filter(segment__clip__video=video, fish=None).values("segment")
    segments = Segment.objects.filter(pk__in=doubted).select_related("play", "attempt__session__user")
    for segment in segments.exclude(play=None):
        assert segment.play
        changed = []
        for click, verdict in zip(real_clicks(segment.pk), click_verdicts(segment.play), strict=True):
            if click.fish is None and click.confirmed != _CONFIRMED[verdict]:
                click.confirmed = _CONFIRMED[verdict]
                changed.append(click)
        if changed:
            _record_verdicts(segment, changed, video)


@transaction.atomic
def _record_verdicts(segment: Segment, clicks: list[Click], video: Video) -> None:
    Click.objects.bulk_update(clicks, ["confirmed"])
    found = segment.clicks.filter(confirmed=True, outcome=ClickOutcome.MISS, bonus=0).update(
        bonus=CONFIRMED_POINTS
    )
    add_points(segment.attempt.session, found * CONFIRMED_POINTS)
    if segment.gold_objects:
        measure_segment(segment)
        publish_quality(video.project, segment.attempt.session.user)


def collect_bonus_news(session: Session) -> dict[str, int]:
    """Return the player's untold bonuses from all their sessions in this project, and mark them told."""
    theirs = Attempt.objects.filter(session__arcade=session.arcade_id, session__user=session.user_id)
    photos = Click.objects.filter(attempt__in=theirs, bonus__gt=0, told=False).update(told=True)
    return {"photos": photos, "points": photos * CONFIRMED_POINTS}
