"""What species each fish is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, first_in_group, sums
from annotator.core.consensus.marks import Marks

CLEAR = (
    0.58  # of the vote for and against a name. Three people to two is clear; a slightly better record is not.
)


class Name(NamedTuple):
    taxon: str | None
    shares: dict[str, float]


def votes(marks: Marks, family: Ints, fish_of_mark: Ints, counted: Bools) -> list[dict[str, float]]:
    """For each fish, the share of the vote for each taxon, the largest first. No name is no vote.

    A person's vote is split between their tracks on the fish, and a track that spends most of its
    time on another fish counts for little here. Copies that kept a name give it one vote between them.
    """
    fish, track, which = distinct_pairs(fish_of_mark[counted], marks.track[counted])
    rows, first = np.bincount(which), marks.starts[track]
    named = np.array([each.taxon is not None for each in marks.tracks])[track]
    gold = marks.gold[first] & named
    voting = named & (gold | (sums(fish, gold)[fish] == 0))
    voter = distinct_pairs(fish, marks.person[first])[2]
    share = rows / np.maximum(sums(voter, rows * voting)[voter], 1)
    weight = marks.weight[first] * share * rows / np.diff(marks.starts)[track] * voting
    taxa = np.unique([each.taxon or "" for each in marks.tracks], return_inverse=True)[1]
    voice = distinct_pairs(distinct_pairs(fish, family[track])[2], taxa[track])[2]

    ballots: list[dict[str, Floats]] = [{} for _ in range(fish_of_mark.max() + 1)]
    speakers = first_in_group(voice, -weight)
    for i in speakers[voting[speakers]].tolist():
        ballot, taxon = ballots[fish[i]], marks.tracks[track[i]].taxon or ""
        ballot[taxon] = ballot.get(taxon, np.zeros(2)) + np.array([weight[i], rows[i]])
    return [_ranked(ballot) for ballot in ballots]


def _ranked(ballot: dict[str, Floats]) -> dict[str, float]:
    """By votes; then by frames, since whoever followed the fish longer saw more of it; then by name."""
    total = sum(votes for votes, _ in ballot.values())
    order = sorted(ballot, key=lambda taxon: (-round(ballot[taxon][0], 9), -ballot[taxon][1], taxon))
    return {taxon: float(ballot[taxon][0] / total) for taxon in order}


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
