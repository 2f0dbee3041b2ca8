"""The methods that weigh each vote by its author's record: Dawid and Skene (1979), GLAD (Whitehill et al.
2009), and the default, which is Dawid-Skene in which a thin record borrows from a wider one.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, group_sums
from annotator.core.labels.poll import ROUNDS, UNKNOWN, LabelPoll

TINY = 1e-10  # stands for a count of zero, which has no logarithm


def dawid_skene(poll: LabelPoll) -> tuple[Ints, Floats]:
    """Dawid and Skene (1979): a confusion matrix for each worker, by maximum likelihood.

    It starts from the vote shares. Only the entries of a matrix that some vote touches are held.
    """
    candidates = poll.candidates
    vote, candidate = candidates.pairs
    *_, row = distinct_pairs(poll.worker[vote], candidates.label[candidate])
    entry_row, _, entry = distinct_pairs(row, poll.label[vote])
    evidence = csr_array((poll.weight[vote], (candidate, entry)))
    touched = evidence.T
    belief = candidates.shares()
    for _ in range(ROUNDS):
        counts = np.maximum(touched @ belief, TINY)
        confusion = counts / group_sums(entry_row, counts)[entry_row]
        prior = np.maximum(group_sums(candidates.label, belief), TINY)
        scores = evidence @ np.log(confusion) + np.log(prior)[candidates.label]
        before, belief = belief, candidates.to_probabilities(scores)
        if candidates.has_converged(before, belief):
            break
    return candidates.winners(belief)


PRIOR_MEAN = 1.0  # the paper's Gaussian prior on both ability and easiness, with a variance of 1
SEEDING_STEPS = 20
LONGEST_STEP = 0.5  # where the sigmoid is flat, a full Newton step overshoots


class _GladModel:
    """GLAD (Whitehill et al. 2009): a vote is right with probability sigmoid(ability * exp(easiness)).

    A wrong vote falls evenly on the other classes, and all classes are equally likely beforehand.
    """

    def __init__(self, poll: LabelPoll) -> None:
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
        scores = group_sums(self.choice, (poll.weight * odds)[self.vote], len(self.candidates.item))
        return self.candidates.to_probabilities(scores, self.rest)

    def improve(self, belief: Floats, weight: Floats) -> None:
        """One step of Fisher scoring for the abilities, then one for the easinesses."""
        poll = self.poll
        right = group_sums(self.vote, belief[self.choice], len(weight))
        ease = np.exp(self.easiness)[poll.item]

        def step(values: Floats, group: Ints, logit: Floats, slope: Floats) -> Floats:
            chance = expit(logit)
            gradient = group_sums(group, weight * (right - chance) * slope) - (values - PRIOR_MEAN)
            curvature = group_sums(group, weight * chance * (1 - chance) * slope**2) + 1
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


def glad(poll: LabelPoll) -> tuple[Ints, Floats]:
    return _GladModel(poll).fit(pinned=False)


def seeded_glad(poll: LabelPoll) -> tuple[Ints, Floats]:
    """GLAD, with ability and easiness first estimated on the experts' items, whose labels stay fixed."""
    model = _GladModel(poll)
    truth = poll.candidates.with_expert_labels(poll.candidates.shares())
    for _ in range(SEEDING_STEPS):
        model.improve(truth, poll.weight * (poll.known[poll.item] != UNKNOWN))
    return model.fit(pinned=True)


# How many votes the wider record is worth, for each number that the thinner one has to learn.
PRIOR_VOTES = 4.0
UNTESTED = 0.8  # the accuracy expected of a crowd in which no two people vote on one item
HARD_ITEMS, GUESSES = 0.2, 0.5  # on this share of the items, this share of anyone's votes are guesses
# The rounds times the pairs are limited, so a huge poll stops sooner.
FEWEST_ROUNDS, MOST_WORK = 10, 60_000_000


