"""Which candidates are one fish, which are real, and how much each person is believed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus import ballots, copies, grouping, linking, naming, precision, presence
from annotator.core.consensus.arrays import first_in_group, sums
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.record import Record

_TRACE = 1e-6  # the weight left to a copy, which must still hold its own track together


@dataclass(frozen=True, eq=False)
class Standing:
    """By person."""

    rates: presence.Rates
    error: Floats  # of shapes
    records: dict[str, Record]


@dataclass(frozen=True, eq=False)
class Tally:
    """One row for each candidate."""

    support: Ints
    looked: Ints
    confidence: Floats
    accepted: Bools

    def agreement(self) -> float | None:
        """How often a fish that one person marked was marked by another who looked: a pooled F1."""
        chances = (self.support * (self.looked - 1)).sum()
        return float((self.support * (self.support - 1)).sum() / chances) if chances else None


@dataclass(frozen=True, eq=False)
class Poll:
    """The candidates, followed through time by the marks' weights."""

    marks: Marks
    candidate: Ints  # by mark
    counted: Bools  # one mark for each person on a candidate
    voices: copies.Voices

    @classmethod
    def of(cls, marks: Marks) -> "Poll":
        candidate = grouping.group(marks)
        counted = np.zeros(len(marks), dtype=np.bool_)
        counted[first_in_group(candidate * len(marks.opinions) + marks.person)] = True
        return cls(marks, candidate, counted, copies.voices(marks, candidate, counted))

    def weighed(self, standing: Standing) -> "Poll":
        trust = np.where(self.marks.gold, 1, standing.rates.trust()[self.marks.person])
        return replace(self, marks=replace(self.marks, weight=self.marks.weight * trust))

    @cached_property
    def weight(self) -> Floats:
        """By mark, with copies sharing theirs."""
        return self.marks.weight * np.maximum(self.voices.share, _TRACE)

    @cached_property
    def frame(self) -> Ints:
        return self.marks.frame[first_in_group(self.candidate)]

    @cached_property
    def fish(self) -> Ints:
        return linking.link(replace(self.marks, weight=self.weight), self.candidate)

    @cached_property
    def names(self) -> list[dict[str, float]]:
        return naming.votes(self.marks, self.voices.family, self.fish[self.candidate], self.counted)

    @cached_property
    def cast(self) -> ballots.Ballots:
        taxa = [next(iter(shares), None) for shares in self.names]
        return ballots.collect(self.marks, self.voices, self.candidate, self.frame, self.fish, taxa)

    def standing(self, history: Mapping[str, Record]) -> Standing:
        people = sorted({opinion.person for opinion in self.marks.opinions})
        earlier = [history.get(person, Record()) for person in people]
        # A fish is one trial however long it stays, and a glimpse is part of one.
        mass = 1 / np.maximum(np.bincount(self.fish), np.median(np.diff(self.marks.starts)))[self.fish]
        rates, seen = presence.estimate(self.cast, mass, earlier)
        real = self.tally(rates).accepted[self.candidate]
        usable = real & (self.voices.own | (self.marks.gold & self.counted))
        error, drawn = precision.estimate(self.marks, self.candidate, usable, mass, earlier)
        return Standing(rates, error, {p: a + b for p, a, b in zip(people, seen, drawn, strict=True)})

    def tally(self, rates: presence.Rates | None) -> Tally:
        """With no rates, a plain count."""
        cast = self.cast
        support, looked = cast.counts()
        confidence = cast.total(cast.weight * cast.marked) / cast.total(cast.weight)
        # Of two people, one may have let a box wander off a fish that both saw. That is no second fish.
        strayed = sums(self.candidate, ~linking.detours(self.marks, self.fish[self.candidate])) == 0
        strayed &= 2 * support <= looked
        if rates is not None:
            chance = presence.tempered(presence.probability(cast, rates), looked)
            chance = np.where(strayed & (support == 1), np.minimum(chance, 1 - chance), chance)
            confidence = np.where(looked == 1, 1, chance)
        verdict = cast.verdicts()
        confidence = np.where(np.isnan(verdict), confidence, verdict).round(9)
        return Tally(support, looked, confidence, np.where(confidence == 0.5, ~strayed, confidence > 0.5))
