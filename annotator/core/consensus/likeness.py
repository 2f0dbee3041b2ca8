"""How likely two people's marks are to be one fish, judged on their tracks and not on one frame alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from annotator.core.annotation import Bools, Floats, Ints, Marking
from annotator.core.consensus.arrays import distinct_pairs, run_starts
from annotator.core.consensus.marks import Marks
from annotator.core.geometry.boxes import centres
from annotator.core.same_fish import (
    CLICK_SIZE,
    COMPARED_FRAMES,
    box_overlap,
    find_neighbouring_boxes,
    score_over_time,
)

LONE_CLICK_SIZE = 160.0  # the most pixels that a click spans when it meets a click of the same species
SHOAL_CLICK_SIZE = 8000.0  # a dot with a count may be on any fish of its shoal
# In a crowd, a click spans this many times the distance to its author's nearest other click.
CLICK_SPACINGS = 4.0
OTHER_NAME = 0.6  # multiplies the overlap of marks that their authors took for different species
# With more people than this, tracks are compared over time on only some frames, to bound the memory used.
PEOPLE_PER_STRIDE = 5
# A running sum depends a little on what else is in it, and that rounding error must not break a tie.
_DECIMALS = 7


@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of marks that are near each other on one frame and come from different opinions."""

    a: Ints
    b: Ints
    affinity: Floats  # a mean overlap over time, which says whether the two may be one fish
    preference: Floats  # ranks rival pairs: the highest is joined first


def crowd_size(marks: Marks) -> int:
    """The largest number of opinions that have marks on any one frame."""
    runs = np.concatenate([np.reshape(each.marked.ranges, (-1, 2)) for each in marks.footprints])
    starts, stops = np.sort(runs, axis=0).T
    return int((np.arange(1, len(runs) + 1) - np.searchsorted(stops, starts, side="right")).max())


