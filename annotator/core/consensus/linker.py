"""Join candidates through time into fish. People's tracks vote on which belong together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import (
    distinct_pairs,
    first_in_group,
    group_maxima,
    group_sums,
    run_starts,
)
from annotator.core.consensus.candidates import FishCandidates
from annotator.core.consensus.marks import MarkTable
from annotator.core.geometry.boxes import iou
from annotator.core.linker import label_components
from annotator.core.same_fish import (
    CLICK_SIZE,
    SAME_FISH_OVERLAP,
    box_overlap,
    find_neighbouring_boxes,
    grow_boxes,
)

# A track links each stretch to this many later ones, so that one muddled frame cannot cut a fish in two.
LOOK_AHEAD = 6
_VELOCITY_STRIDE = 3  # rows over which a velocity is measured


@dataclass(frozen=True, eq=False)
class TrackPasses:
    """One row for each time that a track passes through a stretch, in the order of the marks."""

    enter: Ints  # the track's first mark in the stretch
    leave: Ints  # its last mark there
    track: Ints
    stretch: Ints
    roughness: Floats  # of the whole track: see `_track_roughness`

    @classmethod
    def from_marks(cls, marks: MarkTable, candidates: FishCandidates) -> Self:
        stretch = candidates.stretch[candidates.of_mark]
        enter = np.flatnonzero(run_starts(marks.track, stretch))
        track = marks.track[enter]
        return cls(
            enter, np.append(enter[1:], len(marks)) - 1, track, stretch[enter], _track_roughness(marks)[track]
        )

    @property
    def length(self) -> Ints:
        return self.leave - self.enter + 1


def link_candidates(
    marks: MarkTable, candidates: FishCandidates, passes: TrackPasses, weight: Floats
) -> Ints:
    """For each stretch, the number of its fish, from 0.

    `weight` is by mark. No fish is ever in two places on one frame.
    """
    leading_pass = first_in_group(passes.stretch, ~marks.gold[passes.enter], -weight[passes.enter])
    gold = marks.gold[passes.enter[leading_pass]]
    one, other, by_gold = _ranked_links(marks, passes, weight)
    # Most groups of linked stretches have no rival links, so their links need not be weighed one by one.
    group = label_components(len(leading_pass), one, other)
    uncontested = _without_clashes(group, candidates) & (group_sums(group, gold) < 2)
    fish = _FishSets(
        np.where(uncontested[group], group, len(leading_pass) + np.arange(len(leading_pass))),
        candidates,
        gold,
    )
    for pair in np.column_stack([one, other, by_gold])[~uncontested[group[one]]].tolist():
        fish.join(*pair)
    if len(marks.opinions) > 1 and all(opinion.frames_are_linked for opinion in marks.opinions):
        for end, start in _find_handovers(marks, passes, leading_pass, fish.labels()):
            fish.join(end, start, gold=False)
    return fish.labels()


def find_stray_stretches(passes: TrackPasses, fish_of_stretch: Ints) -> Bools:
    """For each stretch, whether all its tracks have strayed from a fish and will come back to it."""
    fish_of_pass = fish_of_stretch[passes.stretch]
    starts = run_starts(passes.track, fish_of_pass)
    track, fish = passes.track[starts], fish_of_pass[starts]
    away = np.zeros(len(track), dtype=np.bool_)
    away[1:-1] = (track[:-2] == track[2:]) & (fish[:-2] == fish[2:])
    # The time on the right fish between two detours looks like a detour too. The longer-lived fish is
    # therefore taken to be the right one.
    size = group_sums(fish_of_pass, passes.length)[fish]
    away[1:] &= size[1:] < size[:-1]
    return group_sums(passes.stretch, ~away[np.cumsum(starts) - 1]) == 0


def _without_clashes(group: Ints, candidates: FishCandidates) -> Bools:
    """For each group of stretches, whether every one of them ends before the next begins."""
    starts = run_starts(candidates.stretch)
    first, last = candidates.frame[starts], candidates.frame[np.roll(starts, -1)]
    order = np.lexsort((first, group))
    clash = (group[order][1:] == group[order][:-1]) & (first[order][1:] <= last[order][:-1])
    return group_sums(group[order][1:], clash, group.max() + 1) == 0


class _FishSets:
    """The stretches that have been joined into fish so far. Those with the same `piece` start out joined."""

    def __init__(self, piece: Ints, candidates: FishCandidates, gold: Bools) -> None:
        self._piece = np.unique(piece, return_inverse=True)[1]
        of_candidate = self._piece[candidates.stretch]
        self._sorted_frames = candidates.frame[np.argsort(of_candidate, kind="stable")]
        self._offsets = np.concatenate([[0], np.cumsum(np.bincount(of_candidate))])
        self._gold = set(self._piece[gold].tolist())
        self._sets = scipy.cluster.hierarchy.DisjointSet(range(len(self._offsets) - 1))
        self._frames: dict[int, set[int]] = {}

    def join(self, one: int, other: int, gold: bool) -> None:
        """Joins the fish of two stretches, where that is allowed.

        It is refused if the fish would be in two places at once. Two fish that both have gold marks are
        joined only by a `gold` link.
        """
        one, other = self._sets[int(self._piece[one])], self._sets[int(self._piece[other])]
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
        roots = np.array([self._sets[piece] for piece in range(len(self._offsets) - 1)])
        return np.unique(roots, return_inverse=True)[1][self._piece]

    def _frames_of(self, root: int) -> set[int]:
        if root not in self._frames:
            start, stop = self._offsets[root : root + 2]
            self._frames[root] = set(self._sorted_frames[start:stop].tolist())
        return self._frames[root]


def _ranked_links(marks: MarkTable, passes: TrackPasses, weight: Floats) -> tuple[Ints, Ints, Bools]:
    """The pairs of stretches that some track passes through, with the best supported first.

    The third array says whether a gold track makes the link.
    """
    rows = np.arange(len(passes.track))
    earlier = np.concatenate([rows[:-ahead] for ahead in range(1, LOOK_AHEAD + 1)])
    later = np.concatenate([rows[ahead:] for ahead in range(1, LOOK_AHEAD + 1)])
    same_track = passes.track[earlier] == passes.track[later]
    earlier, later = earlier[same_track], later[same_track]
    a, b, which = distinct_pairs(passes.stretch[earlier], passes.stretch[later])
    source = passes.leave[earlier]
    support, gold = (
        group_sums(which, weight[source]).round(9),
        group_sums(which, weight[source] * marks.gold[source]),
    )
    witness = first_in_group(which, passes.roughness[earlier])
    source, target, roughness = (
        source[witness],
        passes.enter[later[witness]],
        passes.roughness[earlier[witness]],
    )

    # If most of the people who saw both ends of a leap did not make it, the leap is somebody's slip and not a
    # track that was drawn in pieces.
    present = group_sums(passes.stretch, weight[passes.enter])
    outvoted = 2 * support < np.minimum(present[a], present[b]) * (1 - 1e-6)
    leap = iou(grow_boxes(marks.box[source]), grow_boxes(marks.box[target])) == 0
    order = np.lexsort((marks.frame[target] - marks.frame[source], roughness, -support, -gold))
    order = order[((gold > 0) | ~(outvoted & leap))[order]]
    return a[order], b[order], gold[order] > 0


def _track_roughness(marks: MarkTable) -> Floats:
    """Each track's sharpest swerve, in box sizes. On a tied vote the smoother track is believed."""
    k, (x, y, w, h) = _VELOCITY_STRIDE, marks.box.T
    at = x + w / 2 + 1j * (y + h / 2)
    within = marks.track[2 * k :] == marks.track[: -2 * k]
    inner = slice(k, k + len(within))
    swerve = (
        np.abs(at[2 * k :] - 2 * at[inner] + at[: -2 * k]) / np.maximum(np.maximum(w, h), CLICK_SIZE)[inner]
    )
    return group_maxima(marks.track[inner], swerve * within, len(marks.tracks))


