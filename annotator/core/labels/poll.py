"""What every method starts from: the votes in one fixed order, and the classes that each item could be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, ranges, run_starts, sums

FEW_CLASSES = (
    8  # up to here an item could be any class; beyond, one of at most this many that it got votes for
)
LOOKALIKES = 2  # ...or one of those that people most often confuse with its leading class
UNKNOWN = -1
ROUNDS = 100
SETTLED = 1e-4  # mean change in an item's probabilities at which rounds stop


@dataclass(frozen=True)
class Poll:
    """Items, workers and classes are numbered from 0 without gaps. Votes are sorted by all three."""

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
    def tally(self) -> "Candidates":
        """The classes that each item got votes for."""
        item, label, which = distinct_pairs(self.item, self.label)
        return Candidates(self, item, label, sums(which, self.weight))

    @cached_property
    def candidates(self) -> "Candidates":
        """A few classes an item, so that the work grows with the votes and not with the species list."""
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
        return Candidates(self, codes // size, codes % size, tally.votes[at] * (voted[at] == codes))


@dataclass(frozen=True)
class Candidates:
    """Pairs of an item and a class, sorted by both. Every item has at least one."""

    poll: Poll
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
        """Every vote with every candidate of its item, as the numbers of both."""
        starts, sizes = self.starts[self.poll.item], self.sizes[self.poll.item]
        return np.repeat(np.arange(len(sizes)), sizes), ranges(starts, starts + sizes)

    def total(self, values: Floats) -> Floats:
        return sums(self.item, values)

    def shares(self) -> Floats:
        return self.votes / sums(self.poll.item, self.poll.weight)[self.item]

    def normalised(self, scores: Floats, rest: Floats | float = -np.inf) -> Floats:
        """Probabilities from logarithms. `rest` stands for all the classes that are not candidates."""
        top = np.maximum(np.maximum.reduceat(scores, self.starts), rest)
        odds = np.exp(scores - top[self.item])
        return np.asarray(odds / (self.total(odds) + np.exp(rest - top))[self.item])

    def pinned(self, belief: Floats) -> Floats:
        """The same probabilities, but certain wherever experts have spoken."""
        known = self.poll.known[self.item]
        return np.where(known == UNKNOWN, belief, self.label == known)

    def settled(self, before: Floats, after: Floats) -> bool:
        return bool(np.abs(after - before).sum() < SETTLED * self.poll.items)

    def leaders(self, values: Floats) -> Bools:
        return np.asarray(values >= np.maximum.reduceat(values, self.starts)[self.item] - 1e-9)

    def winners(self, belief: Floats) -> tuple[Ints, Floats]:
        """Each item's likeliest class and its probability. A tie is settled by lot, the same on every run."""
        lots = np.random.default_rng(0).random(len(belief))
        best = np.flatnonzero(self.leaders(np.where(self.leaders(belief), lots, -1.0)))
        best = best[run_starts(self.item[best])]
        return self.label[best], belief[best].clip(0, 1)


def _lookalikes(tally: Candidates) -> Ints:
    """For each class, those voted for most often on the items that it leads. Short lists repeat the class."""
    size = tally.poll.classes
    leader = tally.winners(tally.votes)[0][tally.item]
    other = leader != tally.label
    met = csr_array((tally.votes[other], (leader[other], tally.label[other])), shape=(size, size))
    row = np.repeat(np.arange(size), np.diff(met.indptr))
    order = np.lexsort((-met.data, row))
    rank = np.arange(len(row)) - met.indptr[row]
    alike = np.repeat(np.arange(size)[:, None], LOOKALIKES, axis=1)
    kept = rank < LOOKALIKES
    alike[row[kept], rank[kept]] = met.indices[order[kept]]
    return alike
