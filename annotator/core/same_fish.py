"""Decides whether two marks, or two tracks, show the same fish.

Track keys do not outlive a split, a merge or a rerun, so a fish is always recognised by where it is. Every
such decision uses one measure, `box_overlap`, and one of the thresholds below.

The editor finds the fish of an event by the same rule (frontend/src/model/events.ts). Both run
tests/cases/same_fish.json.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, Self

import numpy as np

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import box_centres, iou, match_one_to_one

# Thresholds of `box_overlap`, from the loosest to the strictest.
TOUCHING_OVERLAP = 0.1  # on one frame, for tracks that also agree on the frames around it
SAME_CANDIDATE_OVERLAP = 0.25  # the mean, over time and over people, at which fusion groups marks
SAME_FISH_OVERLAP = 0.3  # the usual one: two marks are on one fish, however loosely they were drawn
SAME_CROP_OVERLAP = 0.4  # a crop shows the fish of a track
SAME_PLACE_OVERLAP = 0.5  # a machine's new result repeats its earlier one
SAME_DRAWING_OVERLAP = 0.6  # the mean at which a new track is an existing one, drawn again

CLICK_SIZE = 16.0  # the pixels that a click spans when there is no box to lend it a size
COMPARED_FRAMES = 25  # two tracks are compared locally over this many frames before and after a frame
NEGLIGIBLE_FRAMES = 5  # so few frames, as at a track's ends, are not worth an expert's time
MIN_SHARED_FRAMES = 3  # two fish that only brush past each other overlap on fewer
MOSTLY_MATCHED = 0.75  # of two paths' shared frames: matching on so many, they match on the others too
MAX_ANCHOR_BOXES = 300
BOX_GROWTH = 1.5  # boxes are grown by this factor to find neighbours, so that a lagging box is still one
MAX_NEIGHBOURS = 500  # of the average mark. Only a pile of copies has more, and it would fill the memory.
_PAIRS_PER_BATCH = 500_000


def box_overlap(a: Floats, b: Floats, click_size: Floats | float = CLICK_SIZE) -> Floats:
    """The IoU of boxes, row by row and with broadcasting, extended to clicks.

    A click takes the size of the box that it is compared with. Two clicks both take `click_size`.
    """
    if a[..., 2:].all() and b[..., 2:].all():
        return iou(a, b)
    size = np.maximum(a[..., 2:], b[..., 2:])
    size = np.where(size == 0, click_size, size)

    def with_size(boxes: Floats) -> Floats:
        sides = np.where(boxes[..., 2:] == 0, size, boxes[..., 2:])
        return np.concatenate([box_centres(boxes) - sides / 2, sides], axis=-1)

    return iou(with_size(a), with_size(b))


def best_matching_box(boxes: Floats, box: Sequence[float] | Floats, at_least: float) -> int | None:
    """The row of `boxes` that overlaps `box` most, or None if none overlaps it by `at_least`."""
    if not len(boxes):
        return None
    overlaps = box_overlap(boxes, np.asarray(box, dtype=np.float64))
    best = int(overlaps.argmax())
    return best if overlaps[best] >= at_least else None


def grow_boxes(boxes: Floats, click_size: Floats | float = CLICK_SIZE) -> Floats:
    """The boxes enlarged by BOX_GROWTH about their centres. A click is first given `click_size`."""
    sides = np.where(boxes[:, 2:] == 0, click_size, boxes[:, 2:]) * BOX_GROWTH
    return np.hstack([box_centres(boxes) - sides / 2, sides])


def find_neighbouring_boxes(
    frames: Ints, boxes: Floats, owners: Ints, click_size: Floats | float = CLICK_SIZE
) -> Iterator[tuple[Ints, Ints]]:
    """Batches of pairs of rows that are worth comparing, with the lower row first.

    Such rows are on one frame, have different `owners`, and touch once their boxes are grown. They are found
    by a sweep along x, so that a school of fish does not cost the square of its size.
    """
    grown = grow_boxes(boxes, click_size)
    left, top = grown[:, 0], grown[:, 1]
    right, bottom = left + grown[:, 2], top + grown[:, 3]
    # Complex numbers sort by real and then imaginary part: by frame, then x, with no loss of precision.
    order = np.lexsort((left, frames))
    stops = np.searchsorted((frames + 1j * left)[order], (frames + 1j * right)[order], side="right")
    counts = stops - np.arange(len(order)) - 1
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _PAIRS_PER_BATCH)) + 1
    found = 0
    for batch in np.split(np.arange(len(order)), cuts):
        n = counts[batch]
        first = np.repeat(batch, n)
        second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(n) - n, n)
        a, b = order[first], order[second]
        near = (owners[a] != owners[b]) & (top[a] <= bottom[b]) & (top[b] <= bottom[a])
        found += int(near.sum())
        if 2 * found > MAX_NEIGHBOURS * len(frames):
            raise InputError(
                f"Objects near frame {frames[a[0]]} each touch more than {MAX_NEIGHBOURS} others, "
                "which is too many to match. Remove the duplicates."
            )
        yield np.minimum(a, b)[near], np.maximum(a, b)[near]


class BoxesByFrame:
    """Looks up the boxes that some tracks have on a frame."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        frames = np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)])
        order = np.argsort(frames, kind="stable")
        self.frames = frames[order]
        self._boxes = np.concatenate([np.empty((0, 4)), *(track.boxes for track in tracks)])[order]
        self._track_numbers = np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])[order]

    def on_frame(self, frame: int) -> tuple[Floats, Ints]:
        """The boxes on this frame, and the number of the track that each belongs to."""
        rows = slice(self.frames.searchsorted(frame), self.frames.searchsorted(frame + 1))
        return self._boxes[rows], self._track_numbers[rows]


