"""The votes on what people say of a fish besides its shape: its taxon, count, occlusion and attributes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints, Origin
from annotator.core.consensus.arrays import (
    distinct_pairs,
    first_in_group,
    group_maxima,
    group_sums,
    weighted_quantiles,
)
from annotator.core.consensus.linker import TrackPasses
from annotator.core.consensus.marks import MarkTable
from annotator.core.linker import group_indices

# The share of the votes for and against a name that it needs to win clearly. Three people against two reach
# it, but one person with a slightly better record than another does not.
CLEAR_MAJORITY = 0.58


class VotedTaxon(NamedTuple):
    taxon: str | None
    shares: dict[str, float]


def tally_taxon_votes(
    marks: MarkTable, passes: TrackPasses, namer: Ints, fish_of_stretch: Ints, counted: Bools, weight: Floats
) -> list[dict[str, float]]:
    """For each fish, each taxon's share of the vote, with the largest first.

    A track with no name does not vote. A person's vote is split between their tracks on the fish, and a track
    that spends most of its time on another fish counts for little here. Copies that kept their source's name
    give it one vote between them. `counted` is by mark, and `namer` and `weight` are by track.
    """
    counted_passes = counted[passes.enter]
    fish, track, which = distinct_pairs(
        fish_of_stretch[passes.stretch[counted_passes]], passes.track[counted_passes]
    )
    frames_on_fish, first = group_sums(which, passes.length[counted_passes]), marks.track_starts[track]
    named = marks.taxon_of_track[track] > 0
    gold = marks.gold[first] & named
    voting = named & (gold | (group_sums(fish, gold)[fish] == 0))
    voter = distinct_pairs(fish, marks.person[first])[2]
    share = frames_on_fish / np.maximum(group_sums(voter, frames_on_fish * voting)[voter], 1)
    strength = weight[track] * share * frames_on_fish / np.diff(marks.track_starts)[track] * voting
    voice = distinct_pairs(distinct_pairs(fish, namer[track])[2], marks.taxon_of_track[track])[2]

    ballots: list[dict[str, tuple[float, float]]] = [{} for _ in range(fish_of_stretch.max() + 1)]
    speakers = first_in_group(voice, -strength)
    speakers = speakers[voting[speakers]]
    for number, track_number, votes, frames in zip(
        *(c[speakers].tolist() for c in (fish, track, strength, frames_on_fish)), strict=True
    ):
        taxon = marks.tracks[track_number].taxon or ""
        so_far = ballots[number].get(taxon, (0, 0))
        ballots[number][taxon] = so_far[0] + votes, so_far[1] + frames
    return [_ranked_taxon_shares(ballot) for ballot in ballots]


def _ranked_taxon_shares(ballot: dict[str, tuple[float, float]]) -> dict[str, float]:
    """Turns each taxon's votes and frames into its share, with the winner first.

    Taxa are ranked by votes, then by frames, since whoever followed the fish longer saw more of it, and then
    by name.
    """
    total = sum(votes for votes, _ in ballot.values())
    order = sorted(ballot, key=lambda taxon: (-round(ballot[taxon][0], 9), -ballot[taxon][1], taxon))
    return {taxon: round(ballot[taxon][0] / total, 9) for taxon in order}


def choose_taxon(shares: dict[str, float], ancestry: Mapping[str, Sequence[str]]) -> VotedTaxon:
    """Chooses the narrowest name that clearly wins, or else the one with the most votes.

    A vote for a species is also one for its genus and family. A vote for a genus is not against its species.
    """
    if len(shares) < 2:
        return VotedTaxon(next(iter(shares), None), shares)
    higher_taxa: dict[str, Sequence[str]] = {}
    for taxon in shares:
        lineage = [taxon, *ancestry.get(taxon, ())]
        for rank, name in enumerate(lineage):
            higher_taxa[name] = max(higher_taxa.get(name, ()), lineage[rank + 1 :], key=len)

    def wins(name: str) -> bool:
        backing = sum(share for taxon, share in shares.items() if name == taxon or name in higher_taxa[taxon])
        return backing >= CLEAR_MAJORITY * sum(
            share for taxon, share in shares.items() if taxon not in higher_taxa[name]
        )

    winner = max(
        filter(wins, higher_taxa), key=lambda name: len(higher_taxa[name]), default=next(iter(shares))
    )
    merged: dict[str, float] = {}
    for taxon, share in shares.items():
        name = winner if taxon in higher_taxa[winner] else taxon
        merged[name] = merged.get(name, 0) + share
    return VotedTaxon(winner, dict(sorted(merged.items(), key=lambda pair: -round(pair[1], 9))))


Attributes = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class VotedFields:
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


def vote_on_fields(marks: MarkTable, rows: Ints, candidate: Ints, weight: Floats) -> VotedFields:
    """Votes on each candidate's fields.

    `rows` are the marks that take part. `candidate` and `weight` have one value for each of them.
    """
    size = np.bincount(candidate)
    origins = np.full(len(size), max(Origin), np.uint8)
    np.minimum.at(origins, candidate, marks.column("origins")[rows])  # drawn, if anybody drew it

    given = marks.column("counts")[rows]
    most = group_maxima(candidate, given, len(size)).astype(np.int64)
    fewest = most - group_maxima(candidate, most[candidate] - given, len(size)).astype(np.int64)
    counts, agreement = most.copy(), np.ones(len(size))
    if (disputed := (fewest < most)[candidate]).any():
        which, group = np.unique(candidate[disputed], return_inverse=True)
        # The winner is the highest count that a clear majority reaches. Of two people's, that is the lower.
        (counts[which],) = weighted_quantiles(group, given[disputed], weight[disputed], 1 - CLEAR_MAJORITY)
        both = np.sort([given[disputed], counts[which][group]], axis=0)
        agreement[which] = group_sums(group, both[0] / np.maximum(both[1], 1)) / size[which]

    marked_occluded = marks.column("occluded")[rows]
    occluded = group_sums(candidate, weight * marked_occluded) > (1 - CLEAR_MAJORITY) * group_sums(
        candidate, weight
    )
    attributes, differ = np.full(len(size), None), np.zeros(len(size), np.bool_)
    if any(any(track.object_attributes) for track in marks.tracks):
        every = list(chain.from_iterable(track.object_attributes for track in marks.tracks))
        said = [
            (every[row] or {}, row_weight)
            for row, row_weight in zip(rows.tolist(), weight.tolist(), strict=True)
        ]
        for number, members in enumerate(group_indices(candidate)):
            winners, differ[number] = vote_on_attributes([said[i] for i in members.tolist()])
            attributes[number] = winners or None
    partly = group_sums(candidate, marked_occluded) % size > 0
    return VotedFields(origins, counts, fewest, most, agreement, occluded, partly, attributes, differ)


def vote_on_attributes(votes: Sequence[tuple[Attributes, float]]) -> tuple[Attributes, bool]:
    """Each attribute's winning value, and whether any was contested.

    Leaving an attribute blank is not a vote. Numbers take their median. Anything else needs a clear lead, and
    stays blank without one.
    """
    if all(attributes == votes[0][0] for attributes, _ in votes):
        return votes[0][0], False
    winners, contested = {}, False
    for name in sorted({name for attributes, _ in votes for name in attributes}):
        ranked = _ranked_answers(
            (attributes[name], weight) for attributes, weight in votes if name in attributes
        )
        contested |= len(ranked) > 1
        if len(ranked) > 1 and all(type(value) in (int, float) for value, _ in ranked):
            ranked.sort()
            below = np.cumsum([weight for _, weight in ranked])
            winners[name] = ranked[np.searchsorted(below, (1 - CLEAR_MAJORITY) * below[-1])][0]
        elif len(ranked) == 1 or (ranked and ranked[0][1] >= CLEAR_MAJORITY * (ranked[0][1] + ranked[1][1])):
            winners[name] = ranked[0][0]
    return winners, contested


def _ranked_answers(votes: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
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
