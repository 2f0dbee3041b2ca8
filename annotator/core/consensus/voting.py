"""Which candidates are fish, and of what species."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import distinct_pairs, sums
from annotator.core.consensus.marks import Marks


@dataclass(frozen=True, eq=False)
class Tally:
    """One row for each candidate."""

    support: Ints
    looked: Ints
    confidence: Floats

    def accepted(self, doubtful: Bools) -> Bools:
        """A tie keeps the fish, since people miss fish far more often than they invent them."""
        return np.where(np.isclose(self.confidence, 0.5), ~doubtful, self.confidence > 0.5)

    def agreement(self) -> float | None:
        """How often a fish that one person marked was marked by another who looked: a pooled F1."""
        chances = (self.support * (self.looked - 1)).sum()
        return float((self.support * (self.support - 1)).sum() / chances) if chances else None


def tally(marks: Marks, candidate: Ints, frame: Ints, fish: Ints, taxa: Sequence[str | None]) -> Tally:
    """Count each person once on each candidate. `frame` and `fish` are by candidate, `taxa` by fish."""
    size = len(frame)
    support, looked = np.zeros(size, np.int64), np.zeros(size, np.int64)
    weight_for, weight_cast = np.zeros((2, size)), np.zeros((2, size))  # the crowd's, then gold's
    rows = np.searchsorted(marks.opinion, np.arange(len(marks.opinions) + 1))
    for _, opinions in groupby(enumerate(marks.opinions), key=lambda pair: pair[1].person):
        voted, voted_for = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
        own = [(opinion, candidate[rows[number] : rows[number + 1]]) for number, opinion in opinions]
        for _, marked in own:
            voted_for[marked] = True
        for opinion, marked in own:
            in_scope = np.array([opinion.looked_for(taxon) for taxon in taxa])[fish]
            speaks = opinion.annotation.coverage.contains(frame) & in_scope
            if not opinion.gold:
                speaks &= ~voted_for  # a mark that stands is not cancelled by its own author's silence
            speaks[marked] = True
            speaks &= ~voted
            weight_cast[int(opinion.gold), speaks] += opinion.weight
            weight_for[int(opinion.gold), marked] += opinion.weight * speaks[marked]
            voted |= speaks
        support += voted_for
        looked += voted
    deciding = (weight_cast[1] > 0).astype(np.int64), np.arange(size)
    return Tally(support, looked, weight_for[deciding] / weight_cast[deciding])


def name(marks: Marks, fish_of_mark: Ints, counted: Bools) -> list[dict[str, float]]:
    """For each fish, the share of the vote for each taxon, the winner first. No name is no vote.

    A person's vote is split between their tracks on the fish, and a track that spends most of its
    time on another fish counts for little here.
    """
    fish, track, which = distinct_pairs(fish_of_mark[counted], marks.track[counted])
    rows, first = np.bincount(which), marks.starts[track]
    named = np.array([each.taxon is not None for each in marks.tracks])[track]
    gold = marks.gold[first] & named
    voting = named & (gold | (sums(fish, gold)[fish] == 0))
    voter = distinct_pairs(fish, marks.person[first])[2]
    share = rows / np.maximum(sums(voter, rows * voting)[voter], 1)
    votes = marks.weight[first] * share * rows / np.diff(marks.starts)[track]

    ballots: list[dict[str, Floats]] = [{} for _ in range(fish_of_mark.max() + 1)]
    for i in np.flatnonzero(voting).tolist():
        ballot, taxon = ballots[fish[i]], marks.tracks[track[i]].taxon or ""
        ballot[taxon] = ballot.get(taxon, np.zeros(2)) + np.array([votes[i], rows[i]])
    return [_ranked(ballot) for ballot in ballots]


def _ranked(ballot: dict[str, Floats]) -> dict[str, float]:
    """By votes; then by frames, since whoever followed the fish longer saw more of it; then by name."""
    total = sum(votes for votes, _ in ballot.values())
    order = sorted(ballot, key=lambda taxon: (-round(ballot[taxon][0], 9), -ballot[taxon][1], taxon))
    return {taxon: float(ballot[taxon][0] / total) for taxon in order}
