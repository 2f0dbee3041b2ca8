"""How far apart two people's clicks on one object fall, found from the clicks alone.

From a click, the nearest click of somebody else is on the same object or, if they missed it, on another.
The nearest click of the same person is on another. What the first distances have in excess of the second
is therefore the scatter on one object, however few of the objects each person marks.

Distances here are shares of the pictures' extent: the largest coordinate of any click.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from annotator.core.annotation import Floats, Ints

STEP, BLUR = 0.05, 0.45  # both are in the logarithm of a distance
# A peak must reach this share of the highest. The nearest peak is the scatter, and later ones are spam or
# other objects.
FIRST_PEAK = 0.4
POOLED_CLICKS = 100.0  # how many clicks the other pictures' scale is worth to one picture
# A few clicks cannot show their scale, but clicks on opposite sides of a picture are not on one object.
WIDEST = 0.125
ALONE = 1e-6  # with nobody to compare with, every click is an object of its own
MOST_PARTNERS = 30  # the most people of a picture that each click is compared with


def scales(pictures: Sequence[tuple[Floats, Ints, Floats]]) -> list[float]:
    """Each picture's scale: the commonest distance between two people's clicks on one object.

    A picture is given as its points, the person of each, and the weight of each.
    """
    found = [_distances(*picture) for picture in pictures]
    apart = np.concatenate([distances[distances > 0] for distances, _ in found])
    if not len(apart):
        return [ALONE] * len(pictures)
    least = apart.min() / 2  # clicks on the same pixel are still a little apart
    bins = int(np.log(apart.max() / least) / STEP) + 2
    excess = [
        np.bincount(np.rint(np.log(np.maximum(distances / least, 1)) / STEP).astype(int), weights, bins)
        for distances, weights in found
    ]
    clicks = sum(weights[weights > 0].sum() for _, weights in found)
    pooled = np.sum(excess, axis=0) * POOLED_CLICKS / max(clicks, POOLED_CLICKS)
    return [min(float(least * np.exp(STEP * _first_peak(own + pooled))), WIDEST) for own in excess]


def _distances(points: Floats, person: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """The distances from each click to its nearest clicks, with their weights.

    The weight is positive for another person's nearest click, and negative for the same person's.
    """
    people = np.unique(person)
    distances, weights = [np.zeros(0)], [np.zeros(0)]
    if len(people) < 2:
        return distances[0], weights[0]
    partners = people[:: -(-len(people) // MOST_PARTNERS)]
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
    curve = gaussian_filter1d(counts.astype(float), BLUR / STEP, mode="constant")
    peaks = (curve >= FIRST_PEAK * curve.max()) & (curve >= np.append(curve[1:], -np.inf))
    return int(peaks.argmax())
