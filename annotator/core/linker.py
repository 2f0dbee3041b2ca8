"""Links what was seen on separate frames into tracks. It only groups things, so no box can change.

`link_by_forecast` goes forward in time and expects each fish to keep its velocity. The detector and the
consolidation of clicks use it. `link_by_overlap` joins an imported file's boxes by their overlap alone. It
makes no forecast, so it can work on all the frames at once, which a file of a million boxes needs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import scipy

from annotator.core.annotation import Floats, Ints
from annotator.core.geometry.boxes import iou, match_one_to_one

MIN_IOU = 0.3
MAX_GAP = 3
PAIRS_AT_ONCE = 250_000  # bounds memory, whatever the length of the video
NO_ROW = -1

Seen = TypeVar("Seen")


@dataclass
class OpenChain(Generic[Seen]):
    """What has been linked to one fish so far."""

    items: list[Seen]
    last_step: int
    last_position: Floats
    velocity: Floats = field(default_factory=lambda: np.zeros(2))  # in x and y, for each step

    def extend(self, item: Seen, step: int, position: Floats, momentum: float) -> None:
        moved = (position - self.last_position) / (step - self.last_step)
        self.velocity = momentum * self.velocity + (1 - momentum) * moved
        self.last_step, self.last_position = step, position
        self.items.append(item)


def link_by_forecast(
    steps: Iterable[tuple[int, Sequence[Seen]]],
    *,
    position_of: Callable[[Seen], Floats],
    score_pairs: Callable[[Sequence[OpenChain[Seen]], Ints, Sequence[Seen]], Floats],
    min_score: float,
    max_wait: Callable[[OpenChain[Seen]], float],
    momentum: float,
) -> Iterator[list[Seen]]:
    """Yield each fish's items as soon as the fish is lost. Every item is in exactly one chain.

    `steps` gives rising step numbers, each with the items seen then. `score_pairs` takes the open chains, a
    column of the steps since each was last seen, and the new items. It returns a row of scores for each
    chain, and pairs that reach `min_score` are matched one to one. An item left over starts a chain.

    A chain is lost once more than `max_wait` steps have passed since its last item. `momentum` is the share
    of its velocity that it keeps when it gains an item.
    """
    chains: list[OpenChain[Seen]] = []
    for step, items in steps:
        waiting = []
        for chain in chains:
            if step - chain.last_step > max_wait(chain):
                yield chain.items
            else:
                waiting.append(chain)
        chains, owners = waiting, {}
        if chains and items:
            waits = step - np.array([chain.last_step for chain in chains])[:, None]
            rows, columns = match_one_to_one(score_pairs(chains, waits, items), min_score)
            owners = {
                column: chains[row] for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
            }
        for column, item in enumerate(items):
            if column in owners:
                owners[column].extend(item, step, position_of(item), momentum)
            else:
                chains.append(OpenChain([item], step, position_of(item)))
    yield from (chain.items for chain in chains)


def link_by_overlap(
    frames: Ints,
    boxes: Floats,
    labels: Ints | None = None,
    *,
    min_iou: float = MIN_IOU,
    max_gap: int = MAX_GAP,
) -> list[Ints]:
    """The rows of each track, in frame order. Every row is in exactly one track.

    Boxes are joined one to one where they overlap and have the same label (a number from 0): first on
    neighbouring frames, then what is left over gaps of up to `max_gap` missing frames. Tracks come in
    the order of their first frame.
    """
    if not len(frames):
        return []
    # One slot for each label and frame, spaced so that no gap reaches into the next label.
    slots = frames if labels is None else labels * (int(frames.max()) + max_gap + 2) + frames
    order = np.argsort(slots, kind="stable")
    slots, ordered = slots[order], boxes[order]
    previous = np.full(len(order), NO_ROW)
    continued = np.zeros(len(order), dtype=bool)
    for step in range(1, max_gap + 2):
        loose_ends, loose_starts = np.flatnonzero(~continued), np.flatnonzero(previous == NO_ROW)
        for ends, starts in _candidate_pairs(slots, loose_ends, loose_starts, step):
            scores = iou(ordered[ends], ordered[starts])
            near = scores >= min_iou
            ends, starts = _keep_one_to_one(slots, ends[near], starts[near], scores[near], min_iou)
            previous[starts] = ends
            continued[ends] = True
    tracks = [order[rows] for rows in group_indices(_first_rows(previous))]
    return sorted(tracks, key=lambda rows: (frames[rows[0]], rows[0]))


def group_indices(keys: Ints) -> list[Ints]:
    """For each distinct key, in rising order, the positions at which it occurs."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def label_components(count: int, a: Ints, b: Ints) -> Ints:
    """A group number for each of `count` items, where item `a[i]` is linked to item `b[i]`."""
    if np.array_equal(a, b):  # as for a project's only video, whose export need not wait for SciPy to load
        return np.arange(count)
    graph = scipy.sparse.coo_array((np.ones(len(a)), (a, b)), shape=(count, count))
    return np.asarray(scipy.sparse.csgraph.connected_components(graph, directed=False)[1], np.int64)


def _candidate_pairs(slots: Ints, ends: Ints, starts: Ints, step: int) -> Iterator[tuple[Ints, Ints]]:
    """Pair every chain end with every chain start `step` slots later, in batches of whole slots."""
    first = np.searchsorted(slots[starts], slots[ends] + step, side="left")
    sizes = np.searchsorted(slots[starts], slots[ends] + step, side="right") - first
    pairs_before = np.cumsum(sizes) - sizes
    for batch in group_indices(pairs_before[np.searchsorted(slots[ends], slots[ends])] // PAIRS_AT_ONCE):
        each = np.repeat(batch, sizes[batch])
        nth = np.arange(len(each)) + pairs_before[batch[0]] - pairs_before[each]
        yield ends[each], starts[first[each] + nth]


def _keep_one_to_one(
    slots: Ints, ends: Ints, starts: Ints, scores: Floats, min_iou: float
) -> tuple[Ints, Ints]:
    """Keep the best one-to-one pairs. Most have no rival, so only the rest go through the matcher."""
    kept = (_repeat_counts(ends) == 1) & (_repeat_counts(starts) == 1)
    contested = np.flatnonzero(~kept)
    for group in group_indices(slots[ends[contested]]):
        pairs = contested[group]
        rows = np.unique(ends[pairs], return_inverse=True)[1]
        columns = np.unique(starts[pairs], return_inverse=True)[1]
        pair_at = np.full((rows.max() + 1, columns.max() + 1), NO_ROW)
        pair_at[rows, columns] = pairs
        kept[pair_at[match_one_to_one(np.where(pair_at == NO_ROW, 0, scores[pair_at]), min_iou)]] = True
    return ends[kept], starts[kept]


def _repeat_counts(values: Ints) -> Ints:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse]


def _first_rows(previous: Ints) -> Ints:
    """For each row, the row on which its chain starts. Each pass doubles the distance jumped."""
    first = np.where(previous == NO_ROW, np.arange(len(previous)), previous)
    while not np.array_equal(further := first[first], first):
        first = further
    return first
