"""Compares one video's run with its ground truth: how many boxes agree, which box is which fish, and where
the run went wrong.

Mistakes are counted as a person would count them: one fish lost for fifty frames is one mistake.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Annotation, Bools, Coverage, Floats, Ints, Scope
from annotator.core.geometry.boxes import iou_matrix, match_one_to_one
from annotator.core.linker import group_indices

OVER_HALF = float(np.nextafter(0.5, 1))  # LifeCLEF's true positive has an IoU over 0.5


UNNAMED = ""
NO_PARTNER = -1

Spelling = Mapping[str, str | None]
"""The species that each label stands for. A label that is not in it stands for itself."""


@dataclass(frozen=True, eq=False)
class ObjectColumns:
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
        return {int(self.frames[rows[0]]): rows for rows in group_indices(self.frames)}


class RunComparison(NamedTuple):
    truth: ObjectColumns
    run: ObjectColumns
    listed: frozenset[str] | None  # the only species that the truth set out to mark
    # The rest have a row for each of the run's objects.
    partner: Ints  # the truth's row for the same fish, or `NO_PARTNER`
    hit: Bools  # a true positive, species aside. Of two boxes on one fish, only the more certain is one.
    named_hit: Bools  # the same, among boxes of the right species


def truth_overlaps(truth: Floats, run: Floats) -> Floats:
    """The IoU of each true box with each of the run's.

    Where the truth is only a click, any box around it gets the lowest IoU that counts as a true positive.
    """
    overlaps = iou_matrix(truth, run)
    for row in np.flatnonzero(~truth[:, 2:].any(axis=1)):
        offsets = truth[row, :2] - run[:, :2]
        overlaps[row, ((offsets >= 0) & (offsets <= run[:, 2:])).all(axis=1)] = OVER_HALF
    return overlaps


def compare_run(truth: Annotation, run: Annotation, spelling: Spelling) -> RunComparison:
    """Pair the run's boxes with the true ones, frame by frame.

    Only the frames that the truth covers count. If the truth was marked only for some species, a box of
    another species is ignored instead of being counted as false.
    """
    true, given = (ObjectColumns.from_annotation(each, truth.coverage, spelling) for each in (truth, run))
    partner = np.full(len(given), NO_PARTNER)
    hit, named_hit = np.zeros((2, len(given)), dtype=np.bool_)
    true_rows = true.by_frame()
    for frame, columns in given.by_frame().items():
        if (rows := true_rows.get(frame)) is None:
            continue
        overlaps = truth_overlaps(true.boxes[rows], given.boxes[columns])
        near = overlaps >= OVER_HALF
        same = (true.taxa[rows, None] == given.taxa[columns]) & (given.taxa[columns] != UNNAMED)
        # The weights favour the most pairs first, then the right species, and then the closest fit.
        paired_rows, paired = match_one_to_one(near * (4 * len(rows) + 2 * same + overlaps), 1)
        partner[columns[paired]] = rows[paired_rows]
        # Weights that depend on the column alone give a matching that is the largest at every threshold.
        weights = 1 + given.certainty[columns]
        hit[columns[match_one_to_one(near * weights, 1)[1]]] = True
        named_hit[columns[match_one_to_one((near & same) * weights, 1)[1]]] = True
    if truth.scope != Scope.LISTED:
        return RunComparison(true, given, None, partner, hit, named_hit)
    listed = frozenset(spelling.get(name) or name for name in truth.scope_taxa)
    kept = hit | (partner != NO_PARTNER) | np.isin(given.taxa, [*listed, UNNAMED])
    return RunComparison(true, given.take(kept), listed, partner[kept], hit[kept], named_hit[kept])


LONGEST_PAUSE = 5  # frames on which the run may be right without ending a mistake


class MistakeKind(StrEnum):
    MISSED = "missed"
    FALSE = "false"
    MISNAMED = "misnamed"
    SWITCHED = "switched"  # the run carries on with the same fish under another track


class RunMistake(NamedTuple):
    fault: MistakeKind
    track: int  # the run's for a false box, and otherwise the truth's
    true_taxon: str
    given_taxon: str
    first: int
    last: int
    frame: int  # a wrong one from the middle
    boxes: int


def find_mistakes(compared: RunComparison) -> list[RunMistake]:
    """The run's mistakes. Wrong boxes of one kind on one track, on nearby frames, are one mistake."""
    frames = defaultdict(list)
    for frame, what in _wrong_boxes(compared):
        frames[what].append(frame)
    return [
        RunMistake(*what, int(spell[0]), int(spell[-1]), int(spell[len(spell) // 2]), len(spell))
        for what, every in frames.items()
        for spell in np.split(every, np.flatnonzero(np.diff(every) > LONGEST_PAUSE + 1) + 1)
    ]


def _wrong_boxes(compared: RunComparison) -> Iterator[tuple[int, tuple[MistakeKind, int, str, str]]]:
    """Each wrong box's frame, and what is wrong with it. Each track's boxes come in frame order."""
    truth, run = _object_tuples(compared.truth), _object_tuples(compared.run)
    partners = compared.partner.tolist()
    followers: dict[int, int] = {}
    for (frame, track, given), partner in zip(run, partners, strict=True):
        if partner == NO_PARTNER:
            yield frame, (MistakeKind.FALSE, track, UNNAMED, given)
            continue
        _, fish, true = truth[partner]
        if true != given and UNNAMED not in (true, given):
            yield frame, (MistakeKind.MISNAMED, fish, true, given)
        if followers.get(fish, track) != track:
            yield frame, (MistakeKind.SWITCHED, fish, true, UNNAMED)
        followers[fish] = track
    found = set(partners)
    for row, (frame, fish, true) in enumerate(truth):
        if row not in found:
            yield frame, (MistakeKind.MISSED, fish, true, UNNAMED)


def _object_tuples(objects: ObjectColumns) -> list[tuple[int, int, str]]:
    return list(zip(objects.frames.tolist(), objects.tracks.tolist(), objects.taxa, strict=True))
