"""Gathers each frame's marks into candidates: one fish, with at most one mark from each opinion.

Whether two marks are one fish is judged on their tracks, and not on one frame alone. A run of candidates that
the same tracks pass through then becomes a segment, so that linking and voting need only one row for it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from annotator.core.annotation import Bools, Floats, Ints, Marking
from annotator.core.consensus.arrays import distinct_pairs, group_batches, group_sums, run_starts
from annotator.core.consensus.marks import MarkTable
from annotator.core.consensus.schools import pair_dots_in_schools
from annotator.core.consensus.shoals import ShoalMembers
from annotator.core.geometry.boxes import box_centres
from annotator.core.progress import Progress
from annotator.core.same_fish import (
    CLICK_SIZE,
    COMPARED_FRAMES,
    SAME_CANDIDATE_OVERLAP,
    box_overlap,
    find_neighbouring_boxes,
    score_over_time,
)

LONE_CLICK_SIZE = 160.0  # the most pixels that a click spans when it meets a click of the same species
SHOAL_CLICK_SIZE = 8000.0  # a dot with a count may be on any fish of its shoal
# In a crowd, a click spans this many times the distance to its author's nearest other click.
CLICK_SPACINGS = 4.0
OTHER_NAME_FACTOR = 0.6  # multiplies the overlap of marks that their authors took for different species
# With more people than this, tracks are compared over time on only some frames, to bound the memory used.
PEOPLE_PER_STRIDE = 5
# A running sum depends a little on what else is in it, and that rounding error must not break a tie.
_DECIMALS = 7


@dataclass(frozen=True, eq=False)
class MarkPairs:
    """Pairs of marks that are near each other on one frame and come from different opinions."""

    a: Ints
    b: Ints
    affinity: Floats  # a mean overlap over time, which says whether the two may be one fish
    preference: Floats  # ranks rival pairs: the highest is joined first


def max_opinions_per_frame(marks: MarkTable) -> int:
    """The largest number of opinions that have marks on any one frame."""
    runs = np.concatenate([np.reshape(each.marked.ranges, (-1, 2)) for each in marks.footprints])
    starts, stops = np.sort(runs, axis=0).T
    return int((np.arange(1, len(runs) + 1) - np.searchsorted(stops, starts, side="right")).max())


class MarkPairScorer:
    """Measures how well tracks overlap over time, in order to score the pairs of marks on any frame.

    The overlaps are held as one running sum, sorted by a key that combines the two tracks and the frame. The
    sum over any range of frames then takes two binary searches.
    """

    def __init__(self, marks: MarkTable, rows: Ints) -> None:
        """`rows` must hold every mark of the tracks that are to be compared."""
        self._marks, self._frame_count = marks, int(marks.frame.max()) + 1
        self._stride = -(-max_opinions_per_frame(marks) // PEOPLE_PER_STRIDE)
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

    def score_pairs(self, rows: Ints, at_least: float) -> MarkPairs:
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
        return MarkPairs(a[kept], b[kept], affinity[kept], preference[kept])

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
                dots = (np.pad(box_centres(marks.box[each[dotted]]), [(0, 0), (0, 2)]) for each in (a, b))
                fit[dotted] = box_overlap(next(dots), next(dots), SHOAL_CLICK_SIZE)
            yield a, b, fit * np.where(apart, OTHER_NAME_FACTOR, 1)


def _click_sizes(marks: MarkTable, is_shoal: Bools) -> Floats:
    """For each mark, the pixels that it spans if it is a click.

    One person dots a fish's head and another its tail, so a click must reach far. The nearest pairs are then
    joined first.
    """
    sizes = np.full(len(marks), CLICK_SIZE)
    if len(clicks := np.flatnonzero(~marks.box[:, 2:].any(axis=1))):
        picture = distinct_pairs(marks.opinion[clicks], marks.frame[clicks])[2]
        points = np.column_stack([marks.box[clicks, :2], 2 * LONE_CLICK_SIZE * picture])
        spacing = scipy.spatial.KDTree(points).query(points, k=[2])[0][:, 0]
        sizes[clicks] = (CLICK_SPACINGS * spacing).clip(CLICK_SIZE, LONE_CLICK_SIZE)
        sizes[clicks[is_shoal[clicks]]] = SHOAL_CLICK_SIZE
    return sizes


PAIRS_AT_ONCE = 300_000


def group_marks(marks: MarkTable, wanted: Bools, both_ways: ShoalMembers, progress: Progress) -> Ints:
    """Labels each mark with the row of one mark of its candidate.

    Only the `wanted` marks are grouped, and they must be all the marks of their frames.
    """
    label = np.arange(len(marks))
    if len(marks.opinions) < 2 or not wanted.any():
        return label
    comparison = MarkPairScorer(marks, np.flatnonzero(group_sums(marks.track, wanted)[marks.track] > 0))
    # A shoal must not be grouped with one of its own fish.
    shoal_pairs = np.sort(np.minimum(*both_ways) * len(marks) + np.maximum(*both_ways))
    rows = np.flatnonzero(wanted)
    rows = rows[np.argsort(marks.frame[rows], kind="stable")]
    for part in group_batches(marks.frame[rows], max(2 * PAIRS_AT_ONCE // max_opinions_per_frame(marks), 1)):
        batch = np.sort(rows[part])
        pairs = comparison.score_pairs(batch, at_least=SAME_CANDIDATE_OVERLAP / 2)
        codes = pairs.a * len(marks) + pairs.b
        kept = shoal_pairs.searchsorted(codes) == shoal_pairs.searchsorted(codes, side="right")
        a, b = np.searchsorted(batch, [pairs.a[kept], pairs.b[kept]])
        label[batch] = batch[
            _cluster_pairs(
                MarkPairs(a, b, pairs.affinity[kept], pairs.preference[kept]), marks.opinion[batch]
            )
        ]
        progress(part.stop / len(rows))
    return pair_dots_in_schools(marks, wanted, label)


def _cluster_pairs(pairs: MarkPairs, opinion: Ints) -> Ints:
    """Average linkage on many frames at once.

    Each round joins the groups that are each other's first choice. Two groups that have a mark from the same
    opinion are never joined.
    """
    a, b, affinity, preference = pairs.a, pairs.b, pairs.affinity, pairs.preference
    rows, opinion = np.arange(len(opinion)), np.unique(opinion, return_inverse=True)[1]
    label, size = rows, np.ones(len(rows))
    authors = np.zeros((len(rows), opinion.max() // 8 + 1), dtype=np.uint8)  # one bit for each opinion
    authors[rows, opinion // 8] = 1 << opinion % 8
    while True:
        links = size[a] * size[b]
        ready = np.flatnonzero(affinity >= SAME_CANDIDATE_OVERLAP * links)
        if not len(ready):
            return label
        ready = ready[np.argsort(-(preference / links)[ready], kind="stable")]
        rank, favourite = np.arange(len(ready)), np.full(len(rows), len(ready))
        np.minimum.at(favourite, a[ready], rank)
        np.minimum.at(favourite, b[ready], rank)
        mutual = ready[(favourite[a[ready]] == rank) & (favourite[b[ready]] == rank)]

        merged_into = rows.copy()
        merged_into[b[mutual]] = a[mutual]
        size[a[mutual]] += size[b[mutual]]
        authors[a[mutual]] |= authors[b[mutual]]
        label, a, b = merged_into[label], merged_into[a], merged_into[b]
        joinable = ~(authors[a] & authors[b]).any(axis=1)
        a, b, which = distinct_pairs(np.minimum(a, b)[joinable], np.maximum(a, b)[joinable])
        affinity, preference = group_sums(which, affinity[joinable]), group_sums(which, preference[joinable])


@dataclass(frozen=True, eq=False)
class FishCandidates:
    """One row for each candidate. They are numbered in the order of their first marks."""

    of_mark: Ints  # for each mark, its candidate
    first_mark: Ints
    frame: Ints
    stretch: Ints  # the same number along a run of candidates that exactly the same tracks pass through

    @classmethod
    def from_marks(cls, marks: MarkTable, labels: Ints) -> Self:
        rows = np.arange(len(marks))
        first = np.full(labels.max() + 1, len(marks))
        np.minimum.at(first, labels, rows)
        is_first = first[labels] == rows
        of_mark, first_mark = (np.cumsum(is_first) - 1)[first[labels]], rows[is_first]
        # Where all the tracks of a candidate go on together, the candidate after it has the next number.
        continues = (marks.track[1:] == marks.track[:-1]) & (of_mark[1:] == of_mark[:-1] + 1)
        size, through = np.bincount(of_mark), np.bincount(of_mark[:-1][continues], minlength=len(first_mark))
        same_stretch = (through == size)[:-1] & (size[1:] == size[:-1])
        return cls(
            of_mark, first_mark, marks.frame[first_mark], np.concatenate([[0], np.cumsum(~same_stretch)])
        )

    def __len__(self) -> int:
        return len(self.frame)


@dataclass(frozen=True, eq=False)
class VoteSegments:
    """The parts of stretches within which nothing that bears on the vote changes. Each gets one vote."""

    of_candidate: Ints  # for each candidate, its segment
    first: Ints  # each segment's first candidate, which stands for the rest
    length: Ints
    frame: Ints
    rows: Ints  # the marks of those first candidates
    of_row: Ints  # the segment of each of `rows`

    @classmethod
    def from_marks(cls, marks: MarkTable, candidates: FishCandidates, share: Floats) -> Self:
        """`share` says for each mark how far it is its author's own judgement, and not a copy."""
        changes = run_starts(marks.track, marks.frame - np.arange(len(marks)), marks.column("counts"), share)
        looked = [np.ravel(opinion.annotation.coverage.ranges) for opinion in marks.opinions]
        edges = np.concatenate([marks.frame[changes], marks.frame[np.roll(changes, -1)] + 1, *looked])
        era = np.searchsorted(np.unique(edges), candidates.frame, side="right")
        starts: Bools = run_starts(candidates.stretch, era)
        first, of_candidate = np.flatnonzero(starts), np.cumsum(starts) - 1
        rows = np.flatnonzero(starts[candidates.of_mark])
        length = np.diff(first, append=len(candidates))
        return cls(
            of_candidate, first, length, candidates.frame[first], rows, of_candidate[candidates.of_mark[rows]]
        )

    def __len__(self) -> int:
        return len(self.first)
