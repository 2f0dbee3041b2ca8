"""Sorts crops into many small clusters, each meant to hold one species."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import pairwise_distances_argmin

from annotator.core.annotation import Ints
from annotator.core.appearance.values import Rows
from annotator.core.progress import Progress, silent


@dataclass(frozen=True)
class Organised:
    cluster: Ints  # from 0
    points: Rows  # the nearer, the more alike


def organise(features: Rows, clusters: int | None = None, progress: Progress = silent) -> Organised:
    if len(features) < 2:
        return Organised(np.zeros(len(features), np.int64), np.zeros((len(features), 64), np.float32))
    centred = features - features.mean(axis=0)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -64:]
    cluster = fcluster(ward(points), clusters or round(len(points) ** 0.6), "maxclust") - 1
    return Organised(cluster.astype(np.int64), points)


def join(features_old: Rows, points_old: Rows, cluster_old: Ints, features_new: Rows) -> Organised:
    nearest = pairwise_distances_argmin(features_new, features_old)
    return Organised(cluster_old[nearest], points_old[nearest])
