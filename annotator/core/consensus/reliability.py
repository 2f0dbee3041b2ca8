"""Estimates how often each person misses and invents fish, and how precisely they draw.

Those rates and the chance that each segment is a fish are each estimated from the other.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import box_hashes, distinct_pairs, group_maxima, group_sums
from annotator.core.consensus.ballots import Ballots
from annotator.core.consensus.marks import MarkTable
from annotator.core.consensus.shapes import contour_overlap
from annotator.core.consensus.types import (
    USUAL_ERROR,
    USUAL_FALSE,
    USUAL_FISH,
    USUAL_MISS,
    SkillEvidence,
    SkillRecord,
    weight_of_agreement,
)
from annotator.core.geometry.boxes import iou

# A person finds a real fish with their own chance, and makes false marks at their own rate, on things that
# look like fish. Expectation-maximisation fits both. As in capture-recapture, it allows for the fish that
# nobody marked, so a crowd that marks a third of the fish is seen for what it is.


# The number of things that look like a fish, for each real one. The fewer there are, the more often two
# people make the same false mark.
DECOYS_PER_FISH = 2.0
# The highest chance that a typical person marks a given decoy. A crowd with more false marks is taken to have
# more decoys.
MAX_DECOY_CHANCE = 0.02
MIN_MISS_RATE = 0.03  # nobody's silence is proof
CONTINUATION_ODDS = 3.0  # a mark is this many times likelier to be true when it continues a real fish
ERROR_CORRELATION = 0.2  # the correlation between people's errors: a fish that is hard to see is hard for all
MAX_POOLED_FISH = 20.0  # the most fish that one person adds to what is known of their crowd
PRESENCE_ROUNDS = 25
MAX_UNSEEN_SHARE = 0.8  # the largest share of the fish that everybody may be supposed to have missed


@dataclass(frozen=True, eq=False)
class ErrorRates:
    """How often each person misses a fish and marks a false one."""

    miss: Floats  # by person: the chance of leaving a real fish unmarked
    false: Floats  # by person: false marks for each real fish
    decoys: float

    def trust(self) -> Floats:
        """How far each person's marks can be believed. It is next to nothing once half of them are false."""
        return np.maximum(1 - 2 * self.false / (self.false + 1 - self.miss), 0.01)


def fish_probability(ballots: Ballots, rates: ErrorRates) -> Floats:
    """For each segment, the chance that it is a fish, going by the crowd alone.

    A spammer's mark counts for nothing, and so does their silence.
    """
    mark_log_odds = np.maximum(np.log((1 - rates.miss) * rates.decoys / rates.false), 0)[ballots.person]
    log_odds = np.where(
        ballots.marked, mark_log_odds, _log_unmarked(ballots, rates) * np.minimum(mark_log_odds, 1)
    )
    log_odds *= ballots.weight
    by_own_votes = scipy.special.expit(ballots.sum_by_segment(log_odds) - np.log(rates.decoys))
    # Once a fish is known to be real, the people who overlooked it altogether know nothing of when it came
    # and went. Only those who marked it somewhere decide that.
    fish_is_real = group_maxima(ballots.fish, by_own_votes, len(by_own_votes))
    present_if_real = scipy.special.expit(
        ballots.sum_by_segment(log_odds * ballots.followed) + np.log(CONTINUATION_ODDS / rates.decoys)
    )
    return np.asarray(np.maximum(by_own_votes, fish_is_real[ballots.fish] * present_if_real))


def _log_unmarked(ballots: Ballots, rates: ErrorRates) -> Floats:
    """For each ballot, the log of the chance that its person would leave a real fish there unmarked."""
    return np.asarray(np.log1p(-ballots.attention * (1 - rates.miss)[ballots.person]))


def temper_probability(chance: Floats, looked: Ints) -> Floats:
    """Moves each chance towards a half, but never past it.

    People's errors are correlated, so many people are worth fewer independent ones.
    """
    return np.asarray(
        scipy.special.expit(
            scipy.special.logit(chance.clip(1e-15, 1 - 1e-15)) / (1 + (looked - 1) * ERROR_CORRELATION)
        )
    )


