"""Follows one fish from a frame that a person drew. docs/understand/propagation.md describes the method."""

from annotator.core.vision.propagation.propagator import MarkedFish, PropagatedStep, Propagator

__all__ = ["MarkedFish", "PropagatedStep", "Propagator"]
