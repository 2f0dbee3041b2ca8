"""What the ordering knows: where the crops lie, and what has been said of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Ints

Points = NDArray[np.float32]
UNLABELLED = -1


@dataclass(frozen=True)
class Known:
    """Crops are rows. Distance between `points` is likeness."""

    points: Points
    label: Ints
    refused: Ints  # (m, 2): a row, and a label that it was marked different from

    def distances(self, rows: Ints, others: Ints) -> Points:
        a, b = self.points[rows], self.points[others]
        squares = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * a @ b.T
        return np.sqrt(np.maximum(squares, 0))

    def nearest(self, row: int, among: Ints, count: int) -> Ints:
        """The closest `count` rows of `among`, closest first."""
        distances = self.distances(np.array([row]), among)[0]
        return among[np.argsort(distances, kind="stable")[:count]]

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.label != UNLABELLED)
