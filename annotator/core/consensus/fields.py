"""The vote on what people say of a fish besides its shape and name: its count, occlusion and attributes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints, Origin
from annotator.core.consensus.arrays import largest, sums, weighted_quantiles
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.naming import CLEAR
from annotator.core.linking import groups

Attributes = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Fields:
    """One row for each candidate."""

    origins: NDArray[np.uint8]
    counts: Ints
    fewest: Ints
    most: Ints
    count_agreement: Floats  # the mean ratio of the smaller to the larger of each count and the winner
    occluded: Bools
    occlusion_differs: Bools
    attributes: NDArray[np.object_]
    attributes_differ: Bools


def vote_on_fields(marks: Marks, rows: Ints, candidate: Ints, weight: Floats) -> Fields:
    """`candidate` and `weight` are for each of `rows`, the marks that have a say."""
    size = np.bincount(candidate)
    origins = np.full(len(size), max(Origin), np.uint8)
    np.minimum.at(origins, candidate, marks.column("origins")[rows])  # drawn, if anybody drew it

    given = marks.column("counts")[rows]
    most = largest(candidate, given, len(size)).astype(np.int64)
    fewest = most - largest(candidate, most[candidate] - given, len(size)).astype(np.int64)
    counts, agreement = most.copy(), np.ones(len(size))
    if (split := (fewest < most)[candidate]).any():
        which, group = np.unique(candidate[split], return_inverse=True)
        # The highest count that a clear majority reaches. Of two people's, that is the lower.
        (counts[which],) = weighted_quantiles(group, given[split], weight[split], 1 - CLEAR)
        both = np.sort([given[split], counts[which][group]], axis=0)
        agreement[which] = sums(group, both[0] / np.maximum(both[1], 1)) / size[which]

    hidden = marks.column("occluded")[rows]
    occluded = sums(candidate, weight * hidden) > (1 - CLEAR) * sums(candidate, weight)
    attributes, differ = np.full(len(size), None), np.zeros(len(size), np.bool_)
    if any(any(track.object_attributes) for track in marks.tracks):
        every = list(chain.from_iterable(track.object_attributes for track in marks.tracks))
        said = [(every[row] or {}, say) for row, say in zip(rows.tolist(), weight.tolist(), strict=True)]
        for number, members in enumerate(groups(candidate)):
            winners, differ[number] = vote_on_attributes([said[i] for i in members.tolist()])
            attributes[number] = winners or None
    partly = sums(candidate, hidden) % size > 0
    return Fields(origins, counts, fewest, most, agreement, occluded, partly, attributes, differ)


def vote_on_attributes(said: Sequence[tuple[Attributes, float]]) -> tuple[Attributes, bool]:
    """Each attribute's winning value, and whether any was contested. Leaving one blank is no vote.

    Numbers take their median. Anything else needs a clear lead, and stays blank without one.
    """
    if all(attributes == said[0][0] for attributes, _ in said):
        return said[0][0], False
    winners, contested = {}, False
    for name in sorted({name for attributes, _ in said for name in attributes}):
        ranked = _ranked((attributes[name], say) for attributes, say in said if name in attributes)
        contested |= len(ranked) > 1
        if len(ranked) > 1 and all(type(value) in (int, float) for value, _ in ranked):
            ranked.sort()
            below = np.cumsum([say for _, say in ranked])
            winners[name] = ranked[np.searchsorted(below, (1 - CLEAR) * below[-1])][0]
        elif len(ranked) == 1 or (ranked and ranked[0][1] >= CLEAR * (ranked[0][1] + ranked[1][1])):
            winners[name] = ranked[0][0]
    return winners, contested


def _ranked(votes: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
    """Each answer with its votes, the most first. "Adult" and "adult " are one, in its commonest spelling."""
    spellings: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for value, say in votes:
        if value not in (None, ""):
            written = json.dumps(value, sort_keys=True)
            spellings[value.strip().casefold() if isinstance(value, str) else written][written] += say
    answers = [
        (json.loads(max(sorted(own), key=lambda written: round(own[written], 6))), sum(own.values()))
        for _, own in sorted(spellings.items())
    ]
    return sorted(answers, key=lambda answer: -answer[1])
