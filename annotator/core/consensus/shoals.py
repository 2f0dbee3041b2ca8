"""One person marks a shoal and counts it, and another marks its fish one by one. Only one reading can stand.

Neither person has missed what the other marked. A counted box takes in the single fish of its species that
are inside it, and a counted dot, which has no extent, those anywhere on its frame.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs
from annotator.core.consensus.marks import MarkTable
from annotator.core.geometry.boxes import box_centres
from annotator.core.linker import group_indices, label_components
from annotator.core.same_fish import find_neighbouring_boxes

_EVERYWHERE = np.array([-1e7, -1e7, 2e7, 2e7])


class ShoalMembers(NamedTuple):
    """Pairs of rows: a shoal, and a single fish that it takes in."""

    shoal: Ints
    single: Ints


def find_shoal_members(frame: Ints, boxes: Floats, counts: Ints, name: Ints) -> ShoalMembers:
    """Pairs each shoal with the single fish inside it.

    `name` is the same number for the same taxon, and 0 for none.
    """
    is_shoal = counts > 1
    if not is_shoal.any():
        return ShoalMembers(frame[:0], frame[:0])
    rows = np.flatnonzero(np.isin(frame, frame[is_shoal]))
    extents = np.where((is_shoal & (boxes[:, 2] == 0))[rows, None], _EVERYWHERE, boxes[rows])
    pairs = find_neighbouring_boxes(frame[rows], extents, is_shoal[rows].astype(np.int64))
    a, b = (np.concatenate(column) for column in zip(*pairs, strict=True))
    shoal, single = np.where(is_shoal[rows[a]], a, b), np.where(is_shoal[rows[a]], b, a)
    inside = (
        np.abs(box_centres(extents[single]) - box_centres(extents[shoal])) <= extents[shoal, 2:] / 2
    ).all(axis=1)
    shoal, single = rows[shoal], rows[single]
    inside &= (name[shoal] == name[single]) | (name[shoal] * name[single] == 0)
    return ShoalMembers(shoal[inside], single[inside])


def find_shoal_overlaps(marks: MarkTable) -> ShoalMembers:
    """Pairs a person's shoal with each of another person's marks in it, if they have several there."""
    shoal, single = find_shoal_members(
        marks.frame, marks.box, marks.column("counts"), marks.taxon_of_track[marks.track]
    )
    which = distinct_pairs(shoal, marks.person[single])[2]
    several = (np.bincount(which)[which] > 1) & (marks.person[shoal] != marks.person[single])
    return ShoalMembers(shoal[several], single[several])


class ShoalChoice(NamedTuple):
    """For each object, the outcome of choosing between a shoal and its single fish."""

    superseded: Bools  # the other reading replaces it
    most: Ints  # if it is superseded, the fish that it would add; otherwise the highest that its count may be


def choose_shoal_or_singles(
    frame: Ints, boxes: Floats, counts: Ints, name: Ints, support: Ints, sources: NDArray[np.object_]
) -> ShoalChoice:
    """Chooses between each shoal and its single fish.

    The reading that more people gave wins. On a tie the single fish win, unless they are fewer than half of
    the shoal's count.
    """
    superseded, most = np.zeros(len(frame), np.bool_), counts.copy()
    shoal, single = find_shoal_members(frame, boxes, counts, name)
    by_others = [
        {source.opinion for source in sources[a]}.isdisjoint(source.opinion for source in sources[b])
        for a, b in zip(shoal.tolist(), single.tolist(), strict=True)
    ]
    shoal, single = shoal[by_others], single[by_others]
    for pairs in group_indices(label_components(len(frame), shoal, single)[shoal]):
        shoals, singles = np.unique(shoal[pairs]), np.unique(single[pairs])
        lead, surplus = (
            np.median(support[singles]) - support[shoals].max(),
            counts[shoals].sum() - len(singles),
        )
        singles_win = lead > 0 or (lead == 0 and surplus <= len(singles))
        lost, won = (shoals, singles) if singles_win else (singles, shoals)
        superseded[lost] = True
        if np.isin(name[lost], [0, *name[won]]).all():  # otherwise a species would be lost with them
            most[lost] = 0
            most[shoals[counts[shoals].argmax()]] += max(surplus if singles_win else -surplus, 0)
    return ShoalChoice(superseded, most)
