"""Votes whose items, workers and labels are text, as they come from a file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.labels.aggregation import aggregate_labels
from annotator.core.names import name_key


class Vote(NamedTuple):
    item: str
    worker: str | None  # None for an expert's label
    label: str  # empty for "looked, found nothing", which is a class like any other


class Verdict(NamedTuple):
    item: str
    label: str
    confidence: float


def aggregate_votes(votes: Sequence[Vote], method: str) -> list[Verdict]:
    """Each item's label, sorted by item.

    Labels that differ only in capitals or spaces are one label, which gets its commonest spelling.
    """
    spellings = Counter(vote.label for vote in votes)
    usual = {name_key(label): label for label in sorted(spellings, key=lambda each: (spellings[each], each))}
    classes = _numbers(usual)
    labels = {label: classes[name_key(label)] for label in spellings}
    crowd = [vote for vote in votes if vote.worker is not None]
    items = _numbers(vote.item for vote in votes)
    workers = [vote.worker or "" for vote in crowd]
    found = aggregate_labels(
        _column((vote.item for vote in crowd), items),
        _column(workers, _numbers(workers)),
        _column((vote.label for vote in crowd), labels),
        known={items[vote.item]: labels[vote.label] for vote in votes if vote.worker is None},
        method=method,
    )
    names = [usual[key] for key in classes]
    return list(map(Verdict, items, (names[at] for at in found.label), found.confidence.tolist()))


def _numbers(names: Iterable[str]) -> dict[str, int]:
    """Numbers the names alphabetically and not by first appearance, which could give the truth away."""
    return {name: number for number, name in enumerate(sorted(set(names)))}


def _column(names: Iterable[str], numbers: dict[str, int]) -> Ints:
    return np.fromiter(map(numbers.__getitem__, names), dtype=np.int64)
