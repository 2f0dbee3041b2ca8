"""What species each fish is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, first_in_group, sums
from annotator.core.consensus.linking import Passes
from annotator.core.consensus.marks import Marks

# The share of the votes for and against a name that it needs to win clearly. Three people against two reach
# it, but one person with a slightly better record than another does not.
CLEAR = 0.58


class Name(NamedTuple):
    taxon: str | None
    shares: dict[str, float]


def votes(
    marks: Marks, passes: Passes, family: Ints, fish_of_stretch: Ints, counted: Bools, weight: Floats
) -> list[dict[str, float]]:
    """For each fish, each taxon's share of the vote, with the largest first.

    A track with no name does not vote. A person's vote is split between their tracks on the fish, and a track
    that spends most of its time on another fish counts for little here. Copies that kept their source's name
    give it one vote between them. `counted` is by mark, and `family` and `weight` are by track.
    """
    counted_passes = counted[passes.enter]
    fish, track, which = distinct_pairs(
        fish_of_stretch[passes.stretch[counted_passes]], passes.track[counted_passes]
    )
    frames_on_fish, first = sums(which, passes.length[counted_passes]), marks.track_starts[track]
    named = marks.taxon_of_track[track] > 0
    gold = marks.gold[first] & named
    voting = named & (gold | (sums(fish, gold)[fish] == 0))
    voter = distinct_pairs(fish, marks.person[first])[2]
    share = frames_on_fish / np.maximum(sums(voter, frames_on_fish * voting)[voter], 1)
    strength = weight[track] * share * frames_on_fish / np.diff(marks.track_starts)[track] * voting
    voice = distinct_pairs(distinct_pairs(fish, family[track])[2], marks.taxon_of_track[track])[2]

    ballots: list[dict[str, tuple[float, float]]] = [{} for _ in range(fish_of_stretch.max() + 1)]
    speakers = first_in_group(voice, -strength)
    speakers = speakers[voting[speakers]]
    for number, track_number, votes, frames in zip(
        *(c[speakers].tolist() for c in (fish, track, strength, frames_on_fish)), strict=True
    ):
        taxon = marks.tracks[track_number].taxon or ""
        so_far = ballots[number].get(taxon, (0, 0))
        ballots[number][taxon] = so_far[0] + votes, so_far[1] + frames
    return [_ranked(ballot) for ballot in ballots]


def _ranked(ballot: dict[str, tuple[float, float]]) -> dict[str, float]:
    """Turns each taxon's votes and frames into its share, with the winner first.

    Taxa are ranked by votes, then by frames, since whoever followed the fish longer saw more of it, and then
    by name.
    """
    total = sum(votes for votes, _ in ballot.values())
    order = sorted(ballot, key=lambda taxon: (-round(ballot[taxon][0], 9), -ballot[taxon][1], taxon))
    return {taxon: round(ballot[taxon][0] / total, 9) for taxon in order}


def settle(shares: dict[str, float], ancestry: Mapping[str, Sequence[str]]) -> Name:
    """Chooses the narrowest name that clearly wins, or else the one with the most votes.

    A vote for a species is also one for its genus and family. A vote for a genus is not against its species.
    """
    if len(shares) < 2:
        return Name(next(iter(shares), None), shares)
    higher_taxa: dict[str, Sequence[str]] = {}
    for taxon in shares:
        lineage = [taxon, *ancestry.get(taxon, ())]
        for rank, name in enumerate(lineage):
            higher_taxa[name] = max(higher_taxa.get(name, ()), lineage[rank + 1 :], key=len)

    def wins(name: str) -> bool:
        backing = sum(share for taxon, share in shares.items() if name == taxon or name in higher_taxa[taxon])
        return backing >= CLEAR * sum(
            share for taxon, share in shares.items() if taxon not in higher_taxa[name]
        )

    winner = max(
        filter(wins, higher_taxa), key=lambda name: len(higher_taxa[name]), default=next(iter(shares))
    )
    merged: dict[str, float] = {}
    for taxon, share in shares.items():
        name = winner if taxon in higher_taxa[winner] else taxon
        merged[name] = merged.get(name, 0) + share
    return Name(winner, dict(sorted(merged.items(), key=lambda pair: -round(pair[1], 9))))
