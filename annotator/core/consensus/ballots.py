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
    """One row for each person on each segment."""

    segment: Ints
    opinion: Ints
    person: Ints
    marked: Bools
    gold: Bools
    share: Floats  # how far it is the person's own judgement
    attention: Floats  # the chance that they would have marked a fish there
    weight: Floats  # the opinion's
    followed: Bools  # whether the person marked this fish on any frame
    fish: Ints  # by segment

    def total(self, values: Floats | Bools) -> Floats:
        """By segment, with each ballot at its share."""
        return sums(self.segment, self.share * values)

    def verdicts(self) -> Floats:
        """By segment: the part of gold that marked it, or NaN where gold is silent."""
        cast = self.total(self.gold * self.weight)
        return self.total(self.gold * self.weight * self.marked) / np.where(cast > 0, cast, np.nan)

    def counts(self) -> tuple[Ints, Ints]:
        """By segment: the independent voices that marked it, and those that voted."""
        support = np.rint(self.total(self.marked)).astype(np.int64)
        silent = self.total(~self.marked)
        return support, support + np.maximum(np.rint(silent), silent > 0).astype(np.int64)

    def on(self, fish: Ints) -> Self:
        """The same ballots, with the segments linked into these fish."""
        couple = fish[self.segment] * (self.person.max() + 1) + self.person
        return replace(self, fish=fish, followed=np.isin(couple, couple[self.marked]))


def collect(
    marks: Marks, voices: Voices, segments: Segments, silences: Sequence[Silence], fish: Ints
) -> Ballots:
    """`silences` is by opinion, and `fish` by segment."""
    rows = segments.rows
    shares = [
        np.ones(len(silent)) if opinion.gold else _independence(marks, voices, segments, number, silent)
        for number, (opinion, (silent, _)) in enumerate(zip(marks.opinions, silences, strict=True))
    ]
    silent_authors = np.repeat(np.arange(len(silences)), [len(each.segments) for each in silences])
    author = np.concatenate([marks.opinion[rows], silent_authors])
    on = np.concatenate([segments.of_row, *(each.segments for each in silences)])
    share = np.concatenate([voices.share[rows], *shares])
    attention = np.concatenate([np.ones(len(rows)), *(each.attention for each in silences)])
    marked, person = np.arange(len(on)) < len(rows), marks.person_of[author]
    gold = np.array([opinion.gold for opinion in marks.opinions])[author] & (attention > OBJECTION)
    kept = first_in_group(on * len(marks.people) + person, ~gold, ~marked, -attention, author)
    weight = np.array([opinion.weight for opinion in marks.opinions])[author]
    return Ballots(
        segment=on[kept],
        opinion=author[kept],
        person=person[kept],
        marked=marked[kept],
        gold=gold[kept],
        share=share[kept],
        attention=attention[kept],
        weight=weight[kept],
        followed=marked[kept],
        fish=fish,
    ).on(fish)


def _independence(marks: Marks, voices: Voices, segments: Segments, opinion: int, silent: Ints) -> Floats:
    """Whoever copies a source copies its omissions too. Deleting one of its tracks is their own judgement."""
    sources = np.unique(voices.source[(marks.authors == opinion) & voices.inherited])
    if not len(sources):
        return np.ones(len(silent))
    offered = segments.of_row[np.isin(voices.source, sources)[marks.track[segments.rows]]]
    return np.where(np.isin(silent, offered), 1, voices.share[marks.opinion == opinion].mean())
