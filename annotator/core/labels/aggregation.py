"""The entry point to every method. It handles numbering, repeated votes and experts' labels, and also takes
votes whose items, workers and labels are text, as they come from a file.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.consensus.arrays import group_sums, run_starts
from annotator.core.labels.methods import dawid_skene, glad, pooled_dawid_skene, seeded_glad
from annotator.core.labels.poll import UNKNOWN, LabelPoll
from annotator.core.species_names import name_key

NO_LABEL = -1
SEEDED_GLAD = "glad-seeded"


class AggregatedLabels(NamedTuple):
    """Arrays indexed by the item and worker numbers that were given."""

    label: Ints  # NO_LABEL for an item that has neither a vote nor an expert's label
    confidence: Floats  # 0 to 1
    ability: Floats  # 0 to 1: how often a worker agrees with the result; NaN with no votes


def _majority_vote(poll: LabelPoll) -> tuple[Ints, Floats]:
    return poll.tally.winners(poll.tally.shares())


METHODS: dict[str, Callable[[LabelPoll], tuple[Ints, Floats]]] = {
    "default": pooled_dawid_skene,
    "majority": _majority_vote,
    "glad": glad,
    SEEDED_GLAD: seeded_glad,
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
) -> AggregatedLabels:
    """Chooses each item's label. The arrays have one row for each vote, in any order.

    Items, workers and labels are numbers from 0, and may have gaps. `weight`, from 0 to 1, discounts votes
    that are not independent. `known` maps items to experts' labels, which always win. The default and seeded
    GLAD also learn from them whom to trust.
    """
    gold_item, gold_label = np.array(list((known or {}).items()), dtype=np.int64).reshape(-1, 2).T
    size = max(item.max(initial=-1), gold_item.max(initial=-1)) + 1
    found = AggregatedLabels(
        np.full(size, NO_LABEL), np.zeros(size), np.full(worker.max(initial=-1) + 1, np.nan)
    )
    found.label[gold_item], found.confidence[gold_item] = gold_label, 1
    weight = np.ones(len(item)) if weight is None else weight
    if not (counted := weight > 0).any():
        return found

    items, item = _renumber(item[counted])
    workers, worker = _renumber(worker[counted])
    gold = found.label[items]
    undecided = gold == NO_LABEL
    labels, label = _renumber(np.concatenate([label[counted], gold[~undecided]]))
    label, gold[~undecided], gold[undecided] = label[: len(item)], label[len(item) :], UNKNOWN
    poll = _build_poll(item, worker, label, weight[counted], gold, len(workers), len(labels))

    best, confidence = METHODS[method](poll)
    best, confidence = np.where(undecided, best, gold), np.where(undecided, confidence, 1)
    found.label[items], found.confidence[items] = labels[best], confidence
    found.ability[workers] = _abilities(poll, best, confidence)
    return found


def _renumber(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values, and each row's number among them, as `np.unique` gives but without sorting."""
    present = np.bincount(values) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[values]


def _build_poll(
    item: Ints, worker: Ints, label: Ints, weight: Floats, known: Ints, workers: int, classes: int
) -> LabelPoll:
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
    return LabelPoll(item[order], worker[order], label[order], weight[order], known, workers, classes)


def _abilities(poll: LabelPoll, best: Ints, confidence: Floats) -> Floats:
    """How often each worker agrees with the result, with each item weighed by its confidence.

    That is one scale, whichever method was used.
    """
    weight = poll.weight * confidence[poll.item]
    agreed = group_sums(poll.worker, weight * (poll.label == best[poll.item]))
    return (agreed + 1) / (
        group_sums(poll.worker, weight) + 2
    )  # Laplace's rule: one lucky vote proves little


class NamedVote(NamedTuple):
    item: str
    worker: str | None  # None for an expert's label
    label: str  # empty for "looked, found nothing", which is a class like any other


class NamedVerdict(NamedTuple):
    item: str
    label: str
    confidence: float


def aggregate_votes(votes: Sequence[NamedVote], method: str) -> list[NamedVerdict]:
    """Each item's label, sorted by item.

    Labels that differ only in capitals or spaces are one label, which gets its commonest spelling.
    """
    spellings = Counter(vote.label for vote in votes)
    usual = {name_key(label): label for label in sorted(spellings, key=lambda each: (spellings[each], each))}
    classes = _number_names(usual)
    labels = {label: classes[name_key(label)] for label in spellings}
    crowd = [vote for vote in votes if vote.worker is not None]
    items = _number_names(vote.item for vote in votes)
    workers = [vote.worker or "" for vote in crowd]
    found = aggregate_labels(
        _number_column((vote.item for vote in crowd), items),
        _number_column(workers, _number_names(workers)),
        _number_column((vote.label for vote in crowd), labels),
        known={items[vote.item]: labels[vote.label] for vote in votes if vote.worker is None},
        method=method,
    )
    names = [usual[key] for key in classes]
    return list(map(NamedVerdict, items, (names[at] for at in found.label), found.confidence.tolist()))


def _number_names(names: Iterable[str]) -> dict[str, int]:
    """Numbers the names alphabetically and not by first appearance, which could give the truth away."""
    return {name: number for number, name in enumerate(sorted(set(names)))}


def _number_column(names: Iterable[str], numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, names), dtype=np.int64)
