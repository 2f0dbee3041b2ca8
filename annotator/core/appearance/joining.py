"""Adds crops to a collection whose clusters people have already worked on."""

import numpy as np
from scipy.linalg import orthogonal_procrustes

from annotator.core.annotation import Ints
from annotator.core.appearance.clusters import group, organise, usual_clusters
from annotator.core.appearance.neighbours import nearest, neighbours_for
from annotator.core.appearance.space import place
from annotator.core.appearance.values import Organised, Rows, unit
from annotator.core.progress import Progress, share, silent

FAMILIAR = 0.25  # the share of a crop's mutual neighbours that must be old, for it to join their cluster


def join(
    features_old: Rows, points_old: Rows, cluster_old: Ints, features_new: Rows, progress: Progress = silent
) -> Organised:
    """The clusters and points of new crops that are added to a collection.

    Crops that are unlike any old one get new clusters, numbered after the old ones.
    """
    old = len(features_old)
    if not old or not len(features_new):
        return organise(features_new, progress=progress)
    # The old space cannot show what sets a new kind of fish apart, so the decision is made in a space that is
    # learnt from the old and the new crops together.
    points = place(features_old, features_new)
    each = neighbours_for(len(points)) + 1
    near = nearest(points, points[old:], each, share(progress, 0.1, 0.4))
    mutual = _mutual(points, near, old, share(progress, 0.4, 0.7))
    known = near < old
    familiar = (mutual & known).sum(axis=1) >= np.maximum(1, FAMILIAR * mutual.sum(axis=1))

    cluster = np.empty(len(features_new), np.int64)
    weights = (1 + mutual) / np.arange(1, near.shape[1] + 1)
    for row in np.flatnonzero(familiar):
        named, which = np.unique(cluster_old[near[row, known[row]]], return_inverse=True)
        cluster[row] = named[np.bincount(which, weights[row, known[row]]).argmax()]
    if len(strangers := points[old:][~familiar]):
        found = group(strangers, usual_clusters(len(strangers)), share(progress, 0.7, 1))
        cluster[~familiar] = cluster_old.max() + 1 + found
    return Organised(cluster, _among_old(points, points_old, near))


def _mutual(points: Rows, near: Ints, old: int, progress: Progress) -> np.ndarray:
    """Which of each new crop's neighbours have it among their own."""
    named = np.unique(near)
    theirs = nearest(points, points[named], near.shape[1], progress)
    rows = np.arange(old, len(points))[:, None]
    returned = [(theirs[np.searchsorted(named, column)] == rows).any(axis=1) for column in near.T]
    return np.stack(returned, axis=1) & (near != rows)


def _among_old(points: Rows, points_old: Rows, near: Ints) -> Rows:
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
    return unit(turned[old:] + shift)
