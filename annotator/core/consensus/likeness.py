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

LONE_CLICK_SIZE = 160.0  # the most that it spans towards a click of the same species
SHOAL_CLICK_SIZE = 8000.0  # a dot with a count may be on any fish of its shoal
CLICK_SPACINGS = 4.0  # and in a crowd, so many times the distance to its author's nearest other
OTHER_NAME = 0.6  # what an overlap is worth between marks that their authors took for different species
PEOPLE_PER_STRIDE = 5  # in a larger crowd, tracks are compared over time on only some frames, to bound memory
_DECIMALS = 7  # a running sum depends a little on what else is in it, which must not break a tie


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of `Marks` that are near each other on one frame, from different opinions."""

    a: Ints
    b: Ints
    affinity: Floats  # whether they may be one fish: a mean IoU over time
    preference: Floats  # which rival to take first


def crowd_size(marks: Marks) -> int:
    """The most opinions that have marks on one frame."""
    runs = np.concatenate([np.reshape(each.marked.ranges, (-1, 2)) for each in marks.footprints])
    starts, stops = np.sort(runs, axis=0).T
    return int((np.arange(1, len(runs) + 1) - np.searchsorted(stops, starts, side="right")).max())


class Likeness:
    """How well some tracks overlap over time, from which the pairs on any of their frames are scored."""

    def __init__(self, marks: Marks, rows: Ints) -> None:
        """`rows` are those of whole tracks."""
        self._marks, self._span = marks, int(marks.frame.max()) + 1
        self._stride = -(-crowd_size(marks) // PEOPLE_PER_STRIDE)
        self._is_shoal = marks.column("counts") > 1
        self._click_size = _click_sizes(marks, self._is_shoal)
        self._adds = np.array([o.annotation.marking == Marking.ADDITIONS for o in marks.opinions])
        self._first, self._last = marks.frame[marks.starts[:-1]], marks.frame[marks.starts[1:] - 1]
        rows = rows[marks.frame[rows] % self._stride == 0]
        self._row_clock = marks.track[rows] * self._span + marks.frame[rows]

        clocks, overlaps = [], []
        for a, b, now in self._overlaps(rows):
            a, b = a[now > 0], b[now > 0]
            clocks.append(self._couple_clock(marks.track[a], marks.track[b]) + marks.frame[a])
            overlaps.append(now[now > 0])
        # The running sum starts from 0. These are the largest arrays of a fusion, so they are not copied.
        self._pair_clock, self._running = np.concatenate([[-1], *clocks]), np.concatenate([[0], *overlaps])
        del clocks, overlaps
        self._running = self._running[np.argsort(self._pair_clock)]
        self._running.cumsum(out=self._running)
        self._pair_clock = self._pair_clock[1:]
        self._pair_clock.sort()

    def pairs(self, rows: Ints, at_least: float) -> Pairs:
        """The neighbours among `rows`, which are those of whole frames, whose affinity is `at_least`."""
        marks = self._marks
        a, b, now = (np.concatenate(column) for column in zip(*self._overlaps(rows), strict=True))
        order = np.argsort(self._couple_clock(marks.track[a], marks.track[b]) + marks.frame[a])
        a, b, now = a[order], b[order], now[order]
        starts = run_starts(marks.track[a], marks.track[b])
        one, other, couple = marks.track[a[starts]], marks.track[b[starts]], np.cumsum(starts) - 1
        couple_clock = self._couple_clock(one, other)
        first = np.maximum(self._first[one], self._first[other])
        last = np.minimum(self._last[one], self._last[other])

        def totals(couples: Ints, low: Ints, high: Ints) -> tuple[Floats, Ints]:
            """The sum of the overlaps, and the frames on which both tracks are present."""
            ends = np.maximum(low, first[couples]), np.minimum(high, last[couples]) + 1
            start, stop = self._pair_clock.searchsorted(couple_clock[couples] + ends)
            present = (self._row_clock.searchsorted(t[couples] * self._span + ends) for t in (one, other))
            return self._running[stop] - self._running[start], np.minimum(*(j - i for i, j in present))

        total, frames = totals(np.arange(len(one)), first, last)
        # Most neighbours are other fish, whose boxes hardly ever meet. No window's mean exceeds their sum.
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

    def _couple_clock(self, one: Ints, other: Ints) -> Ints:
        """For two tracks, a number that leaves room to add any frame."""
        tracks = len(self._marks.tracks)
        return np.asarray(np.ravel_multi_index((one, other, 0), (tracks, tracks, self._span)))

    def _overlaps(self, rows: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
        marks, sizes, names = self._marks, self._click_size, self._marks.name_numbers
        for i, j in find_neighbouring_boxes(
            marks.frame[rows], marks.box[rows], marks.opinion[rows], sizes[rows, None]
        ):
            a, b = np.minimum(rows[i], rows[j]), np.maximum(rows[i], rows[j])
            one, other = names[marks.track[a]], names[marks.track[b]]
            # Whoever could see a mark and drew another beside it meant another fish.
            apart = (
                ((one != other) & (one * other > 0))
                | self._adds[marks.opinion[a]]
                | self._adds[marks.opinion[b]]
            )
            size = np.where(apart | (one != other), CLICK_SIZE, np.minimum(sizes[a], sizes[b]))
            fit = box_overlap(marks.box[a], marks.box[b], size[:, None])
            shoals = self._is_shoal[a] & self._is_shoal[b] & ~apart
            if len(dotted := np.flatnonzero(shoals & (np.maximum(sizes[a], sizes[b]) == SHOAL_CLICK_SIZE))):
                dots = (np.pad(centres(marks.box[each[dotted]]), [(0, 0), (0, 2)]) for each in (a, b))
                fit[dotted] = box_overlap(next(dots), next(dots), SHOAL_CLICK_SIZE)
            yield a, b, fit * np.where(apart, OTHER_NAME, 1)


def _click_sizes(marks: Marks, is_shoal: Bools) -> Floats:
    """One person dots a fish's head and another its tail, so a click reaches far, and the nearest win."""
    sizes = np.full(len(marks), CLICK_SIZE)
    if len(clicks := np.flatnonzero(~marks.box[:, 2:].any(axis=1))):
        picture = distinct_pairs(marks.opinion[clicks], marks.frame[clicks])[2]
        points = np.column_stack([marks.box[clicks, :2], 2 * LONE_CLICK_SIZE * picture])
        spacing = KDTree(points).query(points, k=[2])[0][:, 0]
        sizes[clicks] = (CLICK_SPACINGS * spacing).clip(CLICK_SIZE, LONE_CLICK_SIZE)
        sizes[clicks[is_shoal[clicks]]] = SHOAL_CLICK_SIZE
    return sizes
