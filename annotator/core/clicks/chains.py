"""First guesses at paths: places where different players' clicks gather, linked through time."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from annotator.core.annotation import Floats, Ints
from annotator.core.linking import OpenChain, groups, link_by_forecast

# Distances are in diagonals of the picture, and times in moments.
NEAR = 0.028  # clicks on one fish are about this far apart
SOON = 1.6  # and about this many moments apart
APART = 0.045  # two gatherings closer than this are one
MIN_SUPPORT = 0.3  # the weight of other players' clicks that a gathering needs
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
    """Links gatherings through time, and returns the rows of each chain in order. Every row is in one."""

    def score_pairs(open_chains: Sequence[OpenChain[int]], waits: Ints, rows: Sequence[int]) -> Floats:
        velocities = np.array([chain.velocity for chain in open_chains])
        expected = np.array([chain.last_position for chain in open_chains]) + velocities * np.minimum(
            waits, 2
        )
        misses = np.linalg.norm(expected[:, None] - points[rows], axis=2) / (STEP * waits**0.25)
        return (1 - misses) / waits**0.5

    linked = link_by_forecast(
        ((int(moments[rows[0]]), rows.tolist()) for rows in groups(moments)),
        position_of=lambda row: points[row],
        score_pairs=score_pairs,
        min_score=1e-6,
        max_wait=lambda chain: MAX_GAP * patience,
        momentum=MOMENTUM,
    )
    return [np.array(rows) for rows in sorted(linked, key=lambda rows: (moments[rows[0]], rows[0]))]
