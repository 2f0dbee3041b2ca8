"""Finds and follows fish by their motion against the scene, with no training.

See docs/understand/detector.md.
"""

from annotator.core.vision.detection.certainty import DEFAULT_CERTAINTY, at_least
from annotator.core.vision.detection.detector import NO_MOTION_IN_SETS, DetectorResult, detect, stitch

__all__ = ["DEFAULT_CERTAINTY", "NO_MOTION_IN_SETS", "DetectorResult", "at_least", "detect", "stitch"]
