"""How precisely each person draws.

People are compared in pairs, never with the fused shape, which would flatter whoever weighs most in it.
The squared difference of a pair is the sum of their own, and three people are enough to tell those apart.
"""

from collections.abc import Sequence

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, scrambled, sums
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.record import USUAL_ERROR, Evidence, Record, say_of_agreement
from annotator.core.consensus.shapes import contour_overlap
from annotator.core.geometry.boxes import iou

PARTNERS = 3  # how many other marks of its candidate each mark is compared with
MOST_OUTLINES = 6000  # with more pairs of contours than this, a sample is compared
USUAL_SHAPES = 1.0  # how many shapes of evidence the usual error is worth
LEAST_ERROR = 0.03**2
ROUNDS = 40


def estimate(
    marks: Marks, candidate: Ints, rows: Ints, fish_share: Floats, history: Sequence[Record]
) -> tuple[Floats, list[Record]]:
    """Each person's mean square of 1 - IoU, and the evidence that this video gives of it.

    Only these `rows` of the marks are used. `fish_share` is how much of one fish each candidate counts as. A
    mark is compared with gold where its candidate has any, and otherwise with a few other people's marks.
    """
    people = len(history)
    rows = rows[(marks.box[rows, 2] > 0) & (marks.box[rows, 3] > 0)]
    # Shuffled, so that in a large crowd a person meets different partners.
    rows = rows[np.lexsort((scrambled(marks.box[rows]), ~marks.gold[rows], candidate[rows]))]
    candidate_of_row = candidate[rows]
    first, size = (
        np.searchsorted(candidate_of_row, candidate_of_row),
        np.bincount(candidate_of_row)[candidate_of_row],
    )
    has_gold = marks.gold[rows[first]]

    a = rows[has_gold & ~marks.gold[rows]]
    error, kept = _errors(marks, a, rows[first][has_gold & ~marks.gold[rows]])
    worth = fish_share[candidate[a]] * kept
    by_gold = _evidence(marks.person[a], worth, worth * error, people)

    ahead = [np.flatnonzero(~has_gold & (size > step)) for step in range(1, PARTNERS + 1)]
    partner = np.concatenate([first[i] + (i - first[i] + n + 1) % size[i] for n, i in enumerate(ahead)])
    index = np.concatenate(ahead)
    a, b, size = rows[index], rows[partner], size[index]
    error, kept = _errors(marks, a, b)
    worth = fish_share[candidate[a]] * kept / np.minimum(size - 1, PARTNERS) / 2
    one, other, which = distinct_pairs(marks.person[a], 2 * marks.person[b] + (size > 2))
    other, decisive = other // 2, np.tile(other % 2 == 1, 2)
    one, other = np.concatenate([one, other]), np.concatenate([other, one])
    shapes, difference = np.tile(sums(which, worth), 2), np.tile(sums(which, worth * error), 2)

    all_gold = [record.gold + here for record, here in zip(history, by_gold, strict=True)]
    agreement_weight = np.array([say_of_agreement(each) for each in all_gold])
    known = np.array([[each.shapes, each.error] for each in all_gold]).T
    known = (
        known
        + agreement_weight * np.array([[each.decisive.shapes, each.decisive.error] for each in history]).T
    )
    count = known[0] + agreement_weight * sums(one, shapes * decisive, people) + USUAL_SHAPES
    variance, usual = np.full(people, USUAL_ERROR), USUAL_ERROR
    for _ in range(ROUNDS):
        own_part = variance[one] / (variance[one] + variance[other])
        blame = shapes * own_part * variance[other] + difference * own_part**2
        total = known[1] + agreement_weight * sums(one, blame * decisive, people) + USUAL_SHAPES * usual
        variance = np.maximum(total / count, LEAST_ERROR)
        usual = float(np.median(variance))
    # With no third person to judge between two people, their difference is only divided between them.
    agreed = _evidence(one, shapes, np.where(decisive, blame, difference * own_part), people)
    sure = _evidence(one, shapes * decisive, blame * decisive, people)
    return variance, [Record(*each) for each in zip(by_gold, agreed, sure, strict=True)]


def _errors(marks: Marks, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Each pair's square of 1 - IoU, and how many pairs it stands for, given that contours are sampled."""
    overlap, kept = iou(marks.box.take(a, axis=0), marks.box.take(b, axis=0)), np.ones(len(a))
    outlined = np.flatnonzero(marks.has_contour[a] & marks.has_contour[b])
    sample = outlined[np.argsort(scrambled(marks.box[a[outlined]] + marks.box[b[outlined]]))[:MOST_OUTLINES]]
    kept[outlined] = 0
    kept[sample] = len(outlined) / max(len(sample), 1)
    for pair in sample.tolist():
        one, other = marks.contours[a[pair]], marks.contours[b[pair]]
        assert one is not None and other is not None
        overlap[pair] = contour_overlap(one, other)
    return (1 - overlap) ** 2, kept


def _evidence(person: Ints, shapes: Floats, error: Floats, people: int) -> list[Evidence]:
    totals = zip(sums(person, shapes, people).tolist(), sums(person, error, people).tolist(), strict=True)
    return [Evidence(shapes=count, error=total) for count, total in totals]
