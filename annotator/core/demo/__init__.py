"""Generated reef footage with its exact truth, and simulated annotators. All of it is seeded."""

from annotator.core.demo.annotators import ANNOTATOR_PROFILES, AnnotatorProfile, simulate_annotator
from annotator.core.demo.reef import Reef

__all__ = ["ANNOTATOR_PROFILES", "AnnotatorProfile", "Reef", "simulate_annotator"]