def estimate_error_rates(
    ballots: Ballots,
    fish_share: Floats,
    length: Ints,
    history: Sequence[SkillRecord],
    ruled: Floats,
    telling: Bools,
) -> tuple[ErrorRates, list[SkillRecord]]:
    """Fits each person's rates, and returns them with the evidence that this video gives of each.

    The other arrays are by segment. `fish_share` is how much of one fish the segment counts as, and `length`
    is its number of objects. `ruled` is the share of those that an expert found to be a fish, or NaN.
    `telling` says whether the segment shows who was right.
    """
    people, is_ruled = len(history), ~np.isnan(ruled)
    verdict = ballots.gold_verdicts()
    support, looked = ballots.count_voters()
    judged = ~np.isnan(verdict)

    def counter(among: Bools) -> Callable[[Floats, Floats | float], Floats]:
        rows = np.flatnonzero(among[ballots.segment] & ~ballots.gold & (ballots.share > 0))
        segment, person, marked = ballots.segment[rows], ballots.person[rows], ballots.marked[rows]
        weight, objects = (ballots.share * ballots.attention)[rows] * fish_share[segment], length[segment]

        def count(real: Floats, unseen: Floats | float) -> Floats:
            """The fish found, missed and invented, and the objects, as four rows with a column a person."""
            fish, hidden = weight * real[segment], weight * (real * unseen)[segment]
            columns = fish * marked, fish * ~marked + hidden, (weight - fish) * marked
            return np.array(
                [
                    group_sums(person, c, people)
                    for c in (*columns, objects * (marked | (real[segment] >= 0.5)))
                ]
            )

        return count

    by_gold = counter(judged)(np.where(is_ruled, ruled, np.nan_to_num(verdict)), 0)
    all_gold = [
        record.gold + _presence_evidence(here) for record, here in zip(history, by_gold.T, strict=True)
    ]
    gold_counts, agreement_weight = (
        _evidence_table(all_gold),
        np.array([weight_of_agreement(each) for each in all_gold]),
    )
    earlier = _evidence_table([record.decisive for record in history])
    decisive = ~judged & telling
    real, unseen, count = np.where(support >= 2, 0.9, 0.5), np.zeros(len(fish_share)), counter(decisive)
    for _ in range(PRESENCE_ROUNDS):
        here = count(np.where(is_ruled, ruled, real), unseen)
        rates = _rates_from_counts(gold_counts + agreement_weight * (earlier + here[:3]))
        real = fish_probability(ballots, rates)
        missed_by_all = np.minimum(
            np.exp(ballots.sum_by_segment(_log_unmarked(ballots, rates))), MAX_UNSEEN_SHARE
        )
        unseen = missed_by_all / (1 - missed_by_all) * ~is_ruled
    agreed = here + counter(~judged & ~decisive & (looked == 2))(real, 0)
    return rates, [
        SkillRecord(*map(_presence_evidence, each)) for each in zip(by_gold.T, agreed.T, here.T, strict=True)
    ]


def _rates_from_counts(counts: Floats) -> ErrorRates:
    """Turns the counts of found, missed and invented fish into rates.

    Each person's rates are drawn towards their crowd's, in which no one person counts for much. The crowd's
    are drawn towards the usual rates.
    """
    found, missed, invented = counts
    honest = found / np.maximum(found + invented, 1e-9)  # a spammer must not make the others suspect
    pooled = counts @ (
        np.where(invented > 0, honest, 1) * MAX_POOLED_FISH / (counts.sum(axis=0) + MAX_POOLED_FISH)
    )
    miss = (pooled[1] + USUAL_FISH * USUAL_MISS) / (pooled[0] + pooled[1] + USUAL_FISH)
    false = (1 - miss) * (pooled[2] + USUAL_FISH * USUAL_FALSE) / (pooled[0] + USUAL_FISH)
    decoys = max(DECOYS_PER_FISH, false / MAX_DECOY_CHANCE)
    # People whom nobody could check get the usual rates, whatever the rest of the crowd is like.
    known = counts.sum(axis=0) > 0
    miss, false = np.where(known, miss, USUAL_MISS), np.where(known, false, USUAL_FALSE)
    fish = found + missed + USUAL_FISH
    miss, false = (missed + USUAL_FISH * miss) / fish, (invented + USUAL_FISH * false) / fish
    return ErrorRates(np.maximum(miss, MIN_MISS_RATE), false, decoys)


def _evidence_table(evidence: Sequence[SkillEvidence]) -> Floats:
    return np.array([[each.found, each.missed, each.invented] for each in evidence], dtype=np.float64).T


def _presence_evidence(counts: Floats) -> SkillEvidence:
    found, missed, invented, objects = counts.tolist()
    return SkillEvidence(found, missed, invented, objects=round(objects))


# People are compared in pairs, never with the fused shape, which would flatter whoever weighs most in it.
# The squared difference of a pair is the sum of their own, and three people are enough to tell those apart.


SHAPE_PARTNERS = 3  # how many other marks of its candidate each mark is compared with
MAX_CONTOUR_PAIRS = 6000  # with more pairs of contours than this, a sample is compared
USUAL_SHAPES = 1.0  # how many shapes of evidence the usual error is worth
MIN_SHAPE_ERROR = 0.03**2
SHAPE_ROUNDS = 40


