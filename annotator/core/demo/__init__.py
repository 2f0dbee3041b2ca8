"""Generated reef footage with its exact truth, and simulated annotators. All of it is seeded."""

from annotator.core.demo.annotators import PROFILES, Profile, simulate
from annotator.core.demo.reef import Reef

__all__ = ["PROFILES", "Profile", "Reef", "simulate"]