class _PooledModel:
    """The default: Dawid-Skene in which a thin record borrows from a wider one.

    How a worker answers on a class leans on that worker's accuracy over all classes, and on the mistakes that
    the whole crowd makes on that class. A worker's accuracy leans on the crowd's. Each vote is judged by a
    record that leaves that vote out (collapsed variational Bayes), so that nobody vouches for themselves.

    `belief` has a row for each candidate, and `share` one for each pair of a vote and a candidate of its
    item.
    """

    def __init__(self, poll: LabelPoll) -> None:
        self.poll, self.candidates = poll, poll.candidates
        self.vote, self.candidate = self.candidates.pairs
        truth, said = self.candidates.label[self.candidate], poll.label[self.vote]
        self.hits = np.flatnonzero(truth == said)
        *_, self.row = distinct_pairs(poll.worker[self.vote], truth)
        *_, self.entry = distinct_pairs(self.row, said)
        self.true_class, self.given_class, self.confusion = distinct_pairs(truth, said)
        self.row_votes = self.strength = PRIOR_VOTES * poll.classes

        # A vote on an item that nobody else labelled says nothing of how good its author is.
        firsts = np.searchsorted(poll.item, np.arange(poll.items + 1))
        tested = (poll.worker[firsts[:-1]] != poll.worker[firsts[1:] - 1]) | (poll.known != UNKNOWN)
        self.test_weight = poll.weight * tested[poll.item]
        self.pair_test_weight = self.test_weight[self.vote]
        *_, alike = distinct_pairs(poll.item, poll.label)
        self.same_mistake_weight = group_sums(alike, self.test_weight)[alike][self.vote] * (truth != said)
        self.dissent = group_sums(self.candidate, self.pair_test_weight * (truth != said))

        # However much they are discounted, the votes on an item are together worth at least one, so that the
        # prior does not drown them.
        self.vote_weight = poll.weight / np.minimum(group_sums(poll.item, poll.weight), 1)[poll.item]
        self.pair_vote_weight = self.vote_weight[self.vote]
        self.guess = (group_sums(poll.label, poll.weight) / poll.weight.sum())[poll.label]
        self.pair_guess = self.guess[self.vote]

    def accuracy(self, right: Floats) -> Floats:
        """For each vote, its author's accuracy on their other votes."""
        worker = self.poll.worker
        hits, tries = group_sums(worker, right), group_sums(worker, self.test_weight) + PRIOR_VOTES
        # A newcomer is expected to be like the typical worker, and not like the busiest.
        typical = ((hits / tries).sum() + UNTESTED) / ((1 - PRIOR_VOTES / tries).sum() + 1)
        return np.asarray((hits[worker] - right + PRIOR_VOTES * typical) / (tries[worker] - self.test_weight))

    def mistake_chances(self, belief: Floats, share: Floats, stray: Floats) -> Floats:
        """Given that a vote on the candidate class is wrong, the chance that it names the label that it does.

        The whole item is left out. Otherwise its other votes would teach that a rare species is always taken
        for the common one that they name.
        """
        counts = group_sums(self.confusion, share) * (self.true_class != self.given_class)
        above = counts + self.row_votes * stray[self.given_class] / (1 - stray[self.true_class])
        below = (
            group_sums(self.true_class, counts)[self.candidates.label]
            - belief * self.dissent
            + self.row_votes
        )
        return (above[self.confusion] - belief[self.candidate] * self.same_mistake_weight) / below[
            self.candidate
        ]

    def personal_chances(self, share: Floats, expected: Floats) -> Floats:
        """The chance of each vote, given the candidate class and how its author answers on that class."""
        above = group_sums(self.entry, share)[self.entry] - share + self.strength * expected
        below = group_sums(self.row, share)[self.row] - share + self.strength
        # How far people have habits of their own is learnt by Minka's leave-one-out fixed point for the
        # precision of a Dirichlet. One vote pulls it towards where it began, and it moves in double steps.
        explained = self.strength * (share @ (expected / above)) + 1
        allowed = self.strength * ((share / below).sum() + 1 / self.row_votes)
        self.strength *= (explained / allowed) ** 2
        return above / below

    def update(self, belief: Floats) -> Floats:
        """One round: the new probability of each candidate."""
        poll, candidates = self.poll, self.candidates
        share = belief[self.candidate] * self.pair_test_weight
        right = group_sums(self.vote[self.hits], share[self.hits], len(self.test_weight))
        accuracy = self.accuracy(right)
        sizes = group_sums(candidates.label, belief, poll.classes) + 1
        stray = (
            group_sums(poll.label, self.test_weight - right, poll.classes)
            + self.row_votes * sizes / sizes.sum()
        )
        stray /= stray.sum()

        expected = (1 - accuracy)[self.vote] * self.mistake_chances(belief, share, stray)
        expected[self.hits] = accuracy[self.vote[self.hits]]
        scores = _log_evidence(
            self.candidate, self.pair_vote_weight, self.personal_chances(share, expected), self.pair_guess
        )
        scores += np.log(sizes[candidates.label] - belief)

        unlisted = np.maximum(sizes.sum() - candidates.sum_by_item(sizes[candidates.label]), 0)
        rest = _log_evidence(poll.item, self.vote_weight, (1 - accuracy) * stray[poll.label], self.guess)
        with np.errstate(divide="ignore"):
            rest += np.log(unlisted * (candidates.sizes < poll.classes))
        return candidates.with_expert_labels(candidates.to_probabilities(scores, rest))


def _log_evidence(group: Ints, vote_weight: Floats, chance: Floats, guess: Floats) -> Floats:
    """The logarithm of the chance of each group's votes, on an item that may be plain or hard."""
    plain = group_sums(group, vote_weight * np.log(chance))
    hard = group_sums(group, vote_weight * np.log((1 - GUESSES) * chance + GUESSES * guess))
    return np.asarray(np.logaddexp(plain + np.log(1 - HARD_ITEMS), hard + np.log(HARD_ITEMS)))


def pooled_dawid_skene(poll: LabelPoll) -> tuple[Ints, Floats]:
    candidates = poll.candidates
    if poll.classes == 1:  # no mistake has been seen, but the next voter could bring a second class
        return candidates.winners(1 - (1 - UNTESTED) ** np.maximum(candidates.votes, 1))
    model, belief = _PooledModel(poll), candidates.with_expert_labels(candidates.shares())
    for _ in range(min(max(MOST_WORK // len(model.vote), FEWEST_ROUNDS), ROUNDS)):
        before, belief = belief, model.update(belief)
        if candidates.has_converged(before, belief):
            break
    # The winner is never a label that nobody gave. Otherwise a rare species would vanish into a common one,
    # where this way it is only doubtful.
    return candidates.winners(np.where(candidates.votes > 0, belief, -1.0))