def estimate_shape_errors(
    marks: MarkTable, candidate: Ints, rows: Ints, fish_share: Floats, history: Sequence[SkillRecord]
) -> tuple[Floats, list[SkillRecord]]:
    """Each person's mean square of 1 - IoU, and the evidence that this video gives of it.

    Only these `rows` of the marks are used. `fish_share` is how much of one fish each candidate counts as. A
    mark is compared with gold where its candidate has any, and otherwise with a few other people's marks.
    """
    people = len(history)
    rows = rows[(marks.box[rows, 2] > 0) & (marks.box[rows, 3] > 0)]
    # Shuffled, so that in a large crowd a person meets different partners.
    rows = rows[np.lexsort((box_hashes(marks.box[rows]), ~marks.gold[rows], candidate[rows]))]
    candidate_of_row = candidate[rows]
    first, size = (
        np.searchsorted(candidate_of_row, candidate_of_row),
        np.bincount(candidate_of_row)[candidate_of_row],
    )
    has_gold = marks.gold[rows[first]]

    a = rows[has_gold & ~marks.gold[rows]]
    error, kept = _pair_errors(marks, a, rows[first][has_gold & ~marks.gold[rows]])
    worth = fish_share[candidate[a]] * kept
    by_gold = _shape_evidence(marks.person[a], worth, worth * error, people)

    ahead = [np.flatnonzero(~has_gold & (size > step)) for step in range(1, SHAPE_PARTNERS + 1)]
    partner = np.concatenate([first[i] + (i - first[i] + n + 1) % size[i] for n, i in enumerate(ahead)])
    index = np.concatenate(ahead)
    a, b, size = rows[index], rows[partner], size[index]
    error, kept = _pair_errors(marks, a, b)
    worth = fish_share[candidate[a]] * kept / np.minimum(size - 1, SHAPE_PARTNERS) / 2
    one, other, which = distinct_pairs(marks.person[a], 2 * marks.person[b] + (size > 2))
    other, decisive = other // 2, np.tile(other % 2 == 1, 2)
    one, other = np.concatenate([one, other]), np.concatenate([other, one])
    shapes, difference = np.tile(group_sums(which, worth), 2), np.tile(group_sums(which, worth * error), 2)

    all_gold = [record.gold + here for record, here in zip(history, by_gold, strict=True)]
    agreement_weight = np.array([weight_of_agreement(each) for each in all_gold])
    known = np.array([[each.shapes, each.error] for each in all_gold]).T
    known = (
        known
        + agreement_weight * np.array([[each.decisive.shapes, each.decisive.error] for each in history]).T
    )
    count = known[0] + agreement_weight * group_sums(one, shapes * decisive, people) + USUAL_SHAPES
    variance, usual = np.full(people, USUAL_ERROR), USUAL_ERROR
    for _ in range(SHAPE_ROUNDS):
        own_part = variance[one] / (variance[one] + variance[other])
        blame = shapes * own_part * variance[other] + difference * own_part**2
        total = known[1] + agreement_weight * group_sums(one, blame * decisive, people) + USUAL_SHAPES * usual
        variance = np.maximum(total / count, MIN_SHAPE_ERROR)
        usual = float(np.median(variance))
    # With no third person to judge between two people, their difference is only divided between them.
    agreed = _shape_evidence(one, shapes, np.where(decisive, blame, difference * own_part), people)
    sure = _shape_evidence(one, shapes * decisive, blame * decisive, people)
    return variance, [SkillRecord(*each) for each in zip(by_gold, agreed, sure, strict=True)]


def _pair_errors(marks: MarkTable, a: Ints, b: Ints) -> tuple[Floats, Floats]:
    """Each pair's square of 1 - IoU, and how many pairs it stands for, given that contours are sampled."""
    overlap, kept = iou(marks.box.take(a, axis=0), marks.box.take(b, axis=0)), np.ones(len(a))
    outlined = np.flatnonzero(marks.has_contour[a] & marks.has_contour[b])
    sample = outlined[
        np.argsort(box_hashes(marks.box[a[outlined]] + marks.box[b[outlined]]))[:MAX_CONTOUR_PAIRS]
    ]
    kept[outlined] = 0
    kept[sample] = len(outlined) / max(len(sample), 1)
    for pair in sample.tolist():
        one, other = marks.contours[a[pair]], marks.contours[b[pair]]
        assert one is not None and other is not None
        overlap[pair] = contour_overlap(one, other)
    return (1 - overlap) ** 2, kept


def _shape_evidence(person: Ints, shapes: Floats, error: Floats, people: int) -> list[SkillEvidence]:
    totals = zip(
        group_sums(person, shapes, people).tolist(), group_sums(person, error, people).tolist(), strict=True
    )
    return [SkillEvidence(shapes=count, error=total) for count, total in totals]
