"""How likely two people's marks are to be one fish, judged on their tracks and not on one frame alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, sums
from annotator.core.consensus.marks import Marks
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import centres, iou

WINDOW = 25  # frames either way over which two tracks are compared locally
CLICK_SIZE = 16.0  # pixels that a click spans when there is no box to lend it a size
REACH = 1.5  # boxes are grown by this much to find neighbours, so a briefly lagging box is still one
MAX_NEIGHBOURS = 500  # of the average mark; only a pile of copies has more, and it would fill the memory
_BATCH = 500_000  # pairs held at once


@dataclass(frozen=True, eq=False)
class Pairs:
    """Rows of `Marks` that are near each other on one frame, from different opinions."""

    a: Ints
    b: Ints
    affinity: Floats  # whether they may be one fish: a mean IoU over time
    preference: Floats  # which rival to take first


def overlap(a: Floats, b: Floats) -> Floats:
    """IoU row by row, where a click takes the size of the box that it is compared with."""
    size = np.maximum(a[:, 2:], b[:, 2:])
    size[size == 0] = CLICK_SIZE

    def sized(boxes: Floats) -> Floats:
        sides = np.where(boxes[:, 2:] == 0, size, boxes[:, 2:])
        return np.hstack([centres(boxes) - sides / 2, sides])

    return iou(sized(a), sized(b))


def grown(boxes: Floats) -> Floats:
    sides = np.where(boxes[:, 2:] == 0, CLICK_SIZE, boxes[:, 2:]) * REACH
    return np.hstack([centres(boxes) - sides / 2, sides])


def neighbours(frames: Ints, boxes: Floats, sides: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Batches of rows on one frame and of different `sides` whose grown boxes touch, lower row first.

    A sweep along x, so that a school of fish does not cost the square of its size.
    """
    reach = grown(boxes)
    left, top = reach[:, 0], reach[:, 1]
    right, bottom = left + reach[:, 2], top + reach[:, 3]
    # Complex numbers sort by real and then imaginary part: by frame, then x, with no loss of precision.
    order = np.lexsort((left, frames))
    stops = np.searchsorted((frames + 1j * left)[order], (frames + 1j * right)[order], side="right")
    counts = stops - np.arange(len(order)) - 1
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) // _BATCH)) + 1
    found = 0
    for batch in np.split(np.arange(len(order)), cuts):
        n = counts[batch]
        first = np.repeat(batch, n)
        second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(n) - n, n)
        a, b = order[first], order[second]
        near = (sides[a] != sides[b]) & (top[a] <= bottom[b]) & (top[b] <= bottom[a])
        found += int(near.sum())
        if 2 * found > MAX_NEIGHBOURS * len(frames):
            raise InputError(
                f"Objects near frame {frames[a[0]]} each touch more than {MAX_NEIGHBOURS} others, "
                "which is too many to match. Remove the duplicates."
            )
        yield np.minimum(a, b)[near], np.maximum(a, b)[near]


def compare(marks: Marks, at_least: float) -> Pairs:
    """The neighbouring pairs whose affinity is `at_least`."""
    batches = [
        (a, b, overlap(marks.box[a], marks.box[b]))
        for a, b in neighbours(marks.frame, marks.box, marks.opinion)
    ]
    a, b, now = (np.concatenate(column) for column in zip(*batches, strict=True))
    del batches
    one, other, couple = distinct_pairs(marks.track[a], marks.track[b])
    order = np.lexsort((marks.frame[a], couple))
    a, b, now, couple = a[order], b[order], now[order], couple[order]
    del order

    span = int(marks.frame.max()) + 1
    pair_clock, row_clock = couple * span + marks.frame[a], marks.track * span + marks.frame
    running = np.concatenate([[0], np.cumsum(now)])
    begins, ends = marks.frame[marks.starts[:-1]], marks.frame[marks.starts[1:] - 1]
    first, last = np.maximum(begins[one], begins[other]), np.minimum(ends[one], ends[other])

    def between(clock: Ints, who: Ints, low: Ints, high: Ints) -> tuple[Ints, Ints]:
        return np.searchsorted(clock, who * span + low), np.searchsorted(clock, who * span + high + 1)

    def both_present(couples: Ints, low: Ints, high: Ints) -> Ints:
        rows = [between(row_clock, tracks[couples], low, high) for tracks in (one, other)]
        return np.minimum(*(stop - start for start, stop in rows))

    def mean_overlap(couples: Ints, low: Ints, high: Ints) -> Floats:
        low, high = np.maximum(low, first[couples]), np.minimum(high, last[couples])
        start, stop = between(pair_clock, couples, low, high)
        return (running[stop] - running[start]) / both_present(couples, low, high)

    whole = sums(couple, now) / both_present(np.arange(len(one)), first, last)
    affinity, preference = np.empty(len(a)), np.empty(len(a))
    for start in range(0, len(a), _BATCH):
        part = slice(start, start + _BATCH)
        couples, frame = couple[part], marks.frame[a[part]]
        before = mean_overlap(couples, frame - WINDOW, frame)
        after = mean_overlap(couples, frame, frame + WINDOW)
        # Agreeing on one side is enough: somebody may have swapped two fish just here.
        affinity[part] = (whole[couples] + np.maximum(before, after)) / 2
        preference[part] = whole[couples] + (before + after) / 2 + now[part]
    kept = affinity >= at_least
    return Pairs(a[kept], b[kept], affinity[kept], preference[kept])
