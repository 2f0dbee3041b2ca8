"""Who votes on each segment: those who marked it, and those whose silence is a vote against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus.arrays import first_in_group, sums
from annotator.core.consensus.copies import Voices
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.segments import Segments
from annotator.core.consensus.silence import OBJECTION, Silence


@dataclass(frozen=True, eq=False)
class Ballots:
    """One row for each person who votes on each segment."""

    segment: Ints
    opinion: Ints
    person: Ints
    marked: Bools
    gold: Bools
    share: Floats  # how far the ballot is the person's own judgement, and not a copy
    attention: Floats  # the chance that they would have marked a fish there
    weight: Floats  # the weight of the opinion
    followed: Bools  # whether the person marked this fish on any frame
    fish: Ints  # unlike the others, this has one row for each segment: its fish

    def sum_by_segment(self, values: Floats | Bools) -> Floats:
        """For each segment, the sum of its ballots' values, each multiplied by the ballot's share."""
        return sums(self.segment, self.share * values)

    def gold_verdicts(self) -> Floats:
        """For each segment, the share of the gold vote that marked it, or NaN where gold has no ballot."""
        gold_weight = self.sum_by_segment(self.gold * self.weight)
        return self.sum_by_segment(self.gold * self.weight * self.marked) / np.where(
            gold_weight > 0, gold_weight, np.nan
        )

    def count_voters(self) -> tuple[Ints, Ints]:
        """For each segment, how many independent people marked it, and how many voted on it."""
        support = np.rint(self.sum_by_segment(self.marked)).astype(np.int64)
        silent = self.sum_by_segment(~self.marked)
        return support, support + np.maximum(np.rint(silent), silent > 0).astype(np.int64)

    def with_fish(self, fish: Ints) -> Self:
        """The same ballots, with the segments linked into these fish."""
        fish_and_person = fish[self.segment] * (self.person.max() + 1) + self.person
        return replace(self, fish=fish, followed=np.isin(fish_and_person, fish_and_person[self.marked]))


def collect(
    marks: Marks, voices: Voices, segments: Segments, silences: Sequence[Silence], fish: Ints
) -> Ballots:
    """Makes one ballot for each person on each segment, from their marks and their silences.

    `silences` is by opinion, and `fish` is by segment.
    """
    rows = segments.rows
    shares = [
        np.ones(len(silent)) if opinion.gold else _independence(marks, voices, segments, number, silent)
        for number, (opinion, (silent, _)) in enumerate(zip(marks.opinions, silences, strict=True))
    ]
    silent_authors = np.repeat(np.arange(len(silences)), [len(each.segments) for each in silences])
    author = np.concatenate([marks.opinion[rows], silent_authors])
    segment = np.concatenate([segments.of_row, *(each.segments for each in silences)])
    share = np.concatenate([voices.share[rows], *shares])
    attention = np.concatenate([np.ones(len(rows)), *(each.attention for each in silences)])
    marked, person = np.arange(len(segment)) < len(rows), marks.person_of_opinion[author]
    gold = np.array([opinion.gold for opinion in marks.opinions])[author] & (attention > OBJECTION)
    kept = first_in_group(segment * len(marks.people) + person, ~gold, ~marked, -attention, author)
    weight = np.array([opinion.weight for opinion in marks.opinions])[author]
    return Ballots(
        segment=segment[kept],
        opinion=author[kept],
        person=person[kept],
        marked=marked[kept],
        gold=gold[kept],
        share=share[kept],
        attention=attention[kept],
        weight=weight[kept],
        followed=marked[kept],
        fish=fish,
    ).with_fish(fish)


def _independence(marks: Marks, voices: Voices, segments: Segments, opinion: int, silent: Ints) -> Floats:
    """For each segment that an opinion left unmarked, how far that is its author's own judgement.

    Whoever copies a source also copies what the source left out. If they deleted one of its tracks, though,
    that is their own judgement.
    """
    sources = np.unique(voices.source[(marks.opinion_of_track == opinion) & voices.inherited])
    if not len(sources):
        return np.ones(len(silent))
    offered = segments.of_row[np.isin(voices.source, sources)[marks.track[segments.rows]]]
    return np.where(np.isin(silent, offered), 1, voices.share[marks.opinion == opinion].mean())
