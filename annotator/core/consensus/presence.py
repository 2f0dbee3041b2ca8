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

# Things that look like a fish, for each real one. The fewer, the more often two people err alike.
DECOYS = 2.0
LURE = 0.02  # the most that a decoy tempts the usual member of a crowd: a wilder crowd has more decoys
LEAST_MISS = 0.03  # nobody's silence is proof
STAYS = 3.0  # times likelier that a mark is true when it continues a real fish
ALIKE = 0.2  # the correlation between people's errors: a fish that is hard to see is hard for all
MOST_POOLED = 20.0  # fish that one person adds to what is known of their crowd
ROUNDS = 25
MOST_UNSEEN = 0.8  # of the fish, that everybody is supposed to have missed


@dataclass(frozen=True, eq=False)
class Rates:
    """By person."""

    miss: Floats
    false: Floats  # false marks for each real fish
    decoys: float

    def trust(self) -> Floats:
        """How far a mark can be believed: next to nothing once half of them are false."""
        return np.maximum(1 - 2 * self.false / (self.false + 1 - self.miss), 0.01)


def probability(ballots: Ballots, rates: Rates) -> Floats:
    """By segment, from the crowd alone. A spammer's mark counts for nothing, and so does their silence."""
    mark = np.maximum(np.log((1 - rates.miss) * rates.decoys / rates.false), 0)[ballots.person]
    said = np.where(ballots.marked, mark, _log_unmarked(ballots, rates) * np.minimum(mark, 1))
    said *= ballots.weight
    alone = expit(ballots.total(said) - np.log(rates.decoys))
    # Once a fish is real, those who overlooked it altogether know nothing of when it came and went.
    real = largest(ballots.fish, alone, len(alone))
    there = expit(ballots.total(said * ballots.followed) + np.log(STAYS / rates.decoys))
    return np.asarray(np.maximum(alone, real[ballots.fish] * there))


def _log_unmarked(ballots: Ballots, rates: Rates) -> Floats:
    """By ballot: the log of the chance that its person would leave a real fish there unmarked."""
    return np.asarray(np.log1p(-ballots.attention * (1 - rates.miss)[ballots.person]))


def tempered(chance: Floats, looked: Ints) -> Floats:
    """Less sure, but never of the opposite: many people are worth fewer independent ones."""
    return np.asarray(expit(logit(chance.clip(1e-15, 1 - 1e-15)) / (1 + (looked - 1) * ALIKE)))


def estimate(
    ballots: Ballots, mass: Floats, length: Ints, history: Sequence[Record], ruled: Floats, telling: Bools
) -> tuple[Rates, list[Record]]:
    """The rates to vote with, and the evidence found here.

    By segment, `mass` is its part of a fish, `length` its objects, `ruled` the share of those that an
    expert found to be a fish, or NaN, and `telling` whether it shows who was right.
    """
    people, is_ruled = len(history), ~np.isnan(ruled)
    verdict = ballots.verdicts()
    support, looked = ballots.counts()
    judged = ~np.isnan(verdict)

    def counter(among: Bools) -> Callable[[Floats, Floats | float], Floats]:
        rows = np.flatnonzero(among[ballots.segment] & ~ballots.gold & (ballots.share > 0))
        on, person, marked = ballots.segment[rows], ballots.person[rows], ballots.marked[rows]
        weight, objects = (ballots.share * ballots.attention)[rows] * mass[on], length[on]

        def count(real: Floats, unseen: Floats | float) -> Floats:
            """Rows of found, missed, invented and objects; a column a person."""
            fish, hidden = weight * real[on], weight * (real * unseen)[on]
            columns = fish * marked, fish * ~marked + hidden, (weight - fish) * marked
            return np.array(
                [sums(person, c, people) for c in (*columns, objects * (marked | (real[on] >= 0.5)))]
            )

        return count

    by_gold = counter(judged)(np.where(is_ruled, ruled, np.nan_to_num(verdict)), 0)
    golden = [record.gold + _evidence(here) for record, here in zip(history, by_gold.T, strict=True)]
    known, say = _table(golden), np.array([say_of_agreement(each) for each in golden])
    earlier = _table([record.decisive for record in history])
    decisive = ~judged & telling
    real, unseen, count = np.where(support >= 2, 0.9, 0.5), np.zeros(len(mass)), counter(decisive)
    for _ in range(ROUNDS):
        here = count(np.where(is_ruled, ruled, real), unseen)
        rates = _rates(known + say * (earlier + here[:3]))
        real = probability(ballots, rates)
        nobody = np.minimum(np.exp(ballots.total(_log_unmarked(ballots, rates))), MOST_UNSEEN)
        unseen = nobody / (1 - nobody) * ~is_ruled
    agreed = here + counter(~judged & ~decisive & (looked == 2))(real, 0)
    return rates, [Record(*map(_evidence, each)) for each in zip(by_gold.T, agreed.T, here.T, strict=True)]


def _rates(counts: Floats) -> Rates:
    """Each person is drawn towards their crowd, in which nobody counts for much, and it towards the usual."""
    found, missed, invented = counts
    honest = found / np.maximum(found + invented, 1e-9)  # a spammer must not make the others suspect
    pooled = counts @ (np.where(invented > 0, honest, 1) * MOST_POOLED / (counts.sum(axis=0) + MOST_POOLED))
    miss = (pooled[1] + USUAL_FISH * USUAL_MISS) / (pooled[0] + pooled[1] + USUAL_FISH)
    false = (1 - miss) * (pooled[2] + USUAL_FISH * USUAL_FALSE) / (pooled[0] + USUAL_FISH)
    decoys = max(DECOYS, false / LURE)
    # People nobody could check are strangers, whatever the rest of the crowd is like.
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