def track_overlaps(one: Track, other: Track) -> Floats:
    """The overlap of two tracks on each frame that both are on."""
    return _path_overlaps(FishPath.from_track(one), FishPath.from_track(other))[1]


def pair_tracks_by_frame(old: Sequence[Track], new: Sequence[Track]) -> dict[tuple[int, int], Ints]:
    """For the numbers of an old and a new track, the frames on which the two are the same fish.

    The boxes of each frame are matched one to one. Pairs that only brush past each other are left out.
    """
    old_index, new_index = BoxesByFrame(old), BoxesByFrame(new)
    matched_frames = defaultdict(list)
    for frame in np.intersect1d(old_index.frames, new_index.frames).tolist():
        old_boxes, old_tracks = old_index.on_frame(frame)
        new_boxes, new_tracks = new_index.on_frame(frame)
        rows, columns = match_one_to_one(box_overlap(old_boxes[:, None], new_boxes[None]), SAME_FISH_OVERLAP)
        for pair in zip(old_tracks[rows].tolist(), new_tracks[columns].tolist(), strict=True):
            matched_frames[pair].append(frame)
    return {
        (i, j): np.array(frames)
        for (i, j), frames in matched_frames.items()
        if len(frames) >= min(MIN_SHARED_FRAMES, len(old[i]), len(new[j]))
    }


Anchor = Mapping[str, Any]
"""A fish as an event stores it: `frames`, and in `boxes` an (x, y, w, h) for each of them."""


def make_anchor(track: Track) -> dict[str, Any]:
    """An `Anchor` whose boxes are spread evenly over the track."""
    rows = np.linspace(0, len(track) - 1, min(len(track), MAX_ANCHOR_BOXES)).round().astype(np.int64)
    return {"frames": track.frames[rows].tolist(), "boxes": track.boxes[rows].round(2).tolist()}


def find_anchored_tracks(anchor: Anchor, tracks: Sequence[Track]) -> list[int]:
    """The numbers of the tracks that follow an event's fish.

    The track that overlaps the anchor most is taken. Then the search is repeated on the frames where that
    track is absent, so that every piece of a split track is found.
    """
    frames, boxes = np.array(anchor["frames"]), np.array(anchor["boxes"], dtype=np.float64)
    first, last = frames.min(), frames.max()
    overlaps = {
        number: _anchor_overlaps(track, frames, boxes)
        for number, track in enumerate(tracks)
        if len(track) and track.frames[0] <= last and track.frames[-1] >= first
    }
    found, unclaimed = [], np.ones(len(frames), dtype=np.bool_)
    while overlaps:
        totals = {number: np.nansum(each[unclaimed]) for number, each in overlaps.items()}
        best = max(totals, key=totals.__getitem__)
        if not totals[best]:
            break
        found.append(best)
        unclaimed &= np.isnan(overlaps.pop(best))
    return sorted(found)


def _anchor_overlaps(track: Track, frames: Ints, boxes: Floats) -> Floats:
    """The overlap with each box of an anchor: NaN where the track is absent, and 0 where it is elsewhere."""
    rows = np.minimum(np.searchsorted(track.frames, frames), len(track) - 1)
    overlaps = box_overlap(track.boxes[rows], boxes)
    return np.where(track.frames[rows] == frames, overlaps * (overlaps >= SAME_FISH_OVERLAP), np.nan)


