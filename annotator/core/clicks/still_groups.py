"""Gather one picture's clicks into candidates, with at most one click from each person.

Distances here are in units of the picture's scale.
"""

import heapq

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import first_in_group, sums
from annotator.core.consensus.crowd import SHARED_WORKERS
from annotator.core.geometry.matching import match

REACH = 2.0  # the furthest that a click lies from its object
DOUBLE_CLICK = 0.6  # one person's clicks that are this close mean the same object
SHIFTS = 3


def first_clicks(points: Floats, person: Ints) -> Bools:
    """Which clicks are not a repeat of another by the same person."""
    apart = np.column_stack([points, person * 2 * DOUBLE_CLICK])
    repeats = KDTree(apart).query_pairs(DOUBLE_CLICK, output_type="ndarray")[:, 1]
    return ~np.isin(np.arange(len(points)), repeats)


def gather(points: Floats, person: Ints, weight: Floats) -> Ints:
    """Each click's candidate, numbered from 0.

    The place where the most weight agrees takes each person's nearest click, then the next such place
    does, among the clicks that are left. Two objects that touch are told apart by those who marked both.
    """
    tree, label = KDTree(points), np.full(len(points), -1)

    def around(seed: int) -> tuple[float, Ints]:
        centre = points[seed]
        near = np.array(tree.query_ball_point(centre, REACH + 1, return_sorted=True))
        near = near[label[near] < 0]
        at, who = points[near], person[near]
        for _ in range(SHIFTS):
            away = ((at - centre) ** 2).sum(axis=1)
            chosen = first_in_group(who, away)
            chosen = chosen[away[chosen] <= REACH**2]
            pull = weight[near[chosen]] * closeness(away[chosen])
            centre = pull @ at[chosen] / pull.sum()
        return float(pull.sum()), near[chosen]

    # A place is looked at only when it might be the best. That is safe because its agreement can only fall as
    # clicks are taken.
    queue = [(-promise, seed) for seed, promise in enumerate(_promise(tree, weight).tolist())]
    heapq.heapify(queue)
    count = 0
    while queue:
        _, seed = heapq.heappop(queue)
        while label[seed] < 0:
            agreement, members = around(seed)
            if queue and agreement < -queue[0][0]:
                heapq.heappush(queue, (-agreement, seed))
                break
            label[members] = count
            count += 1
    return label


def fringes(centres: Floats, marked: Bools) -> Bools:
    """Which candidates are only stray clicks around a stronger one: close to it, and by other people."""
    support, fringe = marked.sum(axis=1), np.zeros(len(centres), np.bool_)
    a, b = KDTree(centres).query_pairs(2 * REACH, output_type="ndarray").T
    expected = support[a] * support[b] / marked.shape[1]
    rivals = (expected >= SHARED_WORKERS) & ((marked[a] & marked[b]).sum(axis=1) <= expected / 4)
    fringe[np.where(support[a] < support[b], a, b)[rivals]] = True
    return fringe


def settle(centres: Floats, points: Floats, person: Ints, weight: Floats) -> Floats:
    """Shares each person's clicks out among the objects afresh, and moves each object to its clicks."""
    if not len(centres):
        return centres
    for _ in range(SHIFTS):
        total, pulled = np.zeros(len(centres)), np.zeros_like(centres)
        for each in np.unique(person):
            own = np.flatnonzero(person == each)
            near = closeness(cdist(points[own], centres, "sqeuclidean"))
            rows, on = match(near, 1 / (1 + REACH**2))
            pull = weight[own[rows]] * near[rows, on]
            total[on] += pull
            pulled[on] += pull[:, None] * points[own[rows]]
        centres = np.divide(pulled, total[:, None], out=centres.copy(), where=total[:, None] > 0)
    return centres


def closeness(squared: Floats) -> Floats:
    """How good a sign of an object a click is, at this squared distance from it."""
    return 1 / (1 + squared)


def _promise(tree: KDTree, weight: Floats) -> Floats:
    """For each click, the weight of the clicks around it. It orders the places that are tried first."""
    a, b = tree.query_pairs(REACH, output_type="ndarray").T
    near = closeness(((tree.data[a] - tree.data[b]) ** 2).sum(axis=1))
    return weight + sums(a, near * weight[b], len(weight)) + sums(b, near * weight[a], len(weight))
