"""The default: Dawid-Skene in which a thin record borrows from a wider one.

How a worker answers on a class leans on that worker's accuracy over all classes and on the mistakes that
the whole crowd makes on that class; a worker's accuracy leans on the crowd's. Each vote is judged by a
record that leaves that vote out (collapsed variational Bayes), so that nobody vouches for themselves.
"""

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, sums
from annotator.core.labels.poll import UNKNOWN, Poll

WORKER_VOTES = 4.0  # the crowd's accuracy counts as this many of a worker's own votes
CLASS_VOTES = 10.0  # what is expected of a worker on a class counts as this many of their votes on it
UNTESTED = 0.8  # the accuracy expected of a crowd whose votes never meet
ROUNDS = 30


class _Model:
    """Arrays run over the pairs of a vote and a candidate of its item, unless they are indices into others."""

    def __init__(self, poll: Poll) -> None:
        self.poll, self.candidates = poll, poll.candidates
        self.vote, self.candidate = self.candidates.pairs
        truth, said = self.candidates.label[self.candidate], poll.label[self.vote]
        self.hits = np.flatnonzero(truth == said)
        *_, self.row = distinct_pairs(poll.worker[self.vote], truth)
        *_, self.entry = distinct_pairs(self.row, said)
        self.slip_from, self.slip_to, self.slip = distinct_pairs(truth, said)
        # A vote that meets no other voice says nothing of how good its author is.
        firsts = np.searchsorted(poll.item, np.arange(poll.items + 1))
        tested = (poll.worker[firsts[:-1]] != poll.worker[firsts[1:] - 1]) | (poll.known != UNKNOWN)
        self.lesson = poll.weight * tested[poll.item]
        self.pair_lesson = self.lesson[self.vote]
        # However discounted, the votes on an item are together worth one: the prior must not drown them.
        self.say = poll.weight / np.minimum(sums(poll.item, poll.weight), 1)[poll.item]
        self.pair_say = self.say[self.vote]

    def accuracy(self, share: Floats) -> tuple[Floats, Floats]:
        """For each vote: its author's accuracy on their other votes, and how much of this one is wrong."""
        poll, lesson = self.poll, self.lesson
        right = sums(self.vote[self.hits], share[self.hits], len(lesson))
        hits, tries = sums(poll.worker, right), sums(poll.worker, lesson)
        voice = tries / (tries + WORKER_VOTES)  # a newcomer is like the typical worker, not the busiest
        typical = ((hits / (tries + WORKER_VOTES)).sum() + UNTESTED) / (voice.sum() + 1)
        accuracy = (hits[poll.worker] - right + WORKER_VOTES * typical) / (
            tries[poll.worker] - lesson + WORKER_VOTES
        )
        return accuracy, np.maximum(lesson - right, 0)

    def mistakes(self, share: Floats, stray: Floats) -> Floats:
        """Given that a vote on this class is wrong, the chance that it names the label that it does."""
        wrong = self.slip_from != self.slip_to
        counts = sums(self.slip, share) * wrong
        expected = stray[self.slip_to] / (1 - stray[self.slip_from])
        above = counts + CLASS_VOTES * expected
        below = sums(self.slip_from, counts)[self.slip_from] + CLASS_VOTES
        own = share.copy()
        own[self.hits] = 0
        return (above[self.slip] - own) / (below[self.slip] - own)

    def update(self, belief: Floats) -> Floats:
        poll, candidates = self.poll, self.candidates
        share = belief[self.candidate] * self.pair_lesson
        accuracy, wrong = self.accuracy(share)
        sizes = sums(candidates.label, belief, poll.classes) + 1
        stray = sums(poll.label, wrong, poll.classes) + CLASS_VOTES * sizes / sizes.sum()
        stray /= stray.sum()

        expected = (1 - accuracy)[self.vote] * self.mistakes(share, stray)
        expected[self.hits] = accuracy[self.vote[self.hits]]
        above = sums(self.entry, share)[self.entry] - share + CLASS_VOTES * expected
        below = sums(self.row, share)[self.row] - share + CLASS_VOTES
        prior = sizes[candidates.label] - belief
        scores = np.log(prior) + sums(self.candidate, self.pair_say * np.log(above / below))

        unlisted = np.maximum(sizes.sum() - candidates.total(sizes[candidates.label]), 0)
        with np.errstate(divide="ignore"):
            rest = np.log(unlisted * (candidates.sizes < poll.classes))
        rest += sums(poll.item, self.say * np.log((1 - accuracy) * stray[poll.label]))
        return candidates.pinned(candidates.normalised(scores, rest))


def pooled(poll: Poll) -> tuple[Ints, Floats]:
    candidates = poll.candidates
    if poll.classes == 1:
        return candidates.winners(1 - (1 - UNTESTED) ** np.maximum(candidates.votes, 1))
    model, belief = _Model(poll), candidates.pinned(candidates.shares())
    for _ in range(ROUNDS):
        before, belief = belief, model.update(belief)
        if candidates.settled(before, belief):
            break
    return candidates.winners(np.where(candidates.votes > 0, belief, -1.0))  # never a label that nobody gave
