"""What happened to each fish between two annotations of one video.

Tracks are recognised by where they are, since their keys need not outlive a rerun.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from annotator.core.annotation import Annotation, Bools, Ints, Track
from annotator.core.geometry.contours import area
from annotator.core.same_fish import box_overlap, pair_tracks_by_frame

MOVED_BELOW = 0.9  # IoU, or the ratio of two contours' areas. Every new vote shifts a fused shape a little.


class Kind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    SPLIT = "split"
    JOINED = "joined"
    MOVED = "moved"
    EXTENDED = "extended"
    SHORTENED = "shortened"


@dataclass(frozen=True)
class Change:
    kind: Kind
    frame: int  # where it shows best
    before: tuple[Track, ...]
    after: tuple[Track, ...]
    frame_count: int  # how many frames it touches


def changes(before: Annotation, after: Annotation) -> list[Change]:
    """In the order of their frames."""
    old, new = _differing(before.tracks, after.tracks)
    shared = pair_tracks_by_frame(old, new)
    became: defaultdict[int, list[tuple[Track, Ints]]] = defaultdict(list)
    was: defaultdict[int, list[tuple[Track, Ints]]] = defaultdict(list)
    for (i, j), frames in sorted(shared.items(), key=lambda item: item[1][0]):
        became[i].append((new[j], frames))
        was[j].append((old[i], frames))
    found = []
    for i, track in enumerate(old):
        for kind, frame, count in _fate(track, became[i], Kind.REMOVED, Kind.SPLIT, Kind.SHORTENED):
            found.append(Change(kind, frame, (track,), tuple(each for each, _ in became[i]), count))
    for j, track in enumerate(new):
        for kind, frame, count in _fate(track, was[j], Kind.ADDED, Kind.JOINED, Kind.EXTENDED):
            found.append(Change(kind, frame, tuple(each for each, _ in was[j]), (track,), count))
    for (i, j), frames in shared.items():
        alone = len(became[i]) == len(was[j]) == 1
        found += _edits(old[i], new[j], np.intersect1d(old[i].frames, new[j].frames) if alone else frames)
    return sorted(found, key=lambda change: (change.frame, list(Kind).index(change.kind)))


def _differing(old: Sequence[Track], new: Sequence[Track]) -> tuple[list[Track], list[Track]]:
    """Most tracks are untouched, and need no matching."""

    def identity(track: Track) -> tuple[object, ...]:
        contours = tuple(None if each is None else each.tobytes() for each in track.contours)
        return track.taxon, track.frames.tobytes(), track.boxes.tobytes(), contours

    unclaimed = defaultdict(list)
    for track in filter(len, old):
        unclaimed[identity(track)].append(track)
    fresh = []
    for track in filter(len, new):
        if twins := unclaimed[identity(track)]:
            twins.pop()
        else:
            fresh.append(track)
    return [track for twins in unclaimed.values() for track in twins], fresh


def _fate(
    track: Track, others: Sequence[tuple[Track, Ints]], none: Kind, several: Kind, partly: Kind
) -> Iterator[tuple[Kind, int, int]]:
    """What its counterparts in the other annotation say of a track: a kind, a frame and a count."""
    if not others:
        yield none, int(track.frames[0]), len(track)
        return
    if len(others) > 1:
        yield several, int(others[1][1][0]), len(track)
    if len(own := np.setdiff1d(track.frames, np.concatenate([other.frames for other, _ in others]))):
        yield partly, int(own[0]), len(own)


def _edits(old: Track, new: Track, frames: Ints) -> Iterator[Change]:
    if old.taxon != new.taxon:
        yield Change(Kind.RENAMED, int(frames[0]), (old,), (new,), len(frames))
    a, b = (track.take(np.searchsorted(track.frames, frames)) for track in (old, new))
    overlap = box_overlap(a.boxes, b.boxes)
    if (moved := (overlap < MOVED_BELOW) | _reshaped(a, b)).any():
        worst = frames[moved][overlap[moved].argmin()]
        yield Change(Kind.MOVED, int(worst), (old,), (new,), int(moved.sum()))


def _reshaped(a: Track, b: Track) -> Bools:
    """The rows on which a contour's area changed much, or a click became a box, or the reverse."""
    areas = np.array([[0 if each is None else area(each) for each in track.contours] for track in (a, b)])
    was_drawn, is_drawn = (track.boxes[:, 2:].any(axis=1) for track in (a, b))
    return np.asarray((areas.min(axis=0) < MOVED_BELOW * areas.max(axis=0)) | (was_drawn != is_drawn))
