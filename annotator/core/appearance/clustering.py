"""Sorts crops into many small clusters, each meant to hold one species, and adds new crops to clusters that
people have already worked on.
"""

import numpy as np
from scipy.cluster.hierarchy import complete, fcluster
from scipy.linalg import orthogonal_procrustes
from sklearn.cluster import KMeans

from annotator.core.annotation import Ints
from annotator.core.appearance.descriptors import FeatureRows, unit_rows
from annotator.core.appearance.space import (
    DIMENSIONS,
    CropClusters,
    nearest_neighbours,
    neighbour_count,
    project_features,
    pull_to_neighbours,
)
from annotator.core.errors import InputError
from annotator.core.progress import Progress, no_progress, sub_progress

GROWTH = 0.615  # gives the 156 clusters that Fish4Knowledge had for 3,678 crops
LARGEST_PART = 5000  # the most crops in one tree, which needs memory for every pair
SAME = 1e-5  # points this close differ only by rounding


def usual_cluster_count(crops: int) -> int:
    return round(crops**GROWTH)


def organise(
    features: FeatureRows, clusters: int | None = None, progress: Progress = no_progress
) -> CropClusters:
    """Sorts a new collection into clusters, of which cluster 0 is the largest.

    There are fewer than `clusters` only if there are too few different crops.
    """
    if clusters is not None and clusters < 1:
        raise InputError("The number of clusters must be 1 or more.")
    if not len(features):
        return CropClusters(np.zeros(0, np.int64), np.zeros((0, DIMENSIONS), np.float32))
    progress(0)
    points = project_features(features)
    return CropClusters(
        cluster_points(points, clusters or usual_cluster_count(len(points)), sub_progress(progress, 0.1, 1)),
        points,
    )


def cluster_points(points: FeatureRows, clusters: int, progress: Progress = no_progress) -> Ints:
    clumped = pull_to_neighbours(points, sub_progress(progress, 0, 0.7))
    parts = _split_into_parts(clumped, clusters)
    cluster = np.zeros(len(points), np.int64)
    for rows, found in zip(
        parts, _cut_trees(clumped, parts, clusters, sub_progress(progress, 0.7, 1)), strict=True
    ):
        cluster[rows] = cluster.max() + found
    _, cluster, sizes = np.unique(cluster, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[cluster]


def _split_into_parts(points: FeatureRows, most: int) -> list[Ints]:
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


def _cut_trees(points: FeatureRows, parts: list[Ints], clusters: int, progress: Progress) -> list[Ints]:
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


FAMILIAR = 0.25  # the share of a crop's mutual neighbours that must be old, for it to join their cluster


def join(
    features_old: FeatureRows,
    points_old: FeatureRows,
    cluster_old: Ints,
    features_new: FeatureRows,
    progress: Progress = no_progress,
) -> CropClusters:
    """The clusters and points of new crops that are added to a collection.

    Crops that are unlike any old one get new clusters, numbered after the old ones.
    """
    old = len(features_old)
    if not old or not len(features_new):
        return organise(features_new, progress=progress)
    # The old space cannot show what sets a new kind of fish apart, so the decision is made in a space that is
    # learnt from the old and the new crops together.
    points = project_features(features_old, features_new)
    each = neighbour_count(len(points)) + 1
    near = nearest_neighbours(points, points[old:], each, sub_progress(progress, 0.1, 0.4))
    mutual = _mutual_neighbours(points, near, old, sub_progress(progress, 0.4, 0.7))
    known = near < old
    familiar = (mutual & known).sum(axis=1) >= np.maximum(1, FAMILIAR * mutual.sum(axis=1))

    cluster = np.empty(len(features_new), np.int64)
    weights = (1 + mutual) / np.arange(1, near.shape[1] + 1)
    for row in np.flatnonzero(familiar):
        named, which = np.unique(cluster_old[near[row, known[row]]], return_inverse=True)
        cluster[row] = named[np.bincount(which, weights[row, known[row]]).argmax()]
    if len(strangers := points[old:][~familiar]):
        found = cluster_points(strangers, usual_cluster_count(len(strangers)), sub_progress(progress, 0.7, 1))
        cluster[~familiar] = cluster_old.max() + 1 + found
    return CropClusters(cluster, _move_to_old_space(points, points_old, near))


def _mutual_neighbours(points: FeatureRows, near: Ints, old: int, progress: Progress) -> np.ndarray:
    """Which of each new crop's neighbours have it among their own."""
    named = np.unique(near)
    theirs = nearest_neighbours(points, points[named], near.shape[1], progress)
    rows = np.arange(old, len(points))[:, None]
    returned = [(theirs[np.searchsorted(named, column)] == rows).any(axis=1) for column in near.T]
    return np.stack(returned, axis=1) & (near != rows)


def _move_to_old_space(points: FeatureRows, points_old: FeatureRows, near: Ints) -> FeatureRows:
    """The new points, moved into the old space.

    They are rotated so that the old points fit, and then shifted by the error that remains at their old
    neighbours.
    """
    old = len(points_old)
    turned = points @ orthogonal_procrustes(points[:old], points_old)[0]
    missed = np.zeros_like(turned)
    missed[:old] = points_old - turned[:old]
    shift = np.zeros_like(turned[old:])
    for column in near.T:
        shift += missed[column] / near.shape[1]
    return unit_rows(turned[old:] + shift)
