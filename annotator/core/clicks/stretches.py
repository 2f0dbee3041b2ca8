"""Chooses runs of moments."""

import numpy as np

from annotator.core.annotation import Bools, Floats
from annotator.core.coverage import Coverage


def runs(mask: Bools) -> tuple[tuple[int, int], ...]:
    """The start and stop of each run of true values."""
    return Coverage.of_frames(np.flatnonzero(mask)).ranges


def best_stretches(gains: Floats, switch: float) -> Bools:
    """Chooses the moments whose gains sum to the most, when each start and stop costs `switch` (Viterbi)."""
    leads, lead = [], -switch  # how far being chosen is ahead of not being chosen
    for gain in gains.tolist():
        lead = min(max(lead, -switch), switch) + gain
        leads.append(lead)
    chosen, state = np.zeros(len(leads), np.bool_), False
    for row in reversed(range(len(leads))):
        chosen[row] = state = leads[row] > (-switch if state else switch)
    return chosen
