"""GLAD (Whitehill et al. 2009): a vote is right with probability sigmoid(ability * exp(easiness)).

A wrong vote falls evenly on the other classes, and all classes are equally likely beforehand.
"""

import numpy as np
from scipy.special import expit

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import sums
from annotator.core.labels.poll import ROUNDS, UNKNOWN, Poll

PRIOR_MEAN = 1.0  # the paper's Gaussian prior on both ability and easiness, with a variance of 1
SEEDING_STEPS = 20
LONGEST_STEP = 0.5  # where the sigmoid is flat, a full Newton step overshoots


class _Model:
    """GLAD (Whitehill et al. 2009): a vote is right with probability sigmoid(ability * exp(easiness)).

    A wrong vote falls evenly on the other classes, and all classes are equally likely beforehand.
    """

    def __init__(self, poll: Poll) -> None:
        self.poll, self.candidates = poll, poll.candidates
        self.ability, self.easiness = np.full(poll.workers, PRIOR_MEAN), np.full(poll.items, PRIOR_MEAN)
        vote, candidate = self.candidates.pairs
        own = poll.label[vote] == self.candidates.label[candidate]
        self.vote, self.choice = vote[own], candidate[own]
        with np.errstate(divide="ignore"):
            self.rest = np.log(poll.classes - self.candidates.sizes)

    def expect(self) -> Floats:
        """The probability of each candidate, given the present abilities and easinesses."""
        poll = self.poll
        odds = self.ability[poll.worker] * np.exp(self.easiness)[poll.item] + np.log(max(poll.classes - 1, 1))
        scores = sums(self.choice, (poll.weight * odds)[self.vote], len(self.candidates.item))
        return self.candidates.to_probabilities(scores, self.rest)

    def improve(self, belief: Floats, weight: Floats) -> None:
        """One step of Fisher scoring for the abilities, then one for the easinesses."""
        poll = self.poll
        right = sums(self.vote, belief[self.choice], len(weight))
        ease = np.exp(self.easiness)[poll.item]

        def step(values: Floats, group: Ints, logit: Floats, slope: Floats) -> Floats:
            chance = expit(logit)
            gradient = sums(group, weight * (right - chance) * slope) - (values - PRIOR_MEAN)
            curvature = sums(group, weight * chance * (1 - chance) * slope**2) + 1
            return values + (gradient / curvature).clip(-LONGEST_STEP, LONGEST_STEP)

        self.ability = step(self.ability, poll.worker, self.ability[poll.worker] * ease, ease)
        logit = self.ability[poll.worker] * ease
        self.easiness = step(self.easiness, poll.item, logit, logit)

    def fit(self, *, pinned: bool) -> tuple[Ints, Floats]:
        belief = np.zeros(len(self.candidates.item))
        for _ in range(ROUNDS):
            before, belief = (
                belief,
                self.candidates.with_expert_labels(self.expect()) if pinned else self.expect(),
            )
            if self.candidates.has_converged(before, belief):
                break
            self.improve(belief, self.poll.weight)
        return self.candidates.winners(belief)


def glad(poll: Poll) -> tuple[Ints, Floats]:
    return _Model(poll).fit(pinned=False)


def seeded_glad(poll: Poll) -> tuple[Ints, Floats]:
    """GLAD, with ability and easiness first estimated on the experts' items, whose labels stay fixed."""
    model = _Model(poll)
    truth = poll.candidates.with_expert_labels(poll.candidates.shares())
    for _ in range(SEEDING_STEPS):
        model.improve(truth, poll.weight * (poll.known[poll.item] != UNKNOWN))
    return model.fit(pinned=True)
