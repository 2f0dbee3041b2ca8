"""What happened to each fish between two annotations of one video.

Tracks are recognised by where they are, since their keys need not outlive a rerun.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from annotator.core.annotation import Annotation, Bools, Floats, Ints, Track
from annotator.core.geometry.boxes import centres, iou, iou_matrix
from annotator.core.geometry.contours import area
from annotator.core.geometry.matching import match
from annotator.core.linking import MIN_IOU, groups

MOVED_BELOW = 0.9  # IoU, or the ratio of two contours' areas. Every new vote shifts a fused shape a little.
MIN_SHARED = 3  # frames. Two fish that brush past each other share fewer.
MIN_SIDE = 8  # pixels, so that clicks can overlap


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


Shared = dict[tuple[int, int], Ints]
"""By old and new track, the frames on which they are the same fish."""


def changes(before: Annotation, after: Annotation) -> list[Change]:
    """In the order of their frames."""
    old, new = _differing(before.tracks, after.tracks)
    shared = _shared(old, new)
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


def _padded(boxes: Floats) -> Floats:
    sides = np.maximum(boxes[:, 2:], MIN_SIDE)
    return np.hstack([centres(boxes) - sides / 2, sides])


def _by_frame(tracks: Sequence[Track]) -> dict[int, tuple[Floats, Ints]]:
    frames = np.concatenate([track.frames for track in tracks])
    boxes = _padded(np.concatenate([track.boxes for track in tracks]))
    owners = np.repeat(np.arange(len(tracks)), list(map(len, tracks)))
    return {int(frames[rows[0]]): (boxes[rows], owners[rows]) for rows in groups(frames)}


def _shared(old: Sequence[Track], new: Sequence[Track]) -> Shared:
    if not (old and new):
        return {}
    then, now = _by_frame(old), _by_frame(new)
    together = defaultdict(list)
    for frame in sorted(then.keys() & now.keys()):
        (old_boxes, old_owners), (new_boxes, new_owners) = then[frame], now[frame]
        rows, columns = match(iou_matrix(old_boxes, new_boxes), MIN_IOU)
        for pair in zip(old_owners[rows].tolist(), new_owners[columns].tolist(), strict=True):
            together[pair].append(frame)
    return {
        (i, j): np.array(frames)
        for (i, j), frames in together.items()
        if len(frames) >= min(MIN_SHARED, len(old[i]), len(new[j]))
    }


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
    overlap = iou(_padded(a.boxes), _padded(b.boxes))
    if (moved := (overlap < MOVED_BELOW) | _reshaped(a, b)).any():
        worst = frames[moved][overlap[moved].argmin()]
        yield Change(Kind.MOVED, int(worst), (old,), (new,), int(moved.sum()))


def _reshaped(a: Track, b: Track) -> Bools:
    areas = np.array([[0 if each is None else area(each) for each in track.contours] for track in (a, b)])
    return areas.min(axis=0) < MOVED_BELOW * areas.max(axis=0)
