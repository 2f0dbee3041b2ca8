"""A crowd's clicks on unrelated pictures, by each method."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sklearn.cluster import DBSCAN

from annotator.core.annotation import Floats
from annotator.core.clicks.paper import Cluster, cluster, significance
from annotator.core.clicks.still_vote import Picture, vote
from annotator.core.errors import InputError

METHODS = ("default", "paper", "dbscan")
MAX_CLICKS, MAX_WORKERS = 20_000, 1000  # on one picture
DBSCAN_PIXELS, DBSCAN_CLICKS = 5.0, 3  # Zooniverse's defaults
DBSCAN_OF_DIAGONAL = 0.03  # a fish is a far larger target than those defaults expect


class Click(NamedTuple):
    """With no point: looked, and found nothing."""

    item: str
    worker: str
    point: tuple[float, float] | None = None


class Spot(NamedTuple):
    item: str
    point: Floats
    confidence: float


def aggregate_clicks(clicks: Iterable[Click], method: str = "default") -> list[Spot]:
    """By item, the surest first. The baselines' confidence is r_c, with everybody's quality at 1."""
    if method not in METHODS:
        raise InputError(f"There is no method “{method}” for clicks. Use one of: {', '.join(METHODS)}.")
    pictures = _pictures(clicks)
    if method == "default":
        found = zip(pictures, vote(list(pictures.values())), strict=True)
        spots = [Spot(item, *each) for item, objects in found for each in objects]
    else:
        group = cluster if method == "paper" else dbscan
        spots = [
            Spot(item, each.centre, each.r)
            for item, picture in pictures.items()
            for each in group(picture.points, np.ones(len(picture.points)))
        ]
    return sorted(spots, key=lambda spot: (spot.item, -round(spot.confidence, 9)))


def _pictures(clicks: Iterable[Click]) -> dict[str, Picture]:
    """The items with any click, in an order that owes nothing to the rows'. A repeated row counts once."""
    given = set(clicks)
    numbers = {worker: number for number, worker in enumerate(sorted({click.worker for click in given}))}
    looked: dict[str, set[int]] = defaultdict(set)
    marks: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for item, worker, point in given:
        looked[item].add(numbers[worker])
        if point is not None:
            marks[item].append((*point, numbers[worker]))
    pictures = {}
    for item in sorted(marks):
        if len(marks[item]) > MAX_CLICKS or len(looked[item]) > MAX_WORKERS:
            raise InputError(
                f"item '{item[:40]}' has {len(marks[item]):,} clicks from {len(looked[item]):,} workers, "
                f"and the most for one item is {MAX_CLICKS:,} from {MAX_WORKERS:,}"
            )
        rows = np.array(sorted(marks[item]), dtype=np.float64)
        pictures[item] = Picture(rows[:, :2], rows[:, 2].astype(np.int64), np.array(sorted(looked[item])))
    return pictures


def dbscan(points: Floats, qualities: Floats, size: tuple[int, int] | None = None) -> list[Cluster]:
    """The usual method elsewhere. Its radius follows the picture's width and height, if they are known."""
    if len(points) < DBSCAN_CLICKS:
        return []
    radius = DBSCAN_OF_DIAGONAL * math.hypot(*size) if size else DBSCAN_PIXELS
    order = np.lexsort(points.T)  # a click between two clusters goes to whichever comes first
    labels = DBSCAN(radius, min_samples=DBSCAN_CLICKS).fit_predict(points[order])
    groups = (np.sort(order[labels == label]) for label in range(labels.max() + 1))
    return [Cluster(points[each].mean(axis=0), significance(qualities, each), each) for each in groups]