def _find_handovers(
    marks: MarkTable, passes: TrackPasses, leading_pass: Ints, fish: Ints
) -> Iterator[tuple[int, int]]:
    """Pairs of stretches where a fish ends and, on the next frame, other people's fish begins there."""
    leave, enter = passes.leave[leading_pass], passes.enter[leading_pass]
    ends, starts = first_in_group(fish, -marks.frame[leave]), first_in_group(fish, marks.frame[enter])
    stretch, tip_marks = np.concatenate([ends, starts]), np.concatenate([leave[ends], enter[starts]])
    is_start = (np.arange(len(tip_marks)) >= len(ends)).astype(np.int64)
    batches = find_neighbouring_boxes(marks.frame[tip_marks] - is_start, marks.box[tip_marks], is_start)
    end, start = (np.concatenate(column) for column in zip(*batches, strict=True))
    overlaps = box_overlap(marks.box[tip_marks[end]], marks.box[tip_marks[start]])
    order = np.lexsort((tip_marks[start], tip_marks[end], -overlaps))[
        : np.count_nonzero(overlaps >= SAME_FISH_OVERLAP)
    ]
    end, start = stretch[end[order]], stretch[start[order]]
    authors: dict[int, set[int]] = {}
    for row in np.flatnonzero(np.isin(passes.stretch, [end, start])).tolist():
        authors.setdefault(int(passes.stretch[row]), set()).add(
            int(marks.opinion_of_track[passes.track[row]])
        )
    for one, other in zip(end.tolist(), start.tolist(), strict=True):
        names = {marks.tracks[passes.track[leading_pass[tip]]].taxon for tip in (one, other)} - {None}
        if authors[one].isdisjoint(authors[other]) and len(names) < 2:
            yield one, other
