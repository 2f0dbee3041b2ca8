"""How likely each segment is a fish, and how often each person misses and invents: each from the other.

A person finds a real fish with their own chance, and makes false marks at their own rate, on things that
look like fish. Expectation-maximisation fits both. As in capture-recapture, it allows for the fish that
nobody marked, so a crowd that marks a third of the fish is seen for what it is.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import largest, sums
from annotator.core.consensus.ballots import Ballots
from annotator.core.consensus.record import (
    USUAL_FALSE,
    USUAL_FISH,
    USUAL_MISS,
    Evidence,
    Record,
    say_of_agreement,
)

# The number of things that look like a fish, for each real one. The fewer there are, the more often two
# people make the same false mark.
DECOYS = 2.0
# The highest chance that a typical person marks a given decoy. A crowd with more false marks is taken to have
# more decoys.
LURE = 0.02
LEAST_MISS = 0.03  # nobody's silence is proof
STAYS = 3.0  # a mark is this many times likelier to be true when it continues a real fish
ALIKE = 0.2  # the correlation between people's errors: a fish that is hard to see is hard for all
MOST_POOLED = 20.0  # the most fish that one person adds to what is known of their crowd
ROUNDS = 25
MOST_UNSEEN = 0.8  # the largest share of the fish that everybody may be supposed to have missed


@dataclass(frozen=True, eq=False)
class Rates:
    """How often each person misses a fish and marks a false one."""

    miss: Floats  # by person: the chance of leaving a real fish unmarked
    false: Floats  # by person: false marks for each real fish
    decoys: float

    def trust(self) -> Floats:
        """How far each person's marks can be believed. It is next to nothing once half of them are false."""
        return np.maximum(1 - 2 * self.false / (self.false + 1 - self.miss), 0.01)


def probability(ballots: Ballots, rates: Rates) -> Floats:
    """For each segment, the chance that it is a fish, going by the crowd alone.

    A spammer's mark counts for nothing, and so does their silence.
    """
    mark_log_odds = np.maximum(np.log((1 - rates.miss) * rates.decoys / rates.false), 0)[ballots.person]
    log_odds = np.where(
        ballots.marked, mark_log_odds, _log_unmarked(ballots, rates) * np.minimum(mark_log_odds, 1)
    )
    log_odds *= ballots.weight
    by_own_votes = expit(ballots.sum_by_segment(log_odds) - np.log(rates.decoys))
    # Once a fish is known to be real, the people who overlooked it altogether know nothing of when it came
    # and went. Only those who marked it somewhere decide that.
    fish_is_real = largest(ballots.fish, by_own_votes, len(by_own_votes))
    present_if_real = expit(
        ballots.sum_by_segment(log_odds * ballots.followed) + np.log(STAYS / rates.decoys)
    )
    return np.asarray(np.maximum(by_own_votes, fish_is_real[ballots.fish] * present_if_real))


def _log_unmarked(ballots: Ballots, rates: Rates) -> Floats:
    """For each ballot, the log of the chance that its person would leave a real fish there unmarked."""
    return np.asarray(np.log1p(-ballots.attention * (1 - rates.miss)[ballots.person]))


def tempered(chance: Floats, looked: Ints) -> Floats:
    """Moves each chance towards a half, but never past it.

    People's errors are correlated, so many people are worth fewer independent ones.
    """
    return np.asarray(expit(logit(chance.clip(1e-15, 1 - 1e-15)) / (1 + (looked - 1) * ALIKE)))


def estimate(
    ballots: Ballots,
    fish_share: Floats,
    length: Ints,
    history: Sequence[Record],
    ruled: Floats,
    telling: Bools,
) -> tuple[Rates, list[Record]]:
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
                [sums(person, c, people) for c in (*columns, objects * (marked | (real[segment] >= 0.5)))]
            )

        return count

    by_gold = counter(judged)(np.where(is_ruled, ruled, np.nan_to_num(verdict)), 0)
    all_gold = [record.gold + _evidence(here) for record, here in zip(history, by_gold.T, strict=True)]
    gold_counts, agreement_weight = _table(all_gold), np.array([say_of_agreement(each) for each in all_gold])
    earlier = _table([record.decisive for record in history])
    decisive = ~judged & telling
    real, unseen, count = np.where(support >= 2, 0.9, 0.5), np.zeros(len(fish_share)), counter(decisive)
    for _ in range(ROUNDS):
        here = count(np.where(is_ruled, ruled, real), unseen)
        rates = _rates(gold_counts + agreement_weight * (earlier + here[:3]))
        real = probability(ballots, rates)
        missed_by_all = np.minimum(np.exp(ballots.sum_by_segment(_log_unmarked(ballots, rates))), MOST_UNSEEN)
        unseen = missed_by_all / (1 - missed_by_all) * ~is_ruled
    agreed = here + counter(~judged & ~decisive & (looked == 2))(real, 0)
    return rates, [Record(*map(_evidence, each)) for each in zip(by_gold.T, agreed.T, here.T, strict=True)]


def _rates(counts: Floats) -> Rates:
    """Turns the counts of found, missed and invented fish into rates.

    Each person's rates are drawn towards their crowd's, in which no one person counts for much. The crowd's
    are drawn towards the usual rates.
    """
    found, missed, invented = counts
    honest = found / np.maximum(found + invented, 1e-9)  # a spammer must not make the others suspect
    pooled = counts @ (np.where(invented > 0, honest, 1) * MOST_POOLED / (counts.sum(axis=0) + MOST_POOLED))
    miss = (pooled[1] + USUAL_FISH * USUAL_MISS) / (pooled[0] + pooled[1] + USUAL_FISH)
    false = (1 - miss) * (pooled[2] + USUAL_FISH * USUAL_FALSE) / (pooled[0] + USUAL_FISH)
    decoys = max(DECOYS, false / LURE)
    # People whom nobody could check get the usual rates, whatever the rest of the crowd is like.
    known = counts.sum(axis=0) > 0
    miss, false = np.where(known, miss, USUAL_MISS), np.where(known, false, USUAL_FALSE)
    fish = found + missed + USUAL_FISH
    miss, false = (missed + USUAL_FISH * miss) / fish, (invented + USUAL_FISH * false) / fish
    return Rates(np.maximum(miss, LEAST_MISS), false, decoys)


def _table(evidence: Sequence[Evidence]) -> Floats:
    return np.array([[each.found, each.missed, each.invented] for each in evidence], dtype=np.float64).T


def _evidence(counts: Floats) -> Evidence:
    found, missed, invented, objects = counts.tolist()
    return Evidence(found, missed, invented, objects=round(objects))
