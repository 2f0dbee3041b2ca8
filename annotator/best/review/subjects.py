"""The fish that a ruling is about, when no dispute holds it."""

import numpy as np

from annotator.best import selectors, store
from annotator.core.annotation import Track
from annotator.core.consensus.sightings import Question
from annotator.core.consensus.verdicts import Matter
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.same_fish import (
    SAME_DRAWING_OVERLAP,
    SAME_FISH_OVERLAP,
    best_matching_box,
    find_bystanders,
    track_overlaps,
)
from annotator.videos.models import Video


def fish_at(video: Video, frame: int, box: list[float]) -> Matter:
    """The fish at this box, for a ruling that answers no dispute.

    The previous version is tried too, because the expert may be repeating or reversing a rejection.
    """
    for best in video.best_ground_truths.all()[:2]:
        there = list(best.objects_on(frame, frame + 1).values_list("track", "x", "y", "w", "h"))
        boxes = np.array(there, dtype=float).reshape(-1, 5)[:, 1:]
        if (nearest := best_matching_box(boxes, box, SAME_FISH_OVERLAP)) is not None:
            row = best.tracks.get(pk=there[nearest][0])
            around = store.read_tracks(best, row.start, row.stop)
            fish = next(track for track in around if track.key == row.key)
            return _matter(fish, [track for track in around if track is not fish])
    raise InputError(f"The best ground truth has no fish at that box on frame {frame}.")


def new_fish(video: Video, fish: Track) -> Matter:
    best = selectors.current(video)
    if best is None:
        raise InputError("This video has no best ground truth to add a fish to. Annotate it instead.")
    if not len(fish):
        raise InputError("A new fish needs a keyframe on which it is visible.")
    around = store.read_tracks(best, int(fish.frames[0]), int(fish.frames[-1]) + 1)
    # A fish that was added just there is this very one, added again from another tab or by another expert.
    added = {row.key for row in best.tracks.filter(sources=[])}
    return _matter(fish, [track for track in around if not (track.key in added and _coincide(track, fish))])


def _coincide(one: Track, other: Track) -> bool:
    overlaps = track_overlaps(one, other)
    return len(overlaps) > 0 and bool(overlaps.mean() >= SAME_DRAWING_OVERLAP)


def _matter(fish: Track, others: list[Track]) -> Matter:
    return Matter(Question.PRESENCE, fish, find_bystanders(fish, others), Coverage.of_frames(fish.frames))
