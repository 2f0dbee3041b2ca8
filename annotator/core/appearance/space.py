"""Learns, from a collection's own features and no labels, a space in which distance is likeness."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from annotator.core.appearance import classical
from annotator.core.appearance.neighbours import CHUNK, nearest, neighbours_for
from annotator.core.appearance.values import Rows, unit

DIMENSIONS = 64
SAMPLE = 8000  # the most crops that the space is learnt from
AXES, NETWORK_AXES = 64, 96
WHITENING = 0.6  # at 0 the lighting's few large axes dominate, and at 1 noise is raised to their level
VIEWS = 4  # this many neighbours are taken to be other views of the same kind of fish
SHRINKAGE = 0.3
CROPS_PER_AXIS = 4


@dataclass(frozen=True)
class Projection:
    mean: Rows
    axes: Rows

    def __call__(self, rows: Rows) -> Rows:
        return unit((rows - self.mean) @ self.axes)


def place(*batches: Rows) -> Rows:
    """Learns a space from all these features, and returns each row's point in it.

    A point has length 1, or 0 if no crop differs from any other.
    """
    total = sum(map(len, batches))
    chosen = np.random.default_rng(0).permutation(total) < SAMPLE
    masks = np.split(chosen, np.cumsum([len(batch) for batch in batches])[:-1])
    sample = np.vstack([batch[mask] for batch, mask in zip(batches, masks, strict=True)])
    most = max(2, len(sample) // CROPS_PER_AXIS)
    whiteners = [_whitener(aspect, min(axes, most)) for aspect, axes, _ in _aspects(sample)]

    def blend(rows: Rows) -> Rows:
        pairs = zip(whiteners, _aspects(rows), strict=True)
        return unit(np.hstack([weight * whiten(aspect) for whiten, (aspect, _, weight) in pairs]))

    steady = _steady_axes(blend(sample), min(DIMENSIONS, most))
    chunks = (batch[start : start + CHUNK] for batch in batches for start in range(0, len(batch), CHUNK))
    points = np.vstack([steady(blend(chunk)) for chunk in chunks])
    return np.pad(points, ((0, 0), (0, DIMENSIONS - points.shape[1])))


def _aspects(features: Rows) -> list[tuple[Rows, int, float]]:
    """Each kind of feature, its number of axes and its weight. A network weighs as much as all the rest."""
    found = [(aspect, AXES, 1.0) for aspect in classical.aspects(features[:, : classical.WIDTH])]
    if features.shape[1] > classical.WIDTH:
        found.append((features[:, classical.WIDTH :], NETWORK_AXES, len(found) ** 0.5))
    return found


def _whitener(rows: Rows, axes: int) -> Projection:
    variance, directions = np.linalg.eigh(np.cov(rows.T, bias=True))
    variance = np.maximum(variance[-axes:], 1e-6 * variance[-1] + 1e-12)
    scaled = directions[:, -axes:] / variance ** (WHITENING / 2)
    return Projection(rows.mean(axis=0), scaled.astype(np.float32))


def _steady_axes(rows: Rows, axes: int) -> Projection:
    """Fisher's discriminant, with neighbours in place of classes.

    Neighbours are mostly one species, so what differs between them (pose, backdrop) is played down.
    """
    near = nearest(rows, rows, min(VIEWS, neighbours_for(len(rows))) + 1)
    gaps = (rows - rows[column] for column in near.T)
    within = np.array([gap.T @ gap for gap in gaps], dtype=np.float64).sum(axis=0)
    # With few crops for its size the estimate is noise, and is trusted less.
    shrinkage = SHRINKAGE + len(within) / len(rows)
    within += (shrinkage * within.diagonal().mean() + 1e-6) * np.eye(len(within))
    directions = eigh(np.cov(rows.T, bias=True), within)[1][:, -axes:]
    return Projection(rows.mean(axis=0), directions.astype(np.float32))
