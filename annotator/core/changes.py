"""Works out what happened to each fish between two annotations of one video.

Tracks are recognised by where they are, since their keys need not outlive a rerun.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from annotator.core.annotation import Annotation, Bools, Ints, Track
from annotator.core.geometry.contours import contour_area
from annotator.core.same_fish import box_overlap, pair_tracks_by_frame

# A shape has moved if its overlap with the old one, or the ratio of their contours' areas, is below this. It
# is under 1 because every new vote shifts a fused shape a little.
MOVED_BELOW = 0.9


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    SPLIT = "split"
    JOINED = "joined"
    MOVED = "moved"
    EXTENDED = "extended"
    SHORTENED = "shortened"


@dataclass(frozen=True)
class TrackChange:
    kind: ChangeKind
    frame: int  # the frame on which it shows best
    before: tuple[Track, ...]
    after: tuple[Track, ...]
    frame_count: int  # how many frames it touches


def find_track_changes(before: Annotation, after: Annotation) -> list[TrackChange]:
    """Every change from `before` to `after`, in the order of their frames."""
    old, new = _tracks_without_twin(before.tracks, after.tracks)
    shared = pair_tracks_by_frame(old, new)
    successors: defaultdict[int, list[tuple[Track, Ints]]] = defaultdict(list)
    predecessors: defaultdict[int, list[tuple[Track, Ints]]] = defaultdict(list)
    for (i, j), frames in sorted(shared.items(), key=lambda item: item[1][0]):
        successors[i].append((new[j], frames))
        predecessors[j].append((old[i], frames))
    found = []
    for i, track in enumerate(old):
        for kind, frame, count in _presence_changes(
            track, successors[i], ChangeKind.REMOVED, ChangeKind.SPLIT, ChangeKind.SHORTENED
        ):
            found.append(TrackChange(kind, frame, (track,), tuple(each for each, _ in successors[i]), count))
    for j, track in enumerate(new):
        for kind, frame, count in _presence_changes(
            track, predecessors[j], ChangeKind.ADDED, ChangeKind.JOINED, ChangeKind.EXTENDED
        ):
            found.append(
                TrackChange(kind, frame, tuple(each for each, _ in predecessors[j]), (track,), count)
            )
    for (i, j), frames in shared.items():
        one_to_one = len(successors[i]) == len(predecessors[j]) == 1
        found += _name_and_shape_changes(
            old[i], new[j], np.intersect1d(old[i].frames, new[j].frames) if one_to_one else frames
        )
    return sorted(found, key=lambda change: (change.frame, list(ChangeKind).index(change.kind)))


def _tracks_without_twin(old: Sequence[Track], new: Sequence[Track]) -> tuple[list[Track], list[Track]]:
    """The old and the new tracks that have no exact twin. Most have one, and need no matching."""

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


def _presence_changes(
    track: Track,
    counterparts: Sequence[tuple[Track, Ints]],
    if_none: ChangeKind,
    if_several: ChangeKind,
    if_partly: ChangeKind,
) -> Iterator[tuple[ChangeKind, int, int]]:
    """The kind, frame and frame count of each change that a track's counterparts show.

    The counterparts are the tracks in the other annotation that are the same fish. The three kinds are those
    to report if there are none, if there are several, and if they cover only part of the track.
    """
    if not counterparts:
        yield if_none, int(track.frames[0]), len(track)
        return
    if len(counterparts) > 1:
        yield if_several, int(counterparts[1][1][0]), len(track)
    if len(
        uncovered := np.setdiff1d(track.frames, np.concatenate([other.frames for other, _ in counterparts]))
    ):
        yield if_partly, int(uncovered[0]), len(uncovered)


def _name_and_shape_changes(old: Track, new: Track, frames: Ints) -> Iterator[TrackChange]:
    if old.taxon != new.taxon:
        yield TrackChange(ChangeKind.RENAMED, int(frames[0]), (old,), (new,), len(frames))
    a, b = (track.take(np.searchsorted(track.frames, frames)) for track in (old, new))
    overlap = box_overlap(a.boxes, b.boxes)
    if (moved := (overlap < MOVED_BELOW) | _reshaped_rows(a, b)).any():
        worst = frames[moved][overlap[moved].argmin()]
        yield TrackChange(ChangeKind.MOVED, int(worst), (old,), (new,), int(moved.sum()))


def _reshaped_rows(a: Track, b: Track) -> Bools:
    """The rows on which a contour's area changed much, or a click became a box, or the reverse."""
    areas = np.array(
        [[0 if each is None else contour_area(each) for each in track.contours] for track in (a, b)]
    )
    was_drawn, is_drawn = (track.boxes[:, 2:].any(axis=1) for track in (a, b))
    return np.asarray((areas.min(axis=0) < MOVED_BELOW * areas.max(axis=0)) | (was_drawn != is_drawn))
