"""How likely a blob, and a track, is to be a fish. `python -m benchmarks.detector_fit` gives the weights."""

from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Floats
from annotator.core.vision.detection.features import FEATURES

DEFAULT_CERTAINTY = 0.5

BLOB_WEIGHTS = {
    "size": 6.72,
    "large": -5.08,
    "fill": 4.3,
    "ragged": -0.8,
    "tall": -0.41,
    "thin": -1.77,
    "at_edge": -0.86,
    "cut": 0.85,
    "core": -0.15,
    "surround": -0.95,
    "edge": 1.48,
    "old_edge": -0.2,
    "drop": 0.5,
    "tint": 0.49,
    "crowd": -0.93,
    "base": -2.84,
}
TRACK_WEIGHTS = {
    "base": -0.61,
    "odds": 0.9,
    "best": 0.11,
    "length": 0.55,
    "travel": 0.02,
    "unsteady": -0.65,
    "gaps": -0.82,
}


def blob_odds(features: Floats) -> Floats:
    return BLOB_WEIGHTS["base"] + features @ np.array([BLOB_WEIGHTS[name] for name in FEATURES])


def track_odds(features: dict[str, float]) -> float:
    return TRACK_WEIGHTS["base"] + sum(TRACK_WEIGHTS[name] * value for name, value in features.items())


def at_least(annotation: Annotation, certainty: float = DEFAULT_CERTAINTY) -> Annotation:
    """The tracks whose mean certainty reaches `certainty`, whole."""
    kept = (track for track in annotation.tracks if track.certainty.mean() >= certainty)
    return replace(annotation, tracks=tuple(kept))
