"""Ended tries become plays in the shared schema: one for each clip, on the frames that were shown."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from annotator.clicks.plays import store_play
from annotator.clicks.selectors import watchers
from annotator.projects.models import Project
from games.flash import players
from games.flash.models import UNDER_WAY, Attempt, Click, Clip, Segment


def store_ended(project: Project) -> int:
    ended = Attempt.objects.filter(session__arcade__project=project, stored=False).exclude(
        state__in=UNDER_WAY
    )
    attempts = list(ended.select_related("session__user"))
    for attempt in attempts:
        _store(attempt, project)
    # Watchers are counted now, because consolidation may be minutes away and an event must move on from a
    # clip as soon as enough people have played it.
    played = Clip.objects.filter(segments__attempt__in=attempts)
    for video in project.videos.filter(pk__in=played.values("video")):
        counts = watchers(video)
        for clip in video.flash_clips.only("video", "start", "step", "count"):
            watched = counts[clip.cut.frames].tolist()
            Clip.objects.filter(pk=clip.pk).update(watched=watched, watchers=min(watched))
    return len(attempts)


@transaction.atomic
def _store(attempt: Attempt, project: Project) -> None:
    if not Attempt.objects.filter(pk=attempt.pk, stored=False).update(stored=True):
        return
    weight = players.publish(project, attempt.session.user)
    segments = attempt.segments.filter(first__lt=attempt.shown).select_related("clip__video")
    clicks = {segment: list(players.real_clicks(segment.pk)) for segment in segments}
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
