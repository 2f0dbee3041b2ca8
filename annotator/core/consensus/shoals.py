"""One person boxes a shoal and counts it, and another marks its fish one by one. Only one can stand."""

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.likeness import neighbours
from annotator.core.geometry.boxes import centres
from annotator.core.linking import groups


def counted_twice(
    frame: Ints, boxes: Floats, counts: Ints, name: Ints, support: Ints, sources: NDArray[np.object_]
) -> Bools:
    """Which of these objects to drop. `name` is the same for the same taxon, and 0 for none.

    The reading with more people stands. On a tie it is the single fish, unless they are under half the shoal.
    """
    dropped, shoal = np.zeros(len(frame), np.bool_), (counts > 1) & (boxes[:, 2] > 0)
    rows = np.flatnonzero(np.isin(frame, frame[shoal]))
    if not len(rows):
        return dropped
    pairs = neighbours(frame[rows], boxes[rows], shoal[rows].astype(np.int64))
    a, b = (rows[np.concatenate(column)] for column in zip(*pairs, strict=True))
    whole, part = np.where(shoal[a], a, b), np.where(shoal[a], b, a)
    inside = (np.abs(centres(boxes[part]) - centres(boxes[whole])) <= boxes[whole, 2:] / 2).all(axis=1)
    inside &= (name[whole] == name[part]) | (name[whole] * name[part] == 0)
    whole, part = whole[inside], part[inside]
    for own in groups(whole):
        row = whole[own[0]]
        authors = {source.opinion for source in sources[row]}
        members = [i for i in part[own].tolist() if authors.isdisjoint(s.opinion for s in sources[i])]
        if members:
            lead = np.median(support[members]) - support[row]
            singly = lead > 0 or (lead == 0 and 2 * counts[members].sum() >= counts[row])
            dropped[row if singly else members] = True
    return dropped
