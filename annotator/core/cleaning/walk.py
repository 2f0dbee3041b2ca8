"""Guesses labels by random walks between neighbours, which end on a labelled crop or fade."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from annotator.core.annotation import Floats, Ints
from annotator.core.cleaning.known import Known

NEIGHBOURS = 10
SURVIVAL = 0.97  # the chance that a walk takes another step
STEPS = 25


@dataclass(frozen=True)
class Walks:
    """Random walks between neighbouring crops, each of which ends on a labelled crop or fades."""

    rows: Ints  # where they start
    steps: sparse.csr_array  # the chance of a step from row to row
    ends: Floats  # (rows, labels): the chance of a step onto a crop with each label
    allowed: Floats  # (rows, labels): 0 where someone said that the crop is not of that label

    def label_chances(self) -> Floats:
        """The chance that each row's walk ends on each label.

        What a row's chances lack of 1 is its chance of being a new kind.
        """
        chance = self.ends * self.allowed
        for _ in range(STEPS):
            chance = (self.ends + self.steps @ chance) * self.allowed
        return chance / SURVIVAL

    def visits(self, place: int) -> Floats:
        """How often each row's walk passes through the row at this place."""
        count = np.zeros(len(self.rows))
        for _ in range(STEPS):
            count[place] += 1
            count = self.steps @ count
        return count


def walks(known: Known, rows: Ints, anchors: Ints) -> Walks:
    """Walks that start from `rows` and can end on the labelled rows in `anchors`.

    A row that is in both never steps onto its own label.
    """
    labels, column = np.unique(known.label[anchors], return_inverse=True)
    size, everyone = len(rows), np.concatenate([rows, anchors])
    count = min(NEIGHBOURS, len(np.unique(everyone)) - 1)
    squares = known.squared_distances(rows, everyone)
    np.fill_diagonal(squares, np.inf)
    _, place, twin = np.intersect1d(rows, anchors, return_indices=True)
    squares[place, size + twin] = np.inf
    near = np.argpartition(squares, count, axis=1)[:, :count]
    weights = 1 / np.take_along_axis(squares, near, axis=1).astype(np.float64).clip(1e-6)
    weights = SURVIVAL * weights / weights.sum(axis=1, keepdims=True)
    start, end = np.repeat(np.arange(size), count), np.concatenate([np.arange(size), size + column])[near]
    moves = sparse.csr_array((weights.ravel(), (start, end.ravel())), shape=(size, size + len(labels)))
    return Walks(rows, moves[:, :size], moves[:, size:].toarray(), _allowed(known, rows, labels))


def _allowed(known: Known, rows: Ints, labels: Ints) -> Floats:
    place = np.full(len(known.points), -1)
    place[rows] = np.arange(len(rows))
    row, label = known.refused[(place[known.refused[:, 0]] >= 0) & np.isin(known.refused[:, 1], labels)].T
    allowed = np.ones((len(rows), len(labels)))
    allowed[place[row], np.searchsorted(labels, label)] = 0
    return allowed
