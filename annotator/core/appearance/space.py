"""Finds each crop's nearest neighbours, and learns a space in which distance is likeness, from a collection's
own features and no labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors

from annotator.core.annotation import Ints
from annotator.core.appearance import descriptors
from annotator.core.appearance.descriptors import FeatureRows, unit_rows
from annotator.core.progress import Progress, no_progress

CHUNK = 4096
NEIGHBOURS = 15
# The weight of a neighbour that does not have the crop as a neighbour in return. A rare fish's neighbours are
# mostly common fish of that sort.
ONE_SIDED = 0.05
ROUNDS = 16
OWN = 0.1  # how much of its own place a crop keeps, so that a clump can still be divided


def neighbour_count(count: int) -> int:
    """How many neighbours to use: fewer in a small collection, where fifteen would reach every kind."""
    return min(NEIGHBOURS, round(count**0.5 / 2))


def nearest_neighbours(
    points: FeatureRows, queries: FeatureRows, count: int, progress: Progress = no_progress
) -> Ints:
    """The rows of the `count` points nearest to each query, nearest first."""
    index = NearestNeighbors(n_neighbors=min(count, len(points)), algorithm="brute").fit(points)
    found = []
    for start in range(0, len(queries), CHUNK):
        progress(start / len(queries))
        found.append(index.kneighbors(queries[start : start + CHUNK], return_distance=False))
    return np.vstack(found)


def pull_to_neighbours(points: FeatureRows, progress: Progress = no_progress) -> FeatureRows:
    """Moves each point towards its neighbours, so that a chain of similar views becomes one clump."""
    near = nearest_neighbours(points, points, neighbour_count(len(points)) + 1, progress)
    count, each = near.shape
    weights = np.tile(1 / np.arange(1, each + 1, dtype=np.float32), count)
    named = csr_array((weights, near.ravel(), np.arange(count + 1) * each), shape=(count, count))
    links = ONE_SIDED * (named + named.T) + (1 - ONE_SIDED) * named.minimum(named.T)
    moved = points
    for _ in range(ROUNDS):
        moved = unit_rows(links @ moved)
    return moved + OWN * points


DIMENSIONS = 64
SAMPLE = 8000  # the most crops that the space is learnt from
AXES, NETWORK_AXES = 64, 96
WHITENING = 0.6  # at 0 the lighting's few large axes dominate, and at 1 noise is raised to their level
VIEWS = 4  # this many neighbours are taken to be other views of the same kind of fish
SHRINKAGE = 0.3
CROPS_PER_AXIS = 4


@dataclass(frozen=True)
class Projection:
    mean: FeatureRows
    axes: FeatureRows

    def __call__(self, rows: FeatureRows) -> FeatureRows:
        return unit_rows((rows - self.mean) @ self.axes)


def project_features(*batches: FeatureRows) -> FeatureRows:
    """Learns a space from all these features, and returns each row's point in it.

    A point has length 1, or 0 if no crop differs from any other.
    """
    total = sum(map(len, batches))
    chosen = np.random.default_rng(0).permutation(total) < SAMPLE
    masks = np.split(chosen, np.cumsum([len(batch) for batch in batches])[:-1])
    sample = np.vstack([batch[mask] for batch, mask in zip(batches, masks, strict=True)])
    most = max(2, len(sample) // CROPS_PER_AXIS)
    whiteners = [_fit_whitener(aspect, min(axes, most)) for aspect, axes, _ in _weighted_aspects(sample)]

    def blend(rows: FeatureRows) -> FeatureRows:
        pairs = zip(whiteners, _weighted_aspects(rows), strict=True)
        return unit_rows(np.hstack([weight * whiten(aspect) for whiten, (aspect, _, weight) in pairs]))

    steady = _steady_axes(blend(sample), min(DIMENSIONS, most))
    chunks = (batch[start : start + CHUNK] for batch in batches for start in range(0, len(batch), CHUNK))
    points = np.vstack([steady(blend(chunk)) for chunk in chunks])
    return np.pad(points, ((0, 0), (0, DIMENSIONS - points.shape[1])))


def _weighted_aspects(features: FeatureRows) -> list[tuple[FeatureRows, int, float]]:
    """Each kind of feature, its number of axes and its weight. A network weighs as much as all the rest."""
    found = [
        (aspect, AXES, 1.0)
        for aspect in descriptors.split_aspects(features[:, : descriptors.DESCRIPTOR_WIDTH])
    ]
    if features.shape[1] > descriptors.DESCRIPTOR_WIDTH:
        found.append((features[:, descriptors.DESCRIPTOR_WIDTH :], NETWORK_AXES, len(found) ** 0.5))
    return found


def _fit_whitener(rows: FeatureRows, axes: int) -> Projection:
    variance, directions = np.linalg.eigh(np.cov(rows.T, bias=True))
    variance = np.maximum(variance[-axes:], 1e-6 * variance[-1] + 1e-12)
    scaled = directions[:, -axes:] / variance ** (WHITENING / 2)
    return Projection(rows.mean(axis=0), scaled.astype(np.float32))


def _steady_axes(rows: FeatureRows, axes: int) -> Projection:
    """Fisher's discriminant, with neighbours in place of classes.

    Neighbours are mostly one species, so what differs between them (pose, backdrop) is played down.
    """
    near = nearest_neighbours(rows, rows, min(VIEWS, neighbour_count(len(rows))) + 1)
    gaps = (rows - rows[column] for column in near.T)
    within = np.array([gap.T @ gap for gap in gaps], dtype=np.float64).sum(axis=0)
    # With few crops for its size the estimate is noise, and is trusted less.
    shrinkage = SHRINKAGE + len(within) / len(rows)
    within += (shrinkage * within.diagonal().mean() + 1e-6) * np.eye(len(within))
    directions = eigh(np.cov(rows.T, bias=True), within)[1][:, -axes:]
    return Projection(rows.mean(axis=0), directions.astype(np.float32))


@dataclass(frozen=True)
class CropClusters:
    cluster: Ints  # each crop's cluster, numbered from 0
    points: FeatureRows  # the nearer two points are, the more alike the crops look
