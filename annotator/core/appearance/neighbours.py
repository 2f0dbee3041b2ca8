"""Each crop's nearest neighbours, and what they say about it."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from annotator.core.annotation import Ints
from annotator.core.appearance.values import Rows, unit
from annotator.core.progress import Progress, silent

CHUNK = 4096
NEIGHBOURS = 15
# The weight of a neighbour that does not have the crop as a neighbour in return. A rare fish's neighbours are
# mostly common fish of that sort.
ONE_SIDED = 0.05
ROUNDS = 16
OWN = 0.1  # how much of its own place a crop keeps, so that a clump can still be divided


def neighbours_for(count: int) -> int:
    """How many neighbours to use: fewer in a small collection, where fifteen would reach every kind."""
    return min(NEIGHBOURS, round(count**0.5 / 2))


def nearest(points: Rows, queries: Rows, count: int, progress: Progress = silent) -> Ints:
    """The rows of the `count` points nearest to each query, nearest first."""
    index = NearestNeighbors(n_neighbors=min(count, len(points)), algorithm="brute").fit(points)
    found = []
    for start in range(0, len(queries), CHUNK):
        progress(start / len(queries))
        found.append(index.kneighbors(queries[start : start + CHUNK], return_distance=False))
    return np.vstack(found)


def drawn_together(points: Rows, progress: Progress = silent) -> Rows:
    """Moves each point towards its neighbours, so that a chain of similar views becomes one clump."""
    near = nearest(points, points, neighbours_for(len(points)) + 1, progress)
    count, each = near.shape
    weights = np.tile(1 / np.arange(1, each + 1, dtype=np.float32), count)
    named = csr_array((weights, near.ravel(), np.arange(count + 1) * each), shape=(count, count))
    links = ONE_SIDED * (named + named.T) + (1 - ONE_SIDED) * named.minimum(named.T)
    moved = points
    for _ in range(ROUNDS):
        moved = unit(links @ moved)
    return moved + OWN * points