@dataclass(frozen=True, eq=False)
class FishPath:
    """Where a fish is on each frame. An edited fish is known by its boxes both before and after the edit."""

    frames: Ints
    box_versions: tuple[Floats, ...]

    @classmethod
    def from_track(cls, track: Track) -> Self:
        return cls(track.frames, (track.boxes,))

    @cached_property
    def ends(self) -> tuple[int, int]:
        """Its first and its last frame."""
        return int(self.frames[0]), int(self.frames[-1])


def find_bystanders(fish: Track, others: Sequence[Track]) -> tuple[Track, ...]:
    """Those of `others` that could be mistaken for `fish`, cut down to its frames."""
    path = FishPath.from_track(fish)
    close = (other for other in others if _score_agreement(path, FishPath.from_track(other)))
    return tuple(other.take(np.isin(other.frames, fish.frames)) for other in close)


def locate_fish_by_frame(
    wanted: FishPath, bystanders: Sequence[FishPath], fish: Sequence[FishPath]
) -> dict[int, int]:
    """Finds the fish of an expert's ruling in a later consensus: by frame, in order, its number in `fish`.

    `bystanders` are the other fish that were close by when the expert ruled. Each claims its own fish first,
    so that a neighbour is not taken for the wanted fish even when the marks of that one are gone.
    """
    scores: defaultdict[int, dict[int, float]] = defaultdict(dict)  # by frame, then by number in `fish`
    first, last = wanted.ends
    for number in [n for n, path in enumerate(fish) if path.ends[0] <= last and first <= path.ends[1]]:
        for frame, score in _score_agreement(wanted, fish[number]).items():
            scores[frame][number] = score
    close = {number for row in scores.values() for number in row}
    claims = [{number: _score_agreement(each, fish[number]) for number in close} for each in bystanders]

    found, claimed = {}, set()
    for frame, row in sorted(scores.items()):
        rivals = [[claim[number].get(frame, 0) for number in row] for claim in claims]
        table = np.array([[score - 1e-6 for score in row.values()], *rivals])  # a bystander wins a tie
        for claimant, column in zip(*match_one_to_one(table**2, 1e-9), strict=True):
            if claimant == 0:
                found[frame] = list(row)[column]
            else:
                claimed.add((frame, list(row)[column]))

    for number, count in Counter(found.values()).items():
        shared = np.intersect1d(wanted.frames, fish[number].frames, assume_unique=True).tolist()
        if count >= MOSTLY_MATCHED * len(shared):  # it is the same fish, with a few boxes astray
            found |= {f: number for f in shared if f not in found and (f, number) not in claimed}
        elif count <= NEGLIGIBLE_FRAMES and 2 * count < len(shared):  # it only passes by
            found = {frame: other for frame, other in found.items() if other != number}
    return dict(sorted(found.items()))


def score_over_time(now: Floats, whole: Floats, before: Floats, after: Floats) -> tuple[Floats, Floats]:
    """Judges two tracks on a frame by their overlap there and their mean overlaps over time.

    `whole` is the mean over all their shared frames, and `before` and `after` are the means over
    COMPARED_FRAMES. The first result says whether they may be one fish. Agreeing on one side is enough for
    that, because two fish may have been swapped on this very frame. The second result ranks rival pairs.
    """
    return (whole + np.maximum(before, after)) / 2, whole + (before + after) / 2 + now


def _score_agreement(one: FishPath, other: FishPath) -> dict[int, float]:
    """How well two paths agree, on each frame where they may be one fish."""
    if one.frames[0] > other.frames[-1] or other.frames[0] > one.frames[-1]:
        return {}
    frames, now = _path_overlaps(one, other)
    if not now.any():
        return {}
    running, at = np.concatenate([[0], np.cumsum(now)]), np.arange(len(now))
    low, high = np.maximum(at - COMPARED_FRAMES, 0), np.minimum(at + COMPARED_FRAMES + 1, len(now))
    before = (running[at + 1] - running[low]) / (at + 1 - low)
    after = (running[high] - running[at]) / (high - at)
    affinity, score = score_over_time(now, now.mean(keepdims=True), before, after)
    likely = (now >= TOUCHING_OVERLAP) & (affinity >= SAME_FISH_OVERLAP)
    return dict(zip(frames[likely].tolist(), score[likely].tolist(), strict=True))


def _path_overlaps(one: FishPath, other: FishPath) -> tuple[Ints, Floats]:
    """The frames that both paths are on, and on each the best overlap of any versions of their boxes."""
    frames, i, j = np.intersect1d(one.frames, other.frames, assume_unique=True, return_indices=True)
    versions = product(one.box_versions, other.box_versions)
    return frames, np.max([box_overlap(a[i], b[j]) for a, b in versions], axis=0)
