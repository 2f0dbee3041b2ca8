"""Events as an export takes them."""

from collections.abc import Sequence

import numpy as np
from django.db.models import QuerySet

from annotator.behaviours.events.models import Event
from annotator.core.formats.base import ClipEvent
from annotator.videos.frames import frame_times
from annotator.videos.models import Video


def span_seconds(video: Video, spans: Sequence[tuple[int, int]]) -> list[tuple[float, float]]:
    """When each [start, stop) range of frames begins and ends.

    A range ends where its next frame begins, which may be past the video's last frame.
    """
    times, frames = frame_times(video), np.array(spans)
    last = len(times) - 1
    seconds = times[np.minimum(frames, last)] + np.maximum(frames - last, 0) / video.frame_rate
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
