"""Join candidates through time into fish. People's tracks vote on which belong together."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, first_in_group, run_starts, sums
from annotator.core.consensus.likeness import CLICK_SIZE, grown, neighbours, overlap
from annotator.core.consensus.marks import Marks
from annotator.core.geometry.boxes import centres, iou
from annotator.core.linking import components

LOOK_AHEAD = 6  # stretches ahead that a track vouches for, so that one muddled frame cannot cut a fish
HANDOVER_IOU = 0.3  # between where one person left a fish and the next took it up
_STRIDE = 3  # rows over which a velocity is measured


def link(marks: Marks, candidate: Ints) -> Ints:
    """Each candidate's fish, numbered from 0. A fish has at most one candidate on a frame."""
    lead = first_in_group(candidate, ~marks.gold, -marks.weight)
    stretch = _undisputed_stretches(marks, candidate)
    fish = _Fish(stretch, marks.frame[lead], marks.gold[lead])
    for one, other, gold in _votes(marks, stretch[candidate]):
        fish.join(one, other, gold)
    if len(marks.opinions) > 1:
        for end, start in _handovers(marks, candidate, lead, fish.labels()):
            fish.join(int(stretch[end]), int(stretch[start]), gold=False)
    return fish.labels()


def detours(marks: Marks, fish_of_mark: Ints) -> Bools:
    """Which marks are on a track that has strayed from a fish and will come back to it."""
    starts = run_starts(marks.track, fish_of_mark)
    track, fish = marks.track[starts], fish_of_mark[starts]
    away = np.zeros(len(track), dtype=np.bool_)
    away[1:-1] = (track[:-2] == track[2:]) & (fish[:-2] == fish[2:])
    # The time spent at home between two detours looks like one too, so home is the longer-lived fish.
    size = np.bincount(fish_of_mark)[fish]
    away[1:] &= size[1:] < size[:-1]
    return away[np.cumsum(starts) - 1]


class _Fish:
    """Stretches joined so far."""

    def __init__(self, stretch: Ints, frame: Ints, gold: Bools) -> None:
        self._stretch = stretch
        self._sorted_frames = frame[np.argsort(stretch, kind="stable")]
        self._offsets = np.concatenate([[0], np.cumsum(np.bincount(stretch))])
        self._gold = set(stretch[gold].tolist())
        self._sets = DisjointSet(range(len(self._offsets) - 1))
        self._frames: dict[int, set[int]] = {}

    def join(self, one: int, other: int, gold: bool) -> None:
        """Refused where the fish would be in two places at once, or where only gold could say so."""
        one, other = self._sets[one], self._sets[other]
        if one == other or (not gold and one in self._gold and other in self._gold):
            return
        few, many = sorted((self._frames_of(one), self._frames_of(other)), key=len)
        if not few.isdisjoint(many):
            return
        many |= few
        del self._frames[one], self._frames[other]
        self._sets.merge(one, other)
        self._frames[self._sets[one]] = many
        if one in self._gold or other in self._gold:
            self._gold.add(self._sets[one])

    def labels(self) -> Ints:
        roots = np.array([self._sets[stretch] for stretch in range(len(self._offsets) - 1)])
        return np.unique(roots, return_inverse=True)[1][self._stretch]

    def _frames_of(self, root: int) -> set[int]:
        if root not in self._frames:
            start, stop = self._offsets[root : root + 2]
            self._frames[root] = set(self._sorted_frames[start:stop].tolist())
        return self._frames[root]


def _undisputed_stretches(marks: Marks, candidate: Ints) -> Ints:
    """Label runs of candidates through which exactly the same tracks pass."""
    size = np.bincount(candidate)
    steps = np.flatnonzero(marks.track[1:] == marks.track[:-1])
    a, b, which = distinct_pairs(candidate[steps], candidate[steps + 1])
    through = np.bincount(which, minlength=len(a))
    plain = (through == size[a]) & (through == size[b])
    return components(len(size), a[plain], b[plain])


def _votes(marks: Marks, stretch: Ints) -> Iterator[tuple[int, int, bool]]:
    """Pairs of stretches that some track passes through, the best supported first."""
    enter = np.flatnonzero(run_starts(marks.track, stretch))
    leave = np.append(enter[1:], len(marks)) - 1
    source = np.concatenate([leave[:-ahead] for ahead in range(1, LOOK_AHEAD + 1)])
    target = np.concatenate([enter[ahead:] for ahead in range(1, LOOK_AHEAD + 1)])
    same_track = marks.track[source] == marks.track[target]
    source, target = source[same_track], target[same_track]
    a, b, which = distinct_pairs(stretch[source], stretch[target])
    support, gold = sums(which, marks.weight[source]), sums(which, marks.weight[source] * marks.gold[source])
    roughness = _roughness(marks)[marks.track[source]]
    witness = first_in_group(which, roughness)
    source, target = source[witness], target[witness]

    # A leap that most of those who saw both ends did not make is somebody's slip, not a track in pieces.
    present = sums(stretch[enter], marks.weight[enter])
    outvoted = 2 * support < np.minimum(present[a], present[b]) * (1 - 1e-9)
    leap = iou(grown(marks.box[source]), grown(marks.box[target])) == 0
    order = np.lexsort((marks.frame[target] - marks.frame[source], roughness[witness], -support, -gold))
    order = order[((gold > 0) | ~(outvoted & leap))[order]]
    return zip(a[order].tolist(), b[order].tolist(), (gold[order] > 0).tolist(), strict=True)


def _roughness(marks: Marks) -> Floats:
    """Each track's sharpest swerve, in box sizes. On a tied vote the smoother track is believed."""
    k = _STRIDE
    at = centres(marks.box)
    rows = k + np.flatnonzero(marks.track[2 * k :] == marks.track[: -2 * k])
    swerve = np.linalg.norm(at[rows + k] - 2 * at[rows] + at[rows - k], axis=1)
    worst = np.zeros(len(marks.tracks))
    np.maximum.at(worst, marks.track[rows], swerve / np.maximum(marks.box[rows, 2:].max(axis=1), CLICK_SIZE))
    return worst


def _handovers(marks: Marks, candidate: Ints, lead: Ints, fish: Ints) -> Iterator[tuple[int, int]]:
    """Candidates where one fish ends and, on the next frame and in other hands, another begins."""
    frame, box = marks.frame[lead], marks.box[lead]
    ends, starts = first_in_group(fish, -frame), first_in_group(fish, frame)
    tips = np.concatenate([ends, starts])
    is_start = (np.arange(len(tips)) >= len(ends)).astype(np.int64)
    batches = neighbours(frame[tips] - is_start, box[tips], is_start)
    end, start = (tips[np.concatenate(column)] for column in zip(*batches, strict=True))
    fit = overlap(box[end], box[start])
    order = np.argsort(-fit, kind="stable")[: np.count_nonzero(fit >= HANDOVER_IOU)]
    authors: dict[int, set[int]] = {}
    for row in np.flatnonzero(np.isin(candidate, [end[order], start[order]])).tolist():
        authors.setdefault(int(candidate[row]), set()).add(int(marks.opinion[row]))
    for one, other in zip(end[order].tolist(), start[order].tolist(), strict=True):
        names = {marks.tracks[marks.track[lead[tip]]].taxon for tip in (one, other)} - {None}
        if authors[one].isdisjoint(authors[other]) and len(names) < 2:
            yield one, other
