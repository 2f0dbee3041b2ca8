"""Behaviour events: reading them, proposing detected ones, recording experts' verdicts, and converting them
for an export.
"""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.db.models import Count, Q, QuerySet

from annotator.behaviours.models import Event, EventOrigin, EventState
from annotator.core.annotation import Coverage, Track, clip_tracks
from annotator.core.formats.interface import ClipEvent
from annotator.core.same_fish import find_anchored_tracks, make_anchor
from annotator.groundtruth.access import has_blind_task
from annotator.groundtruth.models import GroundTruth
from annotator.groundtruth.rows import Json
from annotator.projects.access import role_in_project
from annotator.projects.models import Project, Role, User
from annotator.videos.models import Video

MAX_SUGGESTIONS = 200
_CONFIRMED = Q(origin=EventOrigin.DETECTED, state=EventState.CONFIRMED)
_ACCEPTED = _CONFIRMED | Q(submitted=True, ground_truth__hidden=False)


def detected_events(project: Project) -> QuerySet[Event]:
    return Event.objects.filter(video__project=project, origin=EventOrigin.DETECTED)


def canonical_label(project: Project, label: str) -> str:
    """The spelling with which this label was first detected.

    Labels that differ only in case are one behaviour.
    """
    same = detected_events(project).filter(label__iexact=label).order_by("pk")
    return same.values_list("label", flat=True).first() or label


def count_events_by_label(project: Project) -> list[Json]:
    """For each label, how many detections are in each state."""
    counts = {state: Count("pk", filter=Q(state=state)) for state in EventState.values}
    return [
        dict(row) for row in detected_events(project).values("label").annotate(**counts).order_by("label")
    ]


def accepted_events(video: Video) -> QuerySet[Event]:
    """The events that go with the best ground truth: people's submitted events, and confirmed detections."""
    return video.events.filter(_ACCEPTED)


def events_marked_by(video: Video, author: User, free: GroundTruth | None) -> QuerySet[Event]:
    """The present events of the ground truth `free`, and the events of the author's submitted tasks."""
    tasks = Q(author=author, submitted=True, ground_truth__task_start__isnull=False)
    return video.events.filter(tasks | Q(ground_truth=free, submitted=False) if free else tasks)


def confirmed_events_for(user: User, ground_truth: GroundTruth) -> QuerySet[Event]:
    """The confirmed detections to show in the editor.

    Only experts see them, and never during a task, because a task must be an independent opinion.
    """
    video = ground_truth.video
    is_expert = (role_in_project(user, video.project_id) or Role.PLAYER) >= Role.EXPERT
    shown = is_expert and not ground_truth.stretch and not has_blind_task(user, video)
    return video.events.filter(_CONFIRMED) if shown else Event.objects.none()


def suggested_labels(user: User, video: Video) -> list[str]:
    """The project's event labels, commonest first.

    Other people's events on this video are left out, because their labels would reveal what they saw.
    """
    own = Q(author=user, origin=EventOrigin.MARKED, submitted=False)
    used = Event.objects.filter(own | (_ACCEPTED & ~Q(video=video)), video__project=video.project_id)
    ranked = used.values("label").annotate(uses=Count("pk")).order_by("-uses", "label")
    return [row["label"] for row in ranked[:MAX_SUGGESTIONS]]


def propose_event(
    video: Video, start: int, stop: int, label: str, tracks: Sequence[Track], score: float | None
) -> Event | None:
    """Create an event for review. Returns None if it was proposed before, whatever the verdict was."""
    fish = clip_tracks(tracks, Coverage.span(start, stop))
    with transaction.atomic():
        Video.objects.select_for_update().get(pk=video.pk)  # so that two runs at once create only one event
        overlapping = video.events.filter(
            origin=EventOrigin.DETECTED, label__iexact=label, start__lt=stop, stop__gt=start
        )
        if any(_is_same_event(earlier, start, stop, fish) for earlier in overlapping):
            return None
        return video.events.create(
            start=start,
            stop=stop,
            label=label,
            fish=[make_anchor(track) for track in fish],
            origin=EventOrigin.DETECTED,
            state=EventState.PROPOSED,
            score=score,
            key=uuid4().hex,
        )


def _is_same_event(event: Event, start: int, stop: int, fish: Sequence[Track]) -> bool:
    """A rerun moves things a little: most of the new frames, and all the new fish, must be known."""
    shared = min(stop, event.stop) - max(start, event.start)
    known = {index for anchor in event.fish for index in find_anchored_tracks(anchor, fish)}
    return 2 * shared >= stop - start and len(known) == len(fish)


def judge_event(event: Event, state: EventState, expert: User) -> None:
    """Confirm or dismiss an event. Setting it back to PROPOSED withdraws the verdict."""
    event.state, event.author = state, None if state == EventState.PROPOSED else expert
    event.save(update_fields=["state", "author"])


def span_seconds(video: Video, spans: Sequence[tuple[int, int]]) -> list[tuple[float, float]]:
    """When each [start, stop) range of frames begins and ends.

    A range ends where its next frame begins, which may be past the video's last frame.
    """
    seconds = video.clock.seconds(np.array(spans))
    return [(start, stop) for start, stop in seconds.round(6).tolist()]


def clip_events(video: Video, events: QuerySet[Event]) -> tuple[ClipEvent, ...]:
    rows = list(events.select_related("author"))
    if not rows:
        return ()
    times = span_seconds(video, [(row.start, row.stop) for row in rows])
    return tuple(
        ClipEvent(
            start=row.start,
            stop=row.stop,
            seconds=seconds,
            label=row.label,
            origin=row.origin,
            author=row.author.username if row.author else "",
            score=row.score,
            fish=tuple(row.fish),
        )
        for row, seconds in zip(rows, times, strict=True)
    )
