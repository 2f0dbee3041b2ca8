"""What every method starts from: the votes in one fixed order, and the classes that each item could be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import concat_ranges, distinct_pairs, group_sums, run_starts

# With up to this many classes, an item could be any of them. With more, it could be one of those that it got
# the most votes for, up to this many.
FEW_CLASSES = 8
# With more classes, an item could also be one of those that people most often confuse with its leading class,
# up to this many.
LOOKALIKES = 2
UNKNOWN = -1
ROUNDS = 100
SETTLED = 1e-4  # the rounds stop when an item's probabilities change by less than this on average


@dataclass(frozen=True)
class LabelPoll:
    """The votes, sorted by item, worker and class. All three are numbered from 0 without gaps."""

    item: Ints
    worker: Ints
    label: Ints
    weight: Floats
    known: Ints  # for each item: the experts' class, or UNKNOWN
    workers: int
    classes: int

    @property
    def items(self) -> int:
        return len(self.known)

    @cached_property
    def tally(self) -> "LabelCandidates":
        """The classes that each item got votes for."""
        item, label, which = distinct_pairs(self.item, self.label)
        return LabelCandidates(self, item, label, group_sums(which, self.weight))

    @cached_property
    def candidates(self) -> "LabelCandidates":
        """The classes that each item could be.

        Each item has only a few, so that the work grows with the votes and not with the species list.
        """
        tally, size = self.tally, self.classes
        if size <= FEW_CLASSES:
            codes = np.arange(self.items * size)
        else:
            ranked = np.lexsort((-tally.votes, tally.item))
            leading = ranked[np.arange(len(ranked)) - tally.starts[tally.item] < FEW_CLASSES]
            alike = _lookalikes(tally)[tally.label[ranked[tally.starts]]]
            alike += np.arange(self.items)[:, None] * size
            gold = np.flatnonzero(self.known != UNKNOWN)
            named = tally.item[leading] * size + tally.label[leading]
            codes = np.unique(np.concatenate([named, alike.ravel(), gold * size + self.known[gold]]))
        voted = tally.item * size + tally.label
        at = np.searchsorted(voted, codes).clip(max=len(voted) - 1)
        return LabelCandidates(self, codes // size, codes % size, tally.votes[at] * (voted[at] == codes))


@dataclass(frozen=True)
class LabelCandidates:
    """Pairs of an item and a class that it could be, sorted by both. Every item has at least one."""

    poll: LabelPoll
    item: Ints
    label: Ints
    votes: Floats

    @cached_property
    def starts(self) -> Ints:
        return np.flatnonzero(run_starts(self.item))

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.item)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Pairs every vote with every candidate of its item, and returns the numbers of both."""
        starts, sizes = self.starts[self.poll.item], self.sizes[self.poll.item]
        return np.repeat(np.arange(len(sizes)), sizes), concat_ranges(starts, starts + sizes)

    def sum_by_item(self, values: Floats) -> Floats:
        return group_sums(self.item, values)

    def shares(self) -> Floats:
        """Each candidate's share of the votes on its item."""
        return self.votes / group_sums(self.poll.item, self.poll.weight)[self.item]

    def to_probabilities(self, scores: Floats, rest: Floats | float = -np.inf) -> Floats:
        """Turns log scores into probabilities.

        `rest` is the score of all the classes that are not candidates.
        """
        top = np.maximum(np.maximum.reduceat(scores, self.starts), rest)
        odds = np.exp(scores - top[self.item])
        return np.asarray(odds / (self.sum_by_item(odds) + np.exp(rest - top))[self.item])

    def with_expert_labels(self, belief: Floats) -> Floats:
        """The same probabilities, but 0 or 1 on the items that experts labelled."""
        known = self.poll.known[self.item]
        return np.where(known == UNKNOWN, belief, self.label == known)

    def has_converged(self, before: Floats, after: Floats) -> bool:
        return bool(np.abs(after - before).sum() < SETTLED * self.poll.items)

    def leaders(self, values: Floats) -> Bools:
        """Which candidates have the highest value of their item, including ties."""
        return np.asarray(values >= np.maximum.reduceat(values, self.starts)[self.item] - 1e-9)

    def winners(self, belief: Floats) -> tuple[Ints, Floats]:
        """Each item's likeliest class and its probability. A tie is settled by lot, the same on every run."""
        lots = np.random.default_rng(0).random(len(belief))
        best = np.flatnonzero(self.leaders(np.where(self.leaders(belief), lots, -1.0)))
        best = best[run_starts(self.item[best])]
        return self.label[best], belief[best].clip(0, 1)


def _lookalikes(tally: LabelCandidates) -> Ints:
    """For each class, the others that get the most votes on the items that it leads.

    A row with too few is filled up with the class itself.
    """
    size = tally.poll.classes
    leader = tally.winners(tally.votes)[0][tally.item]
    other = leader != tally.label
    confusions = csr_array((tally.votes[other], (leader[other], tally.label[other])), shape=(size, size))
    row = np.repeat(np.arange(size), np.diff(confusions.indptr))
    order = np.lexsort((-confusions.data, row))
    rank = np.arange(len(row)) - confusions.indptr[row]
    alike = np.repeat(np.arange(size)[:, None], LOOKALIKES, axis=1)
    kept = rank < LOOKALIKES
    alike[row[kept], rank[kept]] = confusions.indices[order[kept]]
    return alike