class Likeness:
    """Measures how well tracks overlap over time, in order to score the pairs of marks on any frame.

    The overlaps are held as one running sum, sorted by a key that combines the two tracks and the frame. The
    sum over any range of frames then takes two binary searches.
    """

    def __init__(self, marks: Marks, rows: Ints) -> None:
        """`rows` must hold every mark of the tracks that are to be compared."""
        self._marks, self._frame_count = marks, int(marks.frame.max()) + 1
        self._stride = -(-crowd_size(marks) // PEOPLE_PER_STRIDE)
        self._is_shoal = marks.column("counts") > 1
        self._click_size = _click_sizes(marks, self._is_shoal)
        self._saw_others = np.array([o.annotation.marking == Marking.ADDITIONS for o in marks.opinions])
        self._first, self._last = (
            marks.frame[marks.track_starts[:-1]],
            marks.frame[marks.track_starts[1:] - 1],
        )
        rows = rows[marks.frame[rows] % self._stride == 0]
        self._mark_keys = marks.track[rows] * self._frame_count + marks.frame[rows]

        keys, overlaps = [], []
        for a, b, now in self._overlaps(rows):
            a, b = a[now > 0], b[now > 0]
            keys.append(self._couple_key(marks.track[a], marks.track[b]) + marks.frame[a])
            overlaps.append(now[now > 0])
        # The running sum starts from 0. These are the largest arrays of a fusion, so they are not copied.
        self._pair_keys, self._running_sum = np.concatenate([[-1], *keys]), np.concatenate([[0], *overlaps])
        del keys, overlaps
        self._running_sum = self._running_sum[np.argsort(self._pair_keys)]
        self._running_sum.cumsum(out=self._running_sum)
        self._pair_keys = self._pair_keys[1:]
        self._pair_keys.sort()

    def score_pairs(self, rows: Ints, at_least: float) -> Pairs:
        """The neighbouring marks whose affinity is `at_least`. `rows` must hold whole frames."""
        marks = self._marks
        a, b, now = (np.concatenate(column) for column in zip(*self._overlaps(rows), strict=True))
        order = np.argsort(self._couple_key(marks.track[a], marks.track[b]) + marks.frame[a])
        a, b, now = a[order], b[order], now[order]
        starts = run_starts(marks.track[a], marks.track[b])
        one, other, couple = marks.track[a[starts]], marks.track[b[starts]], np.cumsum(starts) - 1
        couple_keys = self._couple_key(one, other)
        first = np.maximum(self._first[one], self._first[other])
        last = np.minimum(self._last[one], self._last[other])

        def totals(couples: Ints, low: Ints, high: Ints) -> tuple[Floats, Ints]:
            """The sum of the overlaps, and the frames on which both tracks are present."""
            ends = np.maximum(low, first[couples]), np.minimum(high, last[couples]) + 1
            start, stop = self._pair_keys.searchsorted(couple_keys[couples] + ends)
            present = (
                self._mark_keys.searchsorted(t[couples] * self._frame_count + ends) for t in (one, other)
            )
            return self._running_sum[stop] - self._running_sum[start], np.minimum(
                *(j - i for i, j in present)
            )

        total, frames = totals(np.arange(len(one)), first, last)
        # Most neighbours are different fish, whose boxes hardly ever meet. They can be dropped early, because
        # no mean over a window can exceed the sum of all their overlaps.
        possible = total[couple] + now >= at_least
        a, b, now, couple = a[possible], b[possible], now[possible], couple[possible]
        frame = marks.frame[a]
        unsampled = frame % self._stride > 0

        def mean(total: Floats, frames: Ints) -> Floats:
            return np.asarray((total + now * unsampled) / (frames + unsampled))

        whole = mean(total[couple], frames[couple])
        before = mean(*totals(couple, frame - COMPARED_FRAMES, frame))
        after = mean(*totals(couple, frame, frame + COMPARED_FRAMES))
        affinity, preference = (each.round(_DECIMALS) for each in score_over_time(now, whole, before, after))
        kept = affinity >= at_least
        return Pairs(a[kept], b[kept], affinity[kept], preference[kept])

    def _couple_key(self, one: Ints, other: Ints) -> Ints:
        """A sort key for each pair of tracks, spaced so that any frame number can be added to it."""
        tracks = len(self._marks.tracks)
        return np.asarray(np.ravel_multi_index((one, other, 0), (tracks, tracks, self._frame_count)))

    def _overlaps(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Batches of neighbouring marks among `rows`, with the overlap of each pair on its own frame."""
        marks, sizes, names = self._marks, self._click_size, self._marks.taxon_of_track
        for i, j in find_neighbouring_boxes(
            marks.frame[rows], marks.box[rows], marks.opinion[rows], sizes[rows, None]
        ):
            a, b = np.minimum(rows[i], rows[j]), np.maximum(rows[i], rows[j])
            one, other = names[marks.track[a]], names[marks.track[b]]
            # Two marks are probably different fish if they have different names, or if one author could see
            # the other's mark and still drew their own beside it.
            apart = (
                ((one != other) & (one * other > 0))
                | self._saw_others[marks.opinion[a]]
                | self._saw_others[marks.opinion[b]]
            )
            size = np.where(apart | (one != other), CLICK_SIZE, np.minimum(sizes[a], sizes[b]))
            fit = box_overlap(marks.box[a], marks.box[b], size[:, None])
            shoals = self._is_shoal[a] & self._is_shoal[b] & ~apart
            if len(dotted := np.flatnonzero(shoals & (np.maximum(sizes[a], sizes[b]) == SHOAL_CLICK_SIZE))):
                dots = (np.pad(centres(marks.box[each[dotted]]), [(0, 0), (0, 2)]) for each in (a, b))
                fit[dotted] = box_overlap(next(dots), next(dots), SHOAL_CLICK_SIZE)
            yield a, b, fit * np.where(apart, OTHER_NAME, 1)


def _click_sizes(marks: Marks, is_shoal: Bools) -> Floats:
    """For each mark, the pixels that it spans if it is a click.

    One person dots a fish's head and another its tail, so a click must reach far. The nearest pairs are then
    joined first.
    """
    sizes = np.full(len(marks), CLICK_SIZE)
    if len(clicks := np.flatnonzero(~marks.box[:, 2:].any(axis=1))):
        picture = distinct_pairs(marks.opinion[clicks], marks.frame[clicks])[2]
        points = np.column_stack([marks.box[clicks, :2], 2 * LONE_CLICK_SIZE * picture])
        spacing = KDTree(points).query(points, k=[2])[0][:, 0]
        sizes[clicks] = (CLICK_SPACINGS * spacing).clip(CLICK_SIZE, LONE_CLICK_SIZE)
        sizes[clicks[is_shoal[clicks]]] = SHOAL_CLICK_SIZE
    return sizes
