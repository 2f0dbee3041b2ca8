"""The two baselines, which cluster one picture's clicks: the K-means that Fish4Knowledge published
(deliverable 5.6, section 3.1), and DBSCAN.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy

from annotator.core.annotation import Bools, Floats, Ints

FIRST_K = 10
NEAR_ZERO_SILHOUETTE = 0.1  # the paper gives no figure for a silhouette that is "near zero"
MIN_SIGNIFICANCE = 0.4  # the paper's Th
MAX_ROUNDS = 100
ROWS_AT_ONCE = 512  # rows of distances held at once


@dataclass(frozen=True, eq=False)
class ClickCluster:
    centre: Floats
    r: float  # its significance r_c, from 0 to 1
    members: Ints  # its clicks, as rows of the points given


def cluster_significance(qualities: Floats, members: Ints) -> float:
    """r_c, equation 3: the summed quality of a cluster's clicks, over the number of clicks in the frame."""
    return float(qualities[members].sum() / len(qualities))


def cluster_by_paper(points: Floats, qualities: Floats, reference_fish: int = 0) -> list[ClickCluster]:
    """K-means with silhouette pruning, lowering k until every cluster is significant.

    The order of the clicks makes no difference.
    """
    kept = np.lexsort(points.T)
    k = max(FIRST_K, reference_fish)
    # Pruning only takes quality away, so nothing passes unless all the clicks together would.
    while len(kept) and k and cluster_significance(qualities, kept) > MIN_SIGNIFICANCE:
        k = min(k, 1 + int(np.diff(points[kept], axis=0).any(axis=1).sum()))  # the distinct clicks
        labels = k_means(points[kept], k)
        clear = ~find_ambiguous_points(points[kept], labels)
        kept, labels, k = kept[clear], labels[clear], k - 1
        groups = [np.sort(kept[labels == label]) for label in np.unique(labels)]
        if all(cluster_significance(qualities, group) > MIN_SIGNIFICANCE for group in groups):
            return [
                ClickCluster(points[each].mean(axis=0), cluster_significance(qualities, each), each)
                for each in groups
            ]
    return []


def k_means(points: Floats, k: int) -> Ints:
    """Each point's cluster, numbered from 0. There must be k distinct points.

    It runs Lloyd's rounds from seeds that are as far apart as can be, so no chance is involved. It runs on
    every frame of a video, and a library's K-means takes longer to check its arguments than this takes to
    finish.
    """
    seeds = [int(np.argmin(_distances(points.mean(axis=0, keepdims=True), points)))]
    away = _distances(points[seeds], points)[0]
    while len(seeds) < k:
        seeds.append(int(away.argmax()))
        away = np.minimum(away, _distances(points[seeds[-1:]], points)[0])
    labels: Ints = _distances(points, points[seeds]).argmin(axis=1)
    for _ in range(MAX_ROUNDS):
        belongs = labels == np.flatnonzero(np.bincount(labels))[:, None]
        moved = _distances(points, belongs @ points / belongs.sum(axis=1, keepdims=True)).argmin(axis=1)
        if (moved == labels).all():
            break
        labels = moved
    return np.unique(labels, return_inverse=True)[1]


def find_ambiguous_points(points: Floats, labels: Ints) -> Bools:
    """Which points have a silhouette near zero. A singleton has none, nor has any point when k is 1."""
    sizes, rows = np.bincount(labels), np.arange(len(points))
    if len(sizes) == 1:
        return np.zeros(len(points), bool)
    belongs = np.eye(len(sizes))[labels]
    sums = np.concatenate(
        [_distances(points[row : row + ROWS_AT_ONCE], points) @ belongs for row in rows[::ROWS_AT_ONCE]]
    )
    own = sums[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    sums[rows, labels] = np.inf
    other = (sums / sizes).min(axis=1)
    fence: Bools = (sizes[labels] > 1) & (np.abs(other - own) < NEAR_ZERO_SILHOUETTE * np.maximum(own, other))
    return fence


DBSCAN_PIXELS, DBSCAN_CLICKS = 5.0, 3  # Zooniverse's defaults
DBSCAN_OF_DIAGONAL = 0.03  # a fish is a far larger target than those defaults expect


def cluster_by_dbscan(
    points: Floats, qualities: Floats, size: tuple[int, int] | None = None
) -> list[ClickCluster]:
    """The usual method elsewhere. Its radius follows the picture's width and height, if they are known."""
    from sklearn.cluster import DBSCAN  # slow to import, and every command that stores work reaches here

    if len(points) < DBSCAN_CLICKS:
        return []
    radius = DBSCAN_OF_DIAGONAL * math.hypot(*size) if size else DBSCAN_PIXELS
    order = np.lexsort(points.T)  # a click between two clusters goes to whichever comes first
    labels = DBSCAN(radius, min_samples=DBSCAN_CLICKS).fit_predict(points[order])
    groups = (np.sort(order[labels == label]) for label in range(labels.max() + 1))
    return [
        ClickCluster(points[each].mean(axis=0), cluster_significance(qualities, each), each)
        for each in groups
    ]


def _distances(some: Floats, others: Floats) -> Floats:
    return np.asarray(scipy.spatial.distance.cdist(some, others))
