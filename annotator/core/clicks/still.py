"""A crowd's clicks on unrelated pictures."""

import math

import numpy as np
from sklearn.cluster import DBSCAN

from annotator.core.annotation import Floats
from annotator.core.clicks.paper import Cluster, significance

DBSCAN_PIXELS, DBSCAN_CLICKS = 5.0, 3  # Zooniverse's defaults
DBSCAN_OF_DIAGONAL = 0.03  # a fish is a far larger target than those defaults expect


def dbscan(points: Floats, qualities: Floats, size: tuple[int, int] | None = None) -> list[Cluster]:
    """The usual method elsewhere. Its radius follows the picture's width and height, if they are known."""
    if len(points) < DBSCAN_CLICKS:
        return []
    radius = DBSCAN_OF_DIAGONAL * math.hypot(*size) if size else DBSCAN_PIXELS
    order = np.lexsort(points.T)  # a click between two clusters goes to whichever comes first
    labels = DBSCAN(radius, min_samples=DBSCAN_CLICKS).fit_predict(points[order])
    groups = (np.sort(order[labels == label]) for label in range(labels.max() + 1))
    return [Cluster(points[each].mean(axis=0), significance(qualities, each), each) for each in groups]
