"""How likely a blob, and a track, is to be a fish. `python -m benchmarks.detector_fit` gives the weights."""

from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Floats
from annotator.core.vision.detection.blobs import BLOB_FEATURES

DEFAULT_CERTAINTY = 0.5

BLOB_WEIGHTS = {
    "base": -4.46,
    "size": 6.47,
    "large": -5.26,
    "solid": 6.28,
    "ragged": 2.47,
    "tall": -1.2,
    "thin": -3.35,
    "at_edge": -0.94,
    "cut": 0.71,
    "core": 0.17,
    "surround": -1.05,
    "edge": 1.48,
    "old_edge": -0.14,
    "drop": 0.44,
    "tint": 0.52,
    "crowd": -0.93,
}
TRACK_WEIGHTS = {
    "base": -0.3,
    "odds": 1.04,
    "best": -0.02,
    "length": 0.53,
    "travel": 0.02,
    "unsteady": -1.19,
    "gaps": 0.4,
}


def blob_odds(features: Floats) -> Floats:
    return BLOB_WEIGHTS["base"] + features @ np.array([BLOB_WEIGHTS[name] for name in BLOB_FEATURES])


def track_odds(features: dict[str, float]) -> float:
    return TRACK_WEIGHTS["base"] + sum(TRACK_WEIGHTS[name] * value for name, value in features.items())


def at_least(annotation: Annotation, certainty: float = DEFAULT_CERTAINTY) -> Annotation:
    """Keep only the tracks whose mean certainty reaches `certainty`. Each is kept whole."""
    kept = (track for track in annotation.tracks if track.certainty.mean() >= certainty)
    return replace(annotation, tracks=tuple(kept))
