from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Ints

Rows = NDArray[np.float32]  # one row for each crop


@dataclass(frozen=True)
class Organised:
    cluster: Ints  # each crop's cluster, numbered from 0
    points: Rows  # the nearer two points are, the more alike the crops look


def from_middle(side: int) -> NDArray[np.float32]:
    """Each cell's distance from the middle of a square grid, in sides of that square."""
    along = (np.arange(side, dtype=np.float32) + 0.5) / side - 0.5
    return np.hypot(along[:, None], along)


def spotlight(side: int, spread: float) -> NDArray[np.float32]:
    """Weights that favour the middle of a crop, where the fish is, over the scene around it."""
    return np.exp(-0.5 * (from_middle(side) / spread) ** 2)


def unit(rows: Rows) -> Rows:
    """The rows, each scaled to length 1."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
