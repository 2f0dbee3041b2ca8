"""Objects as an error's page draws them. They are stored in parts, so that no page reads a whole video."""

import json
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools
from annotator.core.metrics.comparison import NOBODY, Comparison, Objects
from annotator.evaluation.models import Drawing, ScoredVideo

FRAMES_PER_PART = 100


class Shape(NamedTuple):
    frame: int
    is_truth: bool
    track: int
    taxon: str
    certainty: float
    box: list[float]
    contour: list[list[float]] | None
    partner: int | None  # the other side's track on the same fish


def drawings(scored: ScoredVideo, compared: Comparison) -> Iterator[Drawing]:
    truth, run, partner = compared.truth, compared.run, compared.partner
    paired: Bools = partner != NOBODY
    followers, followed = np.full(len(truth), NOBODY), np.full(len(run), NOBODY)
    followers[partner[paired]], followed[paired] = run.tracks[paired], truth.tracks[partner[paired]]
    for part in np.union1d(truth.frames // FRAMES_PER_PART, run.frames // FRAMES_PER_PART).tolist():
        span = [part * FRAMES_PER_PART, (part + 1) * FRAMES_PER_PART]
        shapes = [
            _shape(side, row, side is truth, int(partners[row]))
            for side, partners in ((truth, followers), (run, followed))
            for row in range(*side.frames.searchsorted(span))
        ]
        yield Drawing(scored=scored, part=part, packed=zlib.compress(json.dumps(shapes).encode()))


def _shape(side: Objects, row: int, is_truth: bool, partner: int) -> Shape:
    contour = side.contours[row]
    return Shape(
        int(side.frames[row]),
        is_truth,
        int(side.tracks[row]),
        side.taxa[row],
        round(float(side.certainty[row]), 2),
        side.boxes[row].round(2).tolist(),
        None if contour is None else contour.round(1).tolist(),
        None if partner == NOBODY else partner,
    )


def shapes_on(scored: ScoredVideo, frame: int) -> list[Shape]:
    drawing = scored.drawings.filter(part=frame // FRAMES_PER_PART).first()
    rows = json.loads(zlib.decompress(drawing.packed)) if drawing else []
    return [shape for shape in map(Shape._make, rows) if shape.frame == frame]
