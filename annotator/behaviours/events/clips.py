"""Events as an export takes them."""

from django.db.models import QuerySet

from annotator.behaviours.events.models import Event
from annotator.core.formats.base import ClipEvent
from annotator.videos.frames import frame_times
from annotator.videos.models import Video


def clip_events(video: Video, events: QuerySet[Event]) -> tuple[ClipEvent, ...]:
    rows = list(events.select_related("author"))
    if not rows:
        return ()
    times = frame_times(video)
    last = len(times) - 1

    def seconds(frame: int) -> float:
        """An event ends where the next frame begins, which may be past the video's last."""
        beyond = max(frame - last, 0) / video.frame_rate
        return round(float(times[min(frame, last)] + beyond), 6)

    return tuple(
        ClipEvent(
            start=row.start,
            stop=row.stop,
            seconds=(seconds(row.start), seconds(row.stop)),
            label=row.label,
            origin=row.origin,
            author=row.author.username if row.author else "",
            score=row.score,
            fish=tuple(row.fish),
        )
        for row in rows
    )
