"""The one door to every method: numbering, repeated votes, and experts' labels."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import run_starts, sums
from annotator.core.labels.dawid_skene import dawid_skene
from annotator.core.labels.glad import glad, seeded_glad
from annotator.core.labels.poll import UNKNOWN, Poll
from annotator.core.labels.pooled import pooled

NO_LABEL = -1
SEEDED = "glad-seeded"


class Labelling(NamedTuple):
    """Arrays indexed by the item and worker numbers that were given."""

    label: Ints  # NO_LABEL for an item that has neither a vote nor an expert's label
    confidence: Floats  # 0 to 1
    ability: Floats  # 0 to 1: how often a worker agrees with the result; NaN with no votes


def _majority(poll: Poll) -> tuple[Ints, Floats]:
    return poll.tally.winners(poll.tally.shares())


METHODS: dict[str, Callable[[Poll], tuple[Ints, Floats]]] = {
    "default": pooled,
    "majority": _majority,
    "glad": glad,
    SEEDED: seeded_glad,
    "dawid-skene": dawid_skene,
}


def aggregate_labels(
    item: Ints,
    worker: Ints,
    label: Ints,
    *,
    weight: Floats | None = None,
    known: Mapping[int, int] | None = None,
    method: str = "default",
) -> Labelling:
    """Chooses each item's label. The arrays have one row for each vote, in any order.

    Items, workers and labels are numbers from 0, and may have gaps. `weight`, from 0 to 1, discounts votes
    that are not independent. `known` maps items to experts' labels, which always win. The default and seeded
    GLAD also learn from them whom to trust.
    """
    gold_item, gold_label = np.array(list((known or {}).items()), dtype=np.int64).reshape(-1, 2).T
    size = max(item.max(initial=-1), gold_item.max(initial=-1)) + 1
    found = Labelling(np.full(size, NO_LABEL), np.zeros(size), np.full(worker.max(initial=-1) + 1, np.nan))
    found.label[gold_item], found.confidence[gold_item] = gold_label, 1
    weight = np.ones(len(item)) if weight is None else weight
    if not (counted := weight > 0).any():
        return found

    items, item = _numbered(item[counted])
    workers, worker = _numbered(worker[counted])
    gold = found.label[items]
    undecided = gold == NO_LABEL
    labels, label = _numbered(np.concatenate([label[counted], gold[~undecided]]))
    label, gold[~undecided], gold[undecided] = label[: len(item)], label[len(item) :], UNKNOWN
    poll = _poll(item, worker, label, weight[counted], gold, len(workers), len(labels))

    best, confidence = METHODS[method](poll)
    best, confidence = np.where(undecided, best, gold), np.where(undecided, confidence, 1)
    found.label[items], found.confidence[items] = labels[best], confidence
    found.ability[workers] = _abilities(poll, best, confidence)
    return found


def _numbered(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values, and each row's number among them, as `np.unique` gives but without sorting."""
    present = np.bincount(values) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[values]


def _poll(
    item: Ints, worker: Ints, label: Ints, weight: Floats, known: Ints, workers: int, classes: int
) -> Poll:
    # The votes are sorted, so that not even a rounding error depends on the order in which they were given.
    key = (item * workers + worker) * classes + label
    order = np.argsort(key)
    if not (firsts := run_starts(key[order] // classes)).all():
        order = np.lexsort((weight, key))
        # Someone who answers twice, or says "A or B", still has only one vote.
        ranked, starts = weight[order], np.flatnonzero(firsts)
        scale = np.maximum.reduceat(ranked, starts) / np.add.reduceat(ranked, starts)
        weight = weight.copy()
        weight[order] *= scale[np.cumsum(firsts) - 1]
    return Poll(item[order], worker[order], label[order], weight[order], known, workers, classes)


def _abilities(poll: Poll, best: Ints, confidence: Floats) -> Floats:
    """How often each worker agrees with the result, with each item weighed by its confidence.

    That is one scale, whichever method was used.
    """
    weight = poll.weight * confidence[poll.item]
    agreed = sums(poll.worker, weight * (poll.label == best[poll.item]))
    return (agreed + 1) / (sums(poll.worker, weight) + 2)  # Laplace's rule: one lucky vote proves little
