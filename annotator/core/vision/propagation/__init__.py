"""Follows one fish from a frame that a person drew. docs/understand/propagation.md describes the method."""

from annotator.core.vision.propagation.propagator import Propagator
from annotator.core.vision.propagation.values import Sighting, Step

__all__ = ["Propagator", "Sighting", "Step"]
