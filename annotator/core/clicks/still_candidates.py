"""Gathers one picture's clicks into candidates, with at most one click from each person.

It first finds the picture's scale from the clicks alone: how far apart two people's clicks on one object
fall.
"""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import first_in_group, group_sums
from annotator.core.consensus.still_images import SHARED_WORKERS
from annotator.core.geometry.boxes import match_one_to_one

# From a click, the nearest click of somebody else is on the same object or, if they missed it, on another.
# The nearest click of the same person is on another. What the first distances have in excess of the second
# is therefore the scatter on one object, however few of the objects each person marks.
#
# Distances here are shares of the pictures' extent: the largest coordinate of any click.


LOG_STEP, LOG_BLUR = 0.05, 0.45  # both are in the logarithm of a distance
# A peak must reach this share of the highest. The nearest peak is the scatter, and later ones are spam or
# other objects.
MIN_PEAK_SHARE = 0.4
POOLED_CLICKS = 100.0  # how many clicks the other pictures' scale is worth to one picture
# A few clicks cannot show their scale, but clicks on opposite sides of a picture are not on one object.
MAX_SCALE = 0.125
LONE_SCALE = 1e-6  # with nobody to compare with, every click is an object of its own
MAX_PARTNERS = 30  # the most people of a picture that each click is compared with


def estimate_click_scales(pictures: Sequence[tuple[Floats, Ints, Floats]]) -> list[float]:
    """Each picture's scale: the commonest distance between two people's clicks on one object.

    A picture is given as its points, the person of each, and the weight of each.
    """
    found = [_nearest_distances(*picture) for picture in pictures]
    apart = np.concatenate([distances[distances > 0] for distances, _ in found])
    if not len(apart):
        return [LONE_SCALE] * len(pictures)
    least = apart.min() / 2  # clicks on the same pixel are still a little apart
    bins = int(np.log(apart.max() / least) / LOG_STEP) + 2
    excess = [
        np.bincount(np.rint(np.log(np.maximum(distances / least, 1)) / LOG_STEP).astype(int), weights, bins)
        for distances, weights in found
    ]
    clicks = sum(weights[weights > 0].sum() for _, weights in found)
    pooled = np.sum(excess, axis=0) * POOLED_CLICKS / max(clicks, POOLED_CLICKS)
    return [min(float(least * np.exp(LOG_STEP * _first_peak(own + pooled))), MAX_SCALE) for own in excess]


def _nearest_distances(points: Floats, person: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """The distances from each click to its nearest clicks, with their weights.

    The weight is positive for another person's nearest click, and negative for the same person's.
    """
    people = np.unique(person)
    distances, weights = [np.zeros(0)], [np.zeros(0)]
    if len(people) < 2:
        return distances[0], weights[0]
    partners = people[:: -(-len(people) // MAX_PARTNERS)]
    for partner in partners:
        own = person == partner
        tree, say = KDTree(points[own]), weight[own].mean() / len(partners)
        distances.append(tree.query(points[~own])[0])
        weights.append(say * weight[~own])
        if own.sum() > 1:
            distances.append(tree.query(points[own], k=2)[0][:, 1])
            weights.append(np.full(own.sum(), -say * weight[~own].sum() / own.sum()))
    return np.concatenate(distances), np.concatenate(weights)


def _first_peak(counts: Floats) -> int:
    curve = gaussian_filter1d(counts.astype(float), LOG_BLUR / LOG_STEP, mode="constant")
    peaks = (curve >= MIN_PEAK_SHARE * curve.max()) & (curve >= np.append(curve[1:], -np.inf))
    return int(peaks.argmax())


# Distances here are in units of the picture's scale.


CLICK_REACH = 2.0  # the furthest that a click lies from its object
DOUBLE_CLICK = 0.6  # one person's clicks that are this close mean the same object
CENTRE_SHIFTS = 3


def unrepeated_clicks(points: Floats, person: Ints) -> Bools:
    """Which clicks are not a repeat of another by the same person."""
    apart = np.column_stack([points, person * 2 * DOUBLE_CLICK])
    repeats = KDTree(apart).query_pairs(DOUBLE_CLICK, output_type="ndarray")[:, 1]
    return ~np.isin(np.arange(len(points)), repeats)


def group_clicks(points: Floats, person: Ints, weight: Floats) -> Ints:
    """Each click's candidate, numbered from 0.

    The place where the most weight agrees takes each person's nearest click, then the next such place
    does, among the clicks that are left. Two objects that touch are told apart by those who marked both.
    """
    tree, label = KDTree(points), np.full(len(points), -1)

    def around(seed: int) -> tuple[float, Ints]:
        centre = points[seed]
        near = np.array(tree.query_ball_point(centre, CLICK_REACH + 1, return_sorted=True))
        near = near[label[near] < 0]
        at, who = points[near], person[near]
        for _ in range(CENTRE_SHIFTS):
            away = ((at - centre) ** 2).sum(axis=1)
            chosen = first_in_group(who, away)
            chosen = chosen[away[chosen] <= CLICK_REACH**2]
            pull = weight[near[chosen]] * click_closeness(away[chosen])
            centre = pull @ at[chosen] / pull.sum()
        return float(pull.sum()), near[chosen]

    # A place is looked at only when it might be the best. That is safe because its agreement can only fall as
    # clicks are taken.
    queue = [(-promise, seed) for seed, promise in enumerate(_surrounding_weight(tree, weight).tolist())]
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


def find_fringe_candidates(centres: Floats, marked: Bools) -> Bools:
    """Which candidates are only stray clicks around a stronger one: close to it, and by other people."""
    support, fringe = marked.sum(axis=1), np.zeros(len(centres), np.bool_)
    a, b = KDTree(centres).query_pairs(2 * CLICK_REACH, output_type="ndarray").T
    expected = support[a] * support[b] / marked.shape[1]
    rivals = (expected >= SHARED_WORKERS) & ((marked[a] & marked[b]).sum(axis=1) <= expected / 4)
    fringe[np.where(support[a] < support[b], a, b)[rivals]] = True
    return fringe


def refine_centres(centres: Floats, points: Floats, person: Ints, weight: Floats) -> Floats:
    """Shares each person's clicks out among the objects afresh, and moves each object to its clicks."""
    if not len(centres):
        return centres
    for _ in range(CENTRE_SHIFTS):
        total, pulled = np.zeros(len(centres)), np.zeros_like(centres)
        for each in np.unique(person):
            own = np.flatnonzero(person == each)
            near = click_closeness(cdist(points[own], centres, "sqeuclidean"))
            rows, on = match_one_to_one(near, 1 / (1 + CLICK_REACH**2))
            pull = weight[own[rows]] * near[rows, on]
            total[on] += pull
            pulled[on] += pull[:, None] * points[own[rows]]
        centres = np.divide(pulled, total[:, None], out=centres.copy(), where=total[:, None] > 0)
    return centres


def click_closeness(squared: Floats) -> Floats:
    """How good a sign of an object a click is, at this squared distance from it."""
    return 1 / (1 + squared)


def _surrounding_weight(tree: KDTree, weight: Floats) -> Floats:
    """For each click, the weight of the clicks around it. It orders the places that are tried first."""
    a, b = tree.query_pairs(CLICK_REACH, output_type="ndarray").T
    near = click_closeness(((tree.data[a] - tree.data[b]) ** 2).sum(axis=1))
    return (
        weight + group_sums(a, near * weight[b], len(weight)) + group_sums(b, near * weight[a], len(weight))
    )
