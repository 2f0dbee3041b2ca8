"""What one video adds to the scores. A sheet is small, so a project is scored a video at a time."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import shapely

from annotator.core.annotation import Floats
from annotator.core.geometry.boxes import iou
from annotator.core.metrics.comparison import NOBODY, UNNAMED, Comparison
from annotator.core.metrics.ranking import Ranking
from annotator.core.metrics.tracking import Stretch, follow

Confusion = Counter[tuple[str | None, str | None]]
"""Boxes by the truth's species and the run's. None is no box at all, and UNNAMED a fish without a name."""


class Sheet(NamedTuple):
    boxes: Ranking
    species: dict[str, Ranking]
    box_overlaps: Floats
    contour_overlaps: Floats
    confusion: Confusion
    stretches: list[Stretch] | None


def sheet(compared: Comparison, species: Collection[str] | None = None, tracking: bool = False) -> Sheet:
    truth, run, listed, partner, hit, named_hit = compared
    names = {*truth.taxa, *run.taxa} - {UNNAMED}
    names = names.intersection(*(only for only in (species, listed) if only is not None))
    rankings = {}
    for name in names:
        given = run.taxa == name
        rankings[name] = Ranking(int((truth.taxa == name).sum()), run.certainty[given], named_hit[given])
    paired = partner != NOBODY
    true, found = truth.take(partner[paired]), run.take(paired)
    confusion: Confusion = Counter(zip(true.taxa, found.taxa, strict=True))
    confusion.update((taxon, None) for taxon in np.delete(truth.taxa, partner[paired]))
    confusion.update((None, taxon) for taxon in run.taxa[~paired])
    outlined = [
        (a, b) for a, b in zip(true.contours, found.contours, strict=True) if a is not None and b is not None
    ]
    return Sheet(
        Ranking(len(truth), run.certainty, hit),
        rankings,
        iou(true.boxes, found.boxes)[true.boxes[:, 2:].any(axis=1)],
        np.array([_contour_iou(a, b) for a, b in outlined]),
        confusion,
        follow(truth, run) if tracking else None,
    )


def _contour_iou(first: Floats, second: Floats) -> float:
    a, b = (shapely.make_valid(shapely.polygons(ring), method="structure") for ring in (first, second))
    shared = a.intersection(b).area
    return shared / max(a.area + b.area - shared, 1e-12)
