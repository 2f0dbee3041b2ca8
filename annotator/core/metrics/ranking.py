"""Precision and recall of a run's boxes, and how they trade off as its certainty threshold moves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools, Floats

CURVE_POINTS = 100


class Ranking(NamedTuple):
    true: int  # boxes in the truth
    certainty: Floats  # of each box in the run
    hit: Bools


class Point(NamedTuple):
    certainty: float
    recall: float
    precision: float


@dataclass(frozen=True)
class Detection:
    true: int
    given: int
    found: int
    precision: float
    recall: float
    f1: float
    average_precision: float


def pooled(rankings: Sequence[Ranking]) -> Ranking:
    return Ranking(
        sum(each.true for each in rankings),
        np.concatenate([np.empty(0), *(each.certainty for each in rankings)]),
        np.concatenate([np.empty(0, np.bool_), *(each.hit for each in rankings)]),
    )


def detection(ranking: Ranking) -> Detection:
    """Precision, recall, F1 and average precision.

    Average precision is the area under the curve's upper envelope, as in PASCAL VOC since 2010.
    """
    true, given, found = ranking.true, len(ranking.hit), int(ranking.hit.sum())
    _, recall, precision = _thresholds(ranking)
    area = np.diff(recall, prepend=0) @ np.maximum.accumulate(precision[::-1])[::-1]
    f1 = 2 * found / max(true + given, 1)
    return Detection(true, given, found, found / max(given, 1), found / max(true, 1), f1, float(area))


def curve(ranking: Ranking) -> list[Point]:
    """Precision and recall at up to `CURVE_POINTS` thresholds, from the highest threshold to the lowest."""
    points = np.column_stack(_thresholds(ranking))
    rows = np.linspace(0, len(points) - 1, min(len(points), CURVE_POINTS)).round().astype(np.int64)
    return [Point(*point) for point in points[rows].tolist()]


def _thresholds(ranking: Ranking) -> tuple[Floats, Floats, Floats]:
    """Each distinct certainty, with the recall and precision at that threshold.

    Boxes of equal certainty are taken together, so the order of a file's rows makes no difference.
    """
    levels, level = np.unique(-ranking.certainty, return_inverse=True)
    found = np.bincount(level, weights=ranking.hit).cumsum()
    return -levels, found / max(ranking.true, 1), found / np.bincount(level).cumsum()
