"""Guesses labels by a random walk from each crop to its neighbours, which ends on a labelled crop or fades."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from annotator.core.annotation import Floats, Ints
from annotator.core.cleaning.known import Known

NEIGHBOURS = 10
SHARPNESS = 2.0  # how much a walk prefers the closest of them
SURVIVAL = 0.9  # of each step
STEPS = 25


@dataclass(frozen=True)
class Walk:
    rows: Ints  # where walks start
    steps: sparse.csr_array  # from row to row
    labels: Ints
    ends: Floats  # (rows, labels): the chance of stepping straight onto each label
    allowed: Floats  # (rows, labels): 0 where someone said that the crop is not of that label

    def reach(self, ends: Floats) -> Floats:
        """The chance that each row's walk takes one of these ends, for each column of them."""
        chance = ends
        for _ in range(STEPS):
            chance = ends + self.steps @ chance
        return chance

    def guesses(self) -> Floats:
        """(rows, labels). What a row lacks of 1 is its chance of being something new."""
        chance = self.ends * self.allowed
        for _ in range(STEPS):
            chance = (self.ends + self.steps @ chance) * self.allowed
        return chance


def walk(known: Known, rows: Ints, anchors: Ints) -> Walk:
    """`anchors` are labelled. One that is also in `rows` is left out, so a second opinion starts afresh."""
    anchors = anchors[~np.isin(anchors, rows)]
    labels, column = np.unique(known.label[anchors], return_inverse=True)
    size, everyone = len(rows), np.concatenate([rows, anchors])
    count = min(NEIGHBOURS, len(everyone) - 1)
    distances = known.distances(rows, everyone)
    np.fill_diagonal(distances, np.inf)
    near = np.argpartition(distances, count, axis=1)[:, :count]
    gaps = np.take_along_axis(distances, near, axis=1).astype(np.float64) + 1e-6
    weights = gaps**-SHARPNESS
    weights *= SURVIVAL / weights.sum(axis=1, keepdims=True).clip(1e-300)
    target = np.concatenate([np.arange(size), size + column])[near]
    start = np.repeat(np.arange(size), count)
    moves = sparse.csr_array((weights.ravel(), (start, target.ravel())), shape=(size, size + len(labels)))
    return Walk(rows, moves[:, :size], labels, moves[:, size:].toarray(), _allowed(known, rows, labels))


def _allowed(known: Known, rows: Ints, labels: Ints) -> Floats:
    place = np.full(len(known.points), -1)
    place[rows] = np.arange(len(rows))
    row, label = known.refused[(place[known.refused[:, 0]] >= 0) & np.isin(known.refused[:, 1], labels)].T
    allowed = np.ones((len(rows), len(labels)))
    allowed[place[row], np.searchsorted(labels, label)] = 0
    return allowed
