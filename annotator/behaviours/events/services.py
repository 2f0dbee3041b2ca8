"""Detected events, and experts' verdicts on them."""

from collections.abc import Sequence
from uuid import uuid4

from django.db import transaction

from annotator.behaviours.events.models import Event, EventOrigin, EventState
from annotator.core.annotation import Track, clip_tracks
from annotator.core.coverage import Coverage
from annotator.core.same_fish import find_anchored_tracks, make_anchor
from annotator.projects.models import User
from annotator.videos.models import Video


def propose(
    video: Video, start: int, stop: int, label: str, tracks: Sequence[Track], score: float | None
) -> Event | None:
    """Create an event for review. Returns None if it was proposed before, whatever the verdict was."""
    fish = clip_tracks(tracks, Coverage.span(start, stop))
    with transaction.atomic():
        Video.objects.select_for_update().get(pk=video.pk)  # so that two runs at once create only one event
        overlapping = video.events.filter(
            origin=EventOrigin.DETECTED, label__iexact=label, start__lt=stop, stop__gt=start
        )
        if any(_is_same(earlier, start, stop, fish) for earlier in overlapping):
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


def _is_same(event: Event, start: int, stop: int, fish: Sequence[Track]) -> bool:
    """A rerun moves things a little: most of the new frames, and all the new fish, must be known."""
    shared = min(stop, event.stop) - max(start, event.start)
    known = {index for anchor in event.fish for index in find_anchored_tracks(anchor, fish)}
    return 2 * shared >= stop - start and len(known) == len(fish)


def judge(event: Event, state: EventState, expert: User) -> None:
    """Confirm or dismiss an event. Setting it back to PROPOSED withdraws the verdict."""
    event.state, event.author = state, None if state == EventState.PROPOSED else expert
    event.save(update_fields=["state", "author"])
