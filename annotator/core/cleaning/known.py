"""What the ordering knows: where the crops lie, and what has been said of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Ints

Points = NDArray[np.float32]
UNLABELLED = -1


@dataclass(frozen=True)
class Known:
    """Where the crops lie and what has been said of them. Each crop is a row.

    The nearer two `points` are, the more alike the crops look.
    """

    points: Points
    label: Ints
    refused: Ints  # (m, 2): a row, and a label that it was marked different from

    def squared_distances(self, rows: Ints, others: Ints) -> Points:
        """The squared distance from each of `rows` to each of `others`. Rounding may leave one below 0."""
        a, b = self.points[rows], self.points[others]
        squares: Points = -2 * a @ b.T
        squares += np.einsum("ij,ij->i", b, b)
        squares += np.einsum("ij,ij->i", a, a)[:, None]
        return squares

    def nearest(self, row: int, among: Ints, count: int) -> Ints:
        """The closest `count` rows of `among`, closest first."""
        order = (np.einsum("ij,ij->i", self.points, self.points) - self.points @ (2 * self.points[row]))[
            among
        ]
        closest = np.argpartition(order, count)[:count] if count < len(among) else np.arange(len(among))
        return among[closest[np.argsort(order[closest])]]

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.label != UNLABELLED)
