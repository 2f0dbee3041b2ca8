"""Copies of one machine proposal, or of one person's track, speak with one voice."""

from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints, Origin
from annotator.core.consensus.arrays import first_in_group, sums
from annotator.core.consensus.marks import Marks
from annotator.core.linking import components


@dataclass(frozen=True, eq=False)
class Voices:
    """How far each mark is its author's own judgement, and which tracks are copies of which."""

    share: Floats  # by mark: 1 for a person's own, 0 for a copy beside its original, 1/n among n copies
    own: Bools  # by mark: whether its shape is its author's work
    family: Ints  # by track: the same for a track and all that descend from it
    source: Ints  # by track: the ground truth or detector that its family began in
    inherited: Bools  # by track: whether it is a copy of another


def voices(marks: Marks, candidate: Ints, counted: Bools) -> Voices:
    """Splits one vote among the marks that are copies of each other.

    If you copy someone's work and leave it unchanged, the two of you count as one vote. The same goes for
    everybody who accepts one machine proposal. `candidate` and `counted` are by mark.
    """
    authors = (marks.opinions[number].key for number in marks.opinion_of_track.tolist())
    names = [
        track.lineage or f"{author}:{track.key or f'#{number}'}"
        for number, (author, track) in enumerate(zip(authors, marks.tracks, strict=True))
    ]
    family = np.unique(names, return_inverse=True)[1]
    source = np.unique([name[: name.find(":") + 1] for name in names], return_inverse=True)[1]
    inherited = np.array([bool(track.lineage) for track in marks.tracks])
    machine = marks.column("origins") >= Origin.MACHINE
    related = (sums(family, inherited) > 0)[family][marks.track]
    share, own = counted.astype(np.float64), counted & ~(machine & related)

    rows = np.flatnonzero(counted & (related | machine))
    if len(rows):
        copy_group = _alike(marks, rows, candidate[rows], family[marks.track[rows]], machine[rows])
        size = np.bincount(copy_group)[copy_group]
        original = marks.gold[rows] | ~(inherited[marks.track[rows]] | machine[rows])
        speaker = np.zeros(len(rows), dtype=np.bool_)
        speaker[first_in_group(copy_group, ~marks.gold[rows], ~original)] = True
        share[rows] = np.where(sums(copy_group, original)[copy_group] > 0, speaker, 1 / size)
        own[rows] &= share[rows] == 1
    return Voices(share, own, family, source, inherited)


def _alike(marks: Marks, rows: Ints, candidate: Ints, family: Ints, machine: Bools) -> Ints:
    """Gives one label to the rows that are copies which nobody has redrawn.

    A fork keeps the origins of its source, so a machine's mark is still known as one in a copy.
    """
    contours = marks.contours
    outline = [0.0 if (ring := contours[row]) is None else ring.sum() / len(ring) for row in rows.tolist()]
    shape = np.rint(100 * np.column_stack([marks.box[rows], outline]))
    everyone = np.arange(len(rows))
    ties = []
    for among, keys in (
        (everyone, (candidate, family, *shape.T)),
        (everyone[machine], (candidate, family)),  # two runs of a detector differ a little
        (everyone[machine], (candidate, *shape.T)),  # an import has no lineage
    ):
        order = among[np.lexsort([key[among] for key in keys])]
        same = np.all([key[order[1:]] == key[order[:-1]] for key in keys], axis=0)
        ties.append((order[1:][same], order[:-1][same]))
    a, b = np.concatenate(ties, axis=1)
    return components(len(rows), a, b)
