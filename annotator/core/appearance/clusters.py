"""Sorts crops into many small clusters, each meant to hold one species."""

import numpy as np
from scipy.cluster.hierarchy import complete, fcluster
from sklearn.cluster import KMeans

from annotator.core.annotation import Ints
from annotator.core.appearance.neighbours import drawn_together
from annotator.core.appearance.space import DIMENSIONS, place
from annotator.core.appearance.values import Organised, Rows
from annotator.core.errors import InputError
from annotator.core.progress import Progress, share, silent

GROWTH = 0.615  # gives the 156 clusters that Fish4Knowledge had for 3,678 crops
LARGEST_PART = 5000  # the most crops in one tree, which needs memory for every pair
SAME = 1e-5  # points this close differ only by rounding


def usual_clusters(crops: int) -> int:
    return round(crops**GROWTH)


def organise(features: Rows, clusters: int | None = None, progress: Progress = silent) -> Organised:
    """Sorts a new collection into clusters, of which cluster 0 is the largest.

    There are fewer than `clusters` only if there are too few different crops.
    """
    if clusters is not None and clusters < 1:
        raise InputError("The number of clusters must be 1 or more.")
    if not len(features):
        return Organised(np.zeros(0, np.int64), np.zeros((0, DIMENSIONS), np.float32))
    progress(0)
    points = place(features)
    return Organised(group(points, clusters or usual_clusters(len(points)), share(progress, 0.1, 1)), points)


def group(points: Rows, clusters: int, progress: Progress = silent) -> Ints:
    clumped = drawn_together(points, share(progress, 0, 0.7))
    parts = _parts(clumped, clusters)
    cluster = np.zeros(len(points), np.int64)
    for rows, found in zip(parts, _cut(clumped, parts, clusters, share(progress, 0.7, 1)), strict=True):
        cluster[rows] = cluster.max() + found
    _, cluster, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[cluster]


def _parts(points: Rows, most: int) -> list[Ints]:
    """Halves the collection along its widest gaps, until each part is small enough for a tree."""
    parts = [np.arange(len(points))]
    while len(parts) < most and len(parts[-1]) > LARGEST_PART:
        rows = parts.pop()
        if np.ptp(points[rows], axis=0).max() > SAME:
            side = KMeans(2, n_init=1, random_state=0).fit_predict(points[rows]) == 1
        else:
            side = np.arange(len(rows)) % 2 == 1
        parts = sorted([*parts, rows[side], rows[~side]], key=len)
    return parts


def _cut(points: Rows, parts: list[Ints], clusters: int, progress: Progress) -> list[Ints]:
    """Each part's clusters, numbered from 1.

    All the parts' trees are cut at one height, so a more varied part gets more clusters.
    """
    if len(parts) == clusters:
        return [np.ones(len(rows), np.int64) for rows in parts]
    trees = []
    for done, rows in enumerate(parts):
        progress(done / len(parts))
        # Complete linkage is used because Ward's evens out sizes, and so folds a rare species into a common
        # one.
        trees.append(complete(points[rows]) if len(rows) > 1 else np.zeros((0, 4)))
    heights = np.sort(np.concatenate([tree[:, 2] for tree in trees]))
    height = heights[: max(0, len(points) - clusters)].max(initial=SAME)
    return [fcluster(tree, height, "distance") if len(tree) else np.ones(1, np.int64) for tree in trees]
