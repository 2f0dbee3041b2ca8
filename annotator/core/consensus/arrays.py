"""Group-wise array operations that the stages share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints


def run_starts(*columns: NDArray[Any]) -> Bools:
    """Which rows differ from the row before in any column."""
    starts = np.zeros(len(columns[0]), dtype=np.bool_)
    starts[:1] = True
    for column in columns:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def group_sums(groups: Ints, values: Floats | Ints | Bools, size: int = 0) -> Floats:
    """The sum of the values in each group. The result has at least `size` rows."""
    return np.bincount(groups, weights=values, minlength=size).astype(np.float64, copy=False)


def first_in_group(groups: Ints, *ranks: Floats | Ints | Bools) -> Ints:
    """For each group in order, its row that sorts first by `ranks` and then by position."""
    order = np.lexsort((*reversed(ranks), groups))
    return order[run_starts(groups[order])]


def distinct_pairs(a: Ints, b: Ints) -> tuple[Ints, Ints, Ints]:
    """The distinct `(a, b)` pairs in order, as two arrays, and for each row the number of its pair."""
    span = int(b.max(initial=0)) + 1
    codes, which = np.unique(a * span + b, return_inverse=True)
    return codes // span, codes % span, which


def weighted_medians(groups: Ints, values: Floats, weights: Floats) -> Floats:
    """One median for each of the groups 0..n-1. An even split gives the midpoint."""
    low, high = weighted_quantiles(groups, values, weights, 0.5 - 1e-6, 0.5 + 1e-6)
    return (low + high) / 2


def weighted_quantiles(groups: Ints, values: Floats, weights: Floats, *shares: float) -> list[Floats]:
    """For each share, the least value in each of the groups 0..n-1 with that much weight at or below it."""
    order = np.lexsort((values, groups))
    groups, values = groups[order], values[order]
    # The weight of group g accumulates from g to g + 1.
    running = np.cumsum(weights[order] / group_sums(groups, weights[order])[groups])
    return [values[np.searchsorted(running, np.arange(groups[-1] + 1) + share)] for share in shares]


def concat_ranges(starts: Ints, stops: Ints) -> Ints:
    """Every number in each half-open range, one range after another."""
    sizes = stops - starts
    return np.arange(sizes.sum()) + np.repeat(starts - np.cumsum(sizes) + sizes, sizes)


def object_array(values: Sequence[Any]) -> NDArray[np.object_]:
    """An array of Python values, which stay whole even if they are sequences."""
    return np.fromiter(values, dtype=object, count=len(values))


def group_maxima(groups: Ints, values: Floats | Ints, size: int) -> Floats:
    """The largest value in each group, and 0 for an empty one."""
    found = np.zeros(size)
    np.maximum.at(found, groups, np.asarray(values, dtype=np.float64))
    return found


def group_batches(groups: Ints, size: int) -> list[slice]:
    """Slices of about `size` rows that divide no group. `groups` must be sorted."""
    cuts = np.unique(np.searchsorted(groups, groups[::size])).tolist()
    return [slice(start, stop) for start, stop in pairwise([*cuts, len(groups)])]


def box_hashes(boxes: Floats) -> Floats:
    """A number from 0 to 1 for each box that looks random, but depends on the box alone."""
    return np.asarray(np.modf(np.abs(np.sin(boxes @ [12.9898, 78.233, 37.719, 53.417])) * 43758.5453)[0])
