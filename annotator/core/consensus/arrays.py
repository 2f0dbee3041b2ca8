"""Group-wise array operations that the stages share."""

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints


def run_starts(*columns: Ints) -> Bools:
    """Which rows differ from the row before in any column."""
    starts = np.zeros(len(columns[0]), dtype=np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def sums(groups: Ints, values: Floats | Ints | Bools, size: int = 0) -> Floats:
    return np.bincount(groups, weights=values, minlength=size).astype(np.float64)


def first_in_group(groups: Ints, *ranks: Floats | Ints | Bools) -> Ints:
    """The row of each group that sorts first by `ranks`, then by position; in order of group."""
    order = np.lexsort((*reversed(ranks), groups))
    return order[run_starts(groups[order])]


def distinct_pairs(a: Ints, b: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct `(a, b)` pairs in order, and which of them each row is."""
    span = int(b.max(initial=0)) + 1
    codes, which = np.unique(a * span + b, return_inverse=True)
    return codes // span, codes % span, which


def weighted_medians(groups: Ints, values: Floats, weights: Floats) -> Floats:
    """One median for each of the groups 0..n-1. An even split gives the midpoint."""
    order = np.lexsort((values, groups))
    groups, values = groups[order], values[order]
    # Shares of group g accumulate from g to g + 1, so its half-way point is at g + 0.5.
    running = np.cumsum(weights[order] / sums(groups, weights[order])[groups])
    halves = np.arange(groups[-1] + 1) + 0.5
    below, above = np.searchsorted(running, halves - 1e-6), np.searchsorted(running, halves + 1e-6)
    return (values[below] + values[above]) / 2


def ranges(starts: Ints, stops: Ints) -> Ints:
    """Every number in each half-open range, one range after another."""
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)
