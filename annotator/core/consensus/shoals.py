"""One person marks a shoal and counts it, and another marks its fish one by one. Only one reading can stand.

Neither person has missed what the other marked. A counted box takes in the single fish of its species that
are inside it, and a counted dot, which has no extent, those anywhere on its frame.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs
from annotator.core.consensus.marks import Marks
from annotator.core.geometry.boxes import centres
from annotator.core.linking import components, groups
from annotator.core.same_fish import find_neighbouring_boxes

_EVERYWHERE = np.array([-1e7, -1e7, 2e7, 2e7])


class Members(NamedTuple):
    """Pairs of rows."""

    shoal: Ints
    single: Ints


def members(frame: Ints, boxes: Floats, counts: Ints, name: Ints) -> Members:
    """`name` is the same for the same taxon, and 0 for none."""
    is_shoal = counts > 1
    if not is_shoal.any():
        return Members(frame[:0], frame[:0])
    rows = np.flatnonzero(np.isin(frame, frame[is_shoal]))
    extents = np.where((is_shoal & (boxes[:, 2] == 0))[rows, None], _EVERYWHERE, boxes[rows])
    pairs = find_neighbouring_boxes(frame[rows], extents, is_shoal[rows].astype(np.int64))
    a, b = (np.concatenate(column) for column in zip(*pairs, strict=True))
    shoal, single = np.where(is_shoal[rows[a]], a, b), np.where(is_shoal[rows[a]], b, a)
    inside = (np.abs(centres(extents[single]) - centres(extents[shoal])) <= extents[shoal, 2:] / 2).all(
        axis=1
    )
    shoal, single = rows[shoal], rows[single]
    inside &= (name[shoal] == name[single]) | (name[shoal] * name[single] == 0)
    return Members(shoal[inside], single[inside])


def marked_both_ways(marks: Marks) -> Members:
    """Somebody's shoal, with each of another person's marks in it, if they have several there."""
    shoal, single = members(marks.frame, marks.box, marks.column("counts"), marks.name_numbers[marks.track])
    which = distinct_pairs(shoal, marks.person[single])[2]
    several = (np.bincount(which)[which] > 1) & (marks.person[shoal] != marks.person[single])
    return Members(shoal[several], single[several])


class Readings(NamedTuple):
    """By object."""

    superseded: Bools  # the other reading stands for its fish
    most: Ints  # the fish that it would add if it is superseded, and otherwise the most that it may be


def choose_readings(
    frame: Ints, boxes: Floats, counts: Ints, name: Ints, support: Ints, sources: NDArray[np.object_]
) -> Readings:
    """The one with more people stands. On a tie it is the single fish, unless they are under half as many."""
    superseded, most = np.zeros(len(frame), np.bool_), counts.copy()
    shoal, single = members(frame, boxes, counts, name)
    by_others = [
        {source.opinion for source in sources[a]}.isdisjoint(source.opinion for source in sources[b])
        for a, b in zip(shoal.tolist(), single.tolist(), strict=True)
    ]
    shoal, single = shoal[by_others], single[by_others]
    for own in groups(components(len(frame), shoal, single)[shoal]):
        shoals, singles = np.unique(shoal[own]), np.unique(single[own])
        lead, surplus = (
            np.median(support[singles]) - support[shoals].max(),
            counts[shoals].sum() - len(singles),
        )
        singly = lead > 0 or (lead == 0 and surplus <= len(singles))
        lost, won = (shoals, singles) if singly else (singles, shoals)
        superseded[lost] = True
        if np.isin(name[lost], [0, *name[won]]).all():  # or else a species would go with them
            most[lost] = 0
            most[shoals[counts[shoals].argmax()]] += max(surplus if singly else -surplus, 0)
    return Readings(superseded, most)
