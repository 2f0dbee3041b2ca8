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
    """The result of the vote on the fields, with one row for each candidate."""

    origins: NDArray[np.uint8]
    counts: Ints
    fewest: Ints
    most: Ints
    # Each count is compared with the winner, as the smaller over the larger. This is the mean of those
    # ratios.
    count_agreement: Floats
    occluded: Bools
    occlusion_differs: Bools
    attributes: NDArray[np.object_]
    attributes_differ: Bools


def vote_on_fields(marks: Marks, rows: Ints, candidate: Ints, weight: Floats) -> Fields:
    """Votes on each candidate's fields.

    `rows` are the marks that take part. `candidate` and `weight` have one value for each of them.
    """
    size = np.bincount(candidate)
    origins = np.full(len(size), max(Origin), np.uint8)
    np.minimum.at(origins, candidate, marks.column("origins")[rows])  # drawn, if anybody drew it

    given = marks.column("counts")[rows]
    most = largest(candidate, given, len(size)).astype(np.int64)
    fewest = most - largest(candidate, most[candidate] - given, len(size)).astype(np.int64)
    counts, agreement = most.copy(), np.ones(len(size))
    if (disputed := (fewest < most)[candidate]).any():
        which, group = np.unique(candidate[disputed], return_inverse=True)
        # The winner is the highest count that a clear majority reaches. Of two people's, that is the lower.
        (counts[which],) = weighted_quantiles(group, given[disputed], weight[disputed], 1 - CLEAR)
        both = np.sort([given[disputed], counts[which][group]], axis=0)
        agreement[which] = sums(group, both[0] / np.maximum(both[1], 1)) / size[which]

    marked_occluded = marks.column("occluded")[rows]
    occluded = sums(candidate, weight * marked_occluded) > (1 - CLEAR) * sums(candidate, weight)
    attributes, differ = np.full(len(size), None), np.zeros(len(size), np.bool_)
    if any(any(track.object_attributes) for track in marks.tracks):
        every = list(chain.from_iterable(track.object_attributes for track in marks.tracks))
        said = [
            (every[row] or {}, row_weight)
            for row, row_weight in zip(rows.tolist(), weight.tolist(), strict=True)
        ]
        for number, members in enumerate(groups(candidate)):
            winners, differ[number] = vote_on_attributes([said[i] for i in members.tolist()])
            attributes[number] = winners or None
    partly = sums(candidate, marked_occluded) % size > 0
    return Fields(origins, counts, fewest, most, agreement, occluded, partly, attributes, differ)


def vote_on_attributes(votes: Sequence[tuple[Attributes, float]]) -> tuple[Attributes, bool]:
    """Each attribute's winning value, and whether any was contested.

    Leaving an attribute blank is not a vote. Numbers take their median. Anything else needs a clear lead, and
    stays blank without one.
    """
    if all(attributes == votes[0][0] for attributes, _ in votes):
        return votes[0][0], False
    winners, contested = {}, False
    for name in sorted({name for attributes, _ in votes for name in attributes}):
        ranked = _ranked((attributes[name], weight) for attributes, weight in votes if name in attributes)
        contested |= len(ranked) > 1
        if len(ranked) > 1 and all(type(value) in (int, float) for value, _ in ranked):
            ranked.sort()
            below = np.cumsum([weight for _, weight in ranked])
            winners[name] = ranked[np.searchsorted(below, (1 - CLEAR) * below[-1])][0]
        elif len(ranked) == 1 or (ranked and ranked[0][1] >= CLEAR * (ranked[0][1] + ranked[1][1])):
            winners[name] = ranked[0][0]
    return winners, contested


def _ranked(votes: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
    """Each answer with its total weight, the heaviest first.

    "Adult" and "adult " are one answer, which is given in its commonest spelling.
    """
    spellings: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for value, weight in votes:
        if value not in (None, ""):
            written = json.dumps(value, sort_keys=True)
            spellings[value.strip().casefold() if isinstance(value, str) else written][written] += weight
    answers = [
        (
            json.loads(max(sorted(weights), key=lambda written: round(weights[written], 6))),
            sum(weights.values()),
        )
        for _, weights in sorted(spellings.items())
    ]
    return sorted(answers, key=lambda answer: -answer[1])
