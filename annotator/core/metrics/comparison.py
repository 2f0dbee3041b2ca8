"""One video's run laid over its truth: which box is which fish."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Annotation, Bools, Floats, Ints, Scope
from annotator.core.coverage import Coverage
from annotator.core.geometry.boxes import iou_matrix
from annotator.core.geometry.matching import match
from annotator.core.linking import groups
from annotator.core.metrics.boxes import OVER_HALF

UNNAMED = ""
NOBODY = -1

Spelling = Mapping[str, str | None]
"""The species that each label stands for. A label that is not in it stands for itself."""


@dataclass(frozen=True, eq=False)
class Objects:
    """An annotation's objects as columns, in frame order."""

    frames: Ints
    boxes: Floats
    tracks: Ints
    taxa: NDArray[np.object_]
    certainty: Floats  # 1 where none was given
    contours: NDArray[np.object_]

    @classmethod
    def from_annotation(cls, annotation: Annotation, within: Coverage, spelling: Spelling) -> Self:
        tracks = annotation.tracks
        owners = np.repeat(np.arange(len(tracks)), list(map(len, tracks)))
        taxa = [t.taxon and spelling.get(t.taxon, t.taxon) for t in tracks]
        every = cls(
            np.concatenate([np.empty(0, np.int64), *(t.frames for t in tracks)]),
            np.concatenate([np.empty((0, 4)), *(t.boxes for t in tracks)]),
            owners,
            np.array([taxon or UNNAMED for taxon in taxa], dtype=object)[owners],
            np.nan_to_num(np.concatenate([np.empty(0), *(t.certainty for t in tracks)]), nan=1),
            np.fromiter(chain.from_iterable(t.contours for t in tracks), dtype=object),
        )
        order = np.argsort(every.frames, kind="stable")
        return every.take(order[within.contains(every.frames[order])])

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, rows: Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def by_frame(self) -> dict[int, Ints]:
        return {int(self.frames[rows[0]]): rows for rows in groups(self.frames)}


class Comparison(NamedTuple):
    truth: Objects
    run: Objects
    listed: frozenset[str] | None  # the only species that the truth set out to mark
    # The rest have a row for each of the run's objects.
    partner: Ints  # the truth's row for the same fish, or `NOBODY`
    hit: Bools  # a true positive, species aside. Of two boxes on one fish, only the more certain is one.
    named_hit: Bools  # the same, among boxes of the right species


def likeness(truth: Floats, run: Floats) -> Floats:
    """The IoU of each true box with each of the run's.

    Where the truth is only a click, any box around it gets the lowest IoU that counts as a true positive.
    """
    overlaps = iou_matrix(truth, run)
    for row in np.flatnonzero(~truth[:, 2:].any(axis=1)):
        offsets = truth[row, :2] - run[:, :2]
        overlaps[row, ((offsets >= 0) & (offsets <= run[:, 2:])).all(axis=1)] = OVER_HALF
    return overlaps


def compare(truth: Annotation, run: Annotation, spelling: Spelling) -> Comparison:
    """Pair the run's boxes with the true ones, frame by frame.

    Only the frames that the truth covers count. If the truth was marked only for some species, a box of
    another species is ignored instead of being counted as false.
    """
    true, given = (Objects.from_annotation(each, truth.coverage, spelling) for each in (truth, run))
    partner = np.full(len(given), NOBODY)
    hit, named_hit = np.zeros((2, len(given)), dtype=np.bool_)
    true_rows = true.by_frame()
    for frame, columns in given.by_frame().items():
        if (rows := true_rows.get(frame)) is None:
            continue
        overlaps = likeness(true.boxes[rows], given.boxes[columns])
        near = overlaps >= OVER_HALF
        same = (true.taxa[rows, None] == given.taxa[columns]) & (given.taxa[columns] != UNNAMED)
        # The weights favour the most pairs first, then the right species, and then the closest fit.
        paired_rows, paired = match(near * (4 * len(rows) + 2 * same + overlaps), 1)
        partner[columns[paired]] = rows[paired_rows]
        # Weights that depend on the column alone give a matching that is the largest at every threshold.
        weights = 1 + given.certainty[columns]
        hit[columns[match(near * weights, 1)[1]]] = True
        named_hit[columns[match((near & same) * weights, 1)[1]]] = True
    if truth.scope != Scope.LISTED:
        return Comparison(true, given, None, partner, hit, named_hit)
    listed = frozenset(spelling.get(name) or name for name in truth.scope_taxa)
    kept = hit | (partner != NOBODY) | np.isin(given.taxa, [*listed, UNNAMED])
    return Comparison(true, given.take(kept), listed, partner[kept], hit[kept], named_hit[kept])
