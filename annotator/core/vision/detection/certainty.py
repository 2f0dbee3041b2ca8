"""How likely a blob, and a track, is to be a fish. `python -m benchmarks.detector --fit` gives the weights."""

from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Floats
from annotator.core.vision.detection.features import FEATURES

DEFAULT_CERTAINTY = 0.5

BLOB_WEIGHTS = dict.fromkeys(FEATURES, 0.0) | {
    "base": -4.0,
    "size": 2,
    "large": -3,
    "core": 2,
    "surround": -2,
    "fill": 2,
    "drop": 1,
}
TRACK_WEIGHTS = {
    "base": 0.0,
    "odds": 1.0,
    "best": 0.0,
    "length": 0.3,
    "travel": 0.3,
    "unsteady": 0.0,
    "gaps": 0.0,
}


def blob_odds(features: Floats) -> Floats:
    return BLOB_WEIGHTS["base"] + features @ np.array([BLOB_WEIGHTS[name] for name in FEATURES])


def track_odds(features: dict[str, float]) -> float:
    return TRACK_WEIGHTS["base"] + sum(TRACK_WEIGHTS[name] * value for name, value in features.items())


def at_least(annotation: Annotation, certainty: float = DEFAULT_CERTAINTY) -> Annotation:
    """The tracks whose mean certainty reaches `certainty`, whole."""
    kept = (track for track in annotation.tracks if track.certainty.mean() >= certainty)
    return replace(annotation, tracks=tuple(kept))
