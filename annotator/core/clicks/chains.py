"""First guesses at paths: places where different players' clicks gather, linked through time."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from annotator.core.annotation import Floats, Ints
from annotator.core.geometry.matching import match
from annotator.core.linking import groups

# Distances are in diagonals of the picture, and times in moments.
NEAR = 0.028  # clicks on one fish are about this far apart
SOON = 1.6
APART = 0.045  # two gatherings closer than this are one
MIN_SUPPORT = 0.3  # weight of other players' clicks
STEP = 0.07  # how far a fish may be from where it was expected, a moment later
MAX_GAP = 5
MOMENTUM = 0.6
MAX_NEIGHBOURS = 48  # bounds the work in a large crowd


def kinship(times: Floats, points: Floats, players: Ints) -> csr_array:
    """For each pair of clicks by different players, how alike in time and place they are, from 0 to 1."""
    places = np.column_stack([times / SOON, points / NEAR])
    distances, others = KDTree(places).query(places, MAX_NEIGHBOURS, distance_upper_bound=2.5)
    rows, nth = np.nonzero(np.isfinite(distances))
    columns, likeness = others[rows, nth], np.exp(-(distances[rows, nth] ** 2) / 2)
    kept = players[rows] != players[columns]
    return csr_array((likeness[kept], (rows[kept], columns[kept])), shape=(len(times), len(times)))


def gatherings(
    times: Floats, points: Floats, players: Ints, weights: Floats, patience: float
) -> tuple[Ints, Floats]:
    """The moments and places at which a click has the support of other players, strongest first."""
    kin = kinship(times / patience, points, players)
    support = kin @ weights
    centres = (kin @ (weights[:, None] * points) + points / 2) / (support[:, None] + 1 / 2)
    moments = np.rint(times).astype(np.int64)
    order = np.argsort(-support * weights)
    order = order[(support * weights)[order] > MIN_SUPPORT / patience]
    kept = []
    for group in groups(moments[order]):
        rows = order[group]
        while len(rows):
            kept.append(rows[0])
            rows = rows[np.hypot(*(centres[rows] - centres[rows[0]]).T) > APART]
    return moments[kept], centres[kept]


def chains(moments: Ints, points: Floats, patience: float = 1) -> list[Ints]:
    """The rows of each chain, in time order. Every row is in one."""
    found: list[list[int]] = []
    alive: list[list[int]] = []
    velocities = np.zeros_like(points)
    for rows in groups(moments):
        now = moments[rows[0]]
        alive = [chain for chain in alive if now - moments[chain[-1]] <= MAX_GAP * patience]
        ends = np.array([chain[-1] for chain in alive], np.int64)
        gaps = (now - moments[ends])[:, None]
        expected = points[ends] + velocities[ends] * np.minimum(gaps, 2)
        off = np.linalg.norm(expected[:, None] - points[rows], axis=2) / (STEP * gaps**0.25)
        new = set(rows.tolist())
        for a, b in zip(*match((1 - off) / gaps**0.5, 1e-6), strict=True):
            moved = (points[rows[b]] - points[ends[a]]) / gaps[a]
            velocities[rows[b]] = MOMENTUM * velocities[ends[a]] + (1 - MOMENTUM) * moved
            alive[a].append(rows[b])
            new.remove(rows[b])
        born = [[row] for row in sorted(new)]
        alive += born
        found += born
    return [np.array(chain) for chain in found]
