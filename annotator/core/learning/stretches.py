"""The parts of a long, or thinly annotated, video that are worth running a detector over."""

from itertools import pairwise

import numpy as np

from annotator.core.coverage import Coverage

BRIDGED = 100  # frames: starting afresh costs a detector about as much
LONGEST = 1000


def stretches(coverage: Coverage, budget: int) -> list[tuple[int, int]]:
    """Half-open ranges that hold the covered frames.

    If those cost more than `budget` frames, an evenly spread selection of them is returned.
    """
    bridged = Coverage.of((start, stop + BRIDGED) for start, stop in coverage.ranges).ranges
    longest = min(LONGEST, budget)
    pieces: list[tuple[int, int]] = []
    for start, stop in ((start, stop - BRIDGED) for start, stop in bridged):
        count = -(-(stop - start) // longest)
        pieces += pairwise(start + (stop - start) * n // count for n in range(count + 1))
    cost = sum(max(stop - start, BRIDGED) for start, stop in pieces)
    if cost <= budget:
        return pieces
    count = max(1, len(pieces) * budget // cost)
    return [pieces[int(at)] for at in (np.arange(count) + 0.5) * len(pieces) / count]
