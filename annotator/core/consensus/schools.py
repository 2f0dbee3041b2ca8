"""Pairs the dots that several people put on one school.

Joining the nearest dots first goes wrong where fish are closer together than people's aim: a dot takes its
neighbour's partner, and two that are far apart are left over. Each then counts as a fish that the other
person missed, and two people who both counted 70 make 80. So a school with such leftovers is paired again,
as a whole.
"""

import numpy as np
import scipy

from annotator.core.annotation import Bools, Floats, Ints, Marking
from annotator.core.consensus.arrays import distinct_pairs, group_sums
from annotator.core.consensus.marks import MarkTable
from annotator.core.geometry.boxes import match_one_to_one
from annotator.core.linker import group_indices

FARTHEST_PAIR = 96.0  # pixels between two dots on one fish
# Nor are they more than this many times as far apart as the school's usual pair, so that careful people who
# each missed a different fish are not taken to have seen the same one.
USUAL_PAIRS = 5.0
MAX_DOTS = 2000  # of one person in one school. Pairing takes memory by the square of it.


def pair_dots_in_schools(marks: MarkTable, wanted: Bools, label: Ints) -> Ints:
    """Improves `label`, which gives each mark the row of one mark of its fish. `wanted` holds whole frames.

    A school is the dots of one species on one frame, but for those that were grouped with any other mark.
    """
    saw_others = np.array([opinion.annotation.marking == Marking.ADDITIONS for opinion in marks.opinions])
    is_dot = wanted & ~marks.box[:, 2:].any(axis=1) & (np.diff(marks.track_starts) == 1)[marks.track]
    if not is_dot.any():
        return label
    taxon = marks.taxon_of_track[marks.track]
    is_dot &= (marks.column("counts") == 1) & ~saw_others[marks.opinion]
    rows = np.flatnonzero(group_sums(label, ~is_dot | (taxon != taxon[label]))[label] == 0)
    label = label.copy()
    for members in group_indices(distinct_pairs(marks.frame[rows], taxon[rows])[2]):
        school = rows[members]
        by_opinion = sorted(group_indices(marks.opinion[school]), key=lambda own: (-len(own), own[0]))
        fish_before, most = len(np.unique(label[school])), len(by_opinion[0])
        if fish_before > most and most <= MAX_DOTS:
            fish = _pair_school(marks.box[school, :2], by_opinion)
            if fish.max() + 1 < fish_before:
                label[school] = school[np.unique(fish, return_index=True)[1]][fish]
    return label


def _pair_school(points: Floats, by_opinion: list[Ints]) -> Ints:
    """Numbers the fish from 0. Each opinion's dots are paired with the middles of the fish found so far."""
    fish = np.full(len(points), -1)
    fish[by_opinion[0]] = np.arange(len(by_opinion[0]))
    for own in by_opinion[1:]:
        known = fish >= 0
        sums = np.column_stack([group_sums(fish[known], axis) for axis in points[known].T])
        distances = scipy.spatial.distance.cdist(points[own], sums / np.bincount(fish[known])[:, None])
        dots, partners = _pair_within(distances, FARTHEST_PAIR)
        if len(dots):
            usual = max(float(np.median(distances[dots, partners])), 1)
            dots, partners = _pair_within(distances, min(USUAL_PAIRS * usual, FARTHEST_PAIR))
        fish[own[dots]] = partners
        new = own[fish[own] < 0]
        fish[new] = len(sums) + np.arange(len(new))
    return fish


def _pair_within(distances: Floats, reach: float) -> tuple[Ints, Ints]:
    """The pairs with the least sum of squared distances, where a pair not made costs as one at `reach`."""
    return match_one_to_one(reach**2 - distances**2, 1e-9)
