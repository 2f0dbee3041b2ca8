"""What species each fish is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, first_in_group, sums
from annotator.core.consensus.linking import Passes
from annotator.core.consensus.marks import Marks

# Of the vote for and against a name. Three people to two is clear; a slightly better record is not.
CLEAR = 0.58


class Name(NamedTuple):
    taxon: str | None
    shares: dict[str, float]


def votes(
    marks: Marks, passes: Passes, family: Ints, fish_of_stretch: Ints, counted: Bools, weight: Floats
) -> list[dict[str, float]]:
    """For each fish, the share of the vote for each taxon, the largest first. No name is no vote.

    A person's vote is split between their tracks on the fish, and a track that spends most of its
    time on another fish counts for little here. Copies that kept a name give it one vote between them.
    `counted` is by mark, and `family` and `weight` by track.
    """
    own = counted[passes.enter]
    fish, track, which = distinct_pairs(fish_of_stretch[passes.stretch[own]], passes.track[own])
    rows, first = sums(which, passes.length[own]), marks.starts[track]
    named = marks.name_numbers[track] > 0
    gold = marks.gold[first] & named
    voting = named & (gold | (sums(fish, gold)[fish] == 0))
    voter = distinct_pairs(fish, marks.person[first])[2]
    share = rows / np.maximum(sums(voter, rows * voting)[voter], 1)
    say = weight[track] * share * rows / np.diff(marks.starts)[track] * voting
    voice = distinct_pairs(distinct_pairs(fish, family[track])[2], marks.name_numbers[track])[2]

    ballots: list[dict[str, tuple[float, float]]] = [{} for _ in range(fish_of_stretch.max() + 1)]
    speakers = first_in_group(voice, -say)
    speakers = speakers[voting[speakers]]
    for number, of, votes, frames in zip(
        *(c[speakers].tolist() for c in (fish, track, say, rows)), strict=True
    ):
        taxon = marks.tracks[of].taxon or ""
        so_far = ballots[number].get(taxon, (0, 0))
        ballots[number][taxon] = so_far[0] + votes, so_far[1] + frames
    return [_ranked(ballot) for ballot in ballots]


def _ranked(ballot: dict[str, tuple[float, float]]) -> dict[str, float]:
    """By votes; then by frames, since whoever followed the fish longer saw more of it; then by name."""
    total = sum(votes for votes, _ in ballot.values())
    order = sorted(ballot, key=lambda taxon: (-round(ballot[taxon][0], 9), -ballot[taxon][1], taxon))
    return {taxon: round(ballot[taxon][0] / total, 9) for taxon in order}


def settle(shares: dict[str, float], ancestry: Mapping[str, Sequence[str]]) -> Name:
    """The narrowest name that clearly wins, or else the one with most votes.

    A vote for a species is also one for its genus and family. A vote for a genus is not against its species.
    """
    if len(shares) < 2:
        return Name(next(iter(shares), None), shares)
    above: dict[str, Sequence[str]] = {}
    for taxon in shares:
        line = [taxon, *ancestry.get(taxon, ())]
        for rank, name in enumerate(line):
            above[name] = max(above.get(name, ()), line[rank + 1 :], key=len)

    def wins(name: str) -> bool:
        backing = sum(share for taxon, share in shares.items() if name == taxon or name in above[taxon])
        return backing >= CLEAR * sum(share for taxon, share in shares.items() if taxon not in above[name])

    winner = max(filter(wins, above), key=lambda name: len(above[name]), default=next(iter(shares)))
    merged: dict[str, float] = {}
    for taxon, share in shares.items():
        name = winner if taxon in above[winner] else taxon
        merged[name] = merged.get(name, 0) + share
    return Name(winner, dict(sorted(merged.items(), key=lambda pair: -round(pair[1], 9))))
