"""Which candidates are objects, when some objects are much fainter than others.

Consensus expects everybody to see every fish about as well. Among a hundred spots, some are seen by all
and some by a few. So this starts from its rates, and fits them again with objects of several visibilities.
"""

import numpy as np
from scipy.special import softmax

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus import presence
from annotator.core.consensus.arrays import sums
from annotator.core.consensus.ballots import Ballots
from annotator.core.consensus.record import USUAL_FISH, Record

# The factors by which an object lowers everybody's chance of finding it.
VISIBILITIES = np.array([1, 0.5, 0.25])
USUAL_OBJECTS = np.array([5, 0.5, 0.5])  # the objects of each visibility that are expected before any is seen
ROUNDS = 15


def judge(candidate: Ints, person: Ints, marked: Bools, people: int) -> tuple[Floats, presence.Rates]:
    """Each candidate's chance of being real, and each person's rates.

    The arrays have a row for each person who looked at each candidate.
    """
    count, ones, never = int(candidate.max()) + 1, np.ones(len(person)), np.zeros(len(person), np.bool_)
    ballots = Ballots(candidate, person, person, marked, never, ones, ones, ones, marked, np.arange(count))
    decisive = ballots.count_voters()[1] >= 3  # when only two differ, either may be the one at fault
    mass, length, unruled = np.ones(count), np.ones(count, np.int64), np.full(count, np.nan)
    first, _ = presence.estimate(ballots, mass, length, [Record()] * people, unruled, decisive)
    rates, objects = first, USUAL_OBJECTS
    for _ in range(ROUNDS):
        kind, unseen = _kinds(ballots, rates, objects / objects.sum())
        real = kind.sum(axis=1)
        # As in capture-recapture, each object stands also for those like it that nobody marked.
        like = decisive[:, None] * kind / (1 - unseen)
        objects = USUAL_OBJECTS + like.sum(axis=0)
        found, invented, visible, offered = (
            sums(person, column, people)
            for column in (
                marked * (decisive * real)[candidate],
                marked * (decisive * (1 - real))[candidate],
                (like @ VISIBILITIES)[candidate],
                like.sum(axis=1)[candidate],
            )
        )
        finds = (found + USUAL_FISH * (1 - first.miss)) / (visible + USUAL_FISH)
        false = (invented + USUAL_FISH * first.false) / (offered + USUAL_FISH)
        rates = presence.Rates(np.maximum(1 - finds, presence.LEAST_MISS), false, first.decoys)
    return presence.tempered(real, ballots.count_voters()[1]), rates


def _kinds(ballots: Ballots, rates: presence.Rates, shares: Floats) -> tuple[Floats, Floats]:
    """By candidate and visibility, the chance that it is such an object, and that everybody would miss one."""
    finds = 1 - rates.miss
    lure = np.minimum(rates.false / rates.decoys, finds)  # at worst, a person's marks mean nothing
    say = np.clip(np.log(finds / lure), 0, 1)[ballots.person]  # nor then does their silence
    fits, unseen = [np.full(len(ballots.fish), np.log(rates.decoys))], []
    for visibility, share in zip(VISIBILITIES, shares, strict=True):
        chance = np.maximum(finds * visibility, lure)
        mark, silence = np.log(chance / lure), np.log((1 - chance) / (1 - lure))
        said = np.where(ballots.marked, mark[ballots.person], silence[ballots.person])
        fits.append(np.log(share) + ballots.sum_by_segment(say * said))
        unseen.append(np.exp(ballots.sum_by_segment(np.log1p(-chance)[ballots.person])))
    return softmax(fits, axis=0)[1:].T, np.minimum(unseen, presence.MOST_UNSEEN).T
