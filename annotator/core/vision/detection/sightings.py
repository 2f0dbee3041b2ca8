"""The blobs of one frame that may be fish: the best cut of each."""

from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.vision.detection.background import Foreground
from annotator.core.vision.detection.blobs import Outline, find_blobs
from annotator.core.vision.detection.certainty import blob_odds
from annotator.core.vision.detection.features import describe

MIN_ODDS = -4.5
SAME_FISH = 0.6  # of the smaller box, inside the other


@dataclass(frozen=True, slots=True)
class Sighting:
    """Something on one frame that may be a fish. Positions are in pixels of the working size."""

    step: int  # counts the pictures looked at: every frame, unless the footage is fast
    box: Floats
    outline: Outline
    colour: Floats
    odds: float  # the log odds that this is a whole fish


def sightings(step: int, foreground: Foreground) -> list[Sighting]:
    blobs = find_blobs(foreground)
    features, colours = describe(blobs, foreground)
    odds = blob_odds(features)
    return [
        Sighting(step, blobs.boxes[i].astype(np.float64), blobs.outlines[i], colours[i], float(odds[i]))
        for i in best_cuts(blobs.boxes, odds)
    ]


def best_cuts(boxes: Ints, odds: Floats) -> list[int]:
    """The positions of the likeliest blobs. One that contains or lies in a likelier one is left out."""
    order = np.argsort(-odds)[: np.count_nonzero(odds > MIN_ODDS)]
    low, sides = boxes[order, :2], boxes[order, 2:]
    shared = np.minimum((low + sides)[:, None], low + sides) - np.maximum(low[:, None], low)
    areas = sides.prod(axis=1)
    same = np.maximum(shared, 0).prod(axis=2) > SAME_FISH * np.minimum(areas[:, None], areas)
    beaten = np.zeros(len(order), dtype=bool)
    kept = []
    for rank, blob in enumerate(order.tolist()):
        if not beaten[rank]:
            kept.append(blob)
            beaten |= same[rank]
    return kept
