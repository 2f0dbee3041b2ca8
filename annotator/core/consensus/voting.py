"""Which candidates are one fish, which are real, and how much each person is believed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, log2

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus import ballots, copies, linking, naming, precision, presence, silence
from annotator.core.consensus.arrays import distinct_pairs, largest, scrambled, sums
from annotator.core.consensus.marks import Marks
from annotator.core.consensus.record import Record
from annotator.core.consensus.segments import Candidates, Segments
from annotator.core.consensus.shoals import Members

_TRACE = 1e-6  # the weight left to a copy, which must still hold its own track together
SAMPLED_MARKS = 60_000  # at most, from which people's way of drawing is learnt
SPAM_CHANCE = 1 / 3  # that a known spammer's mark is a fish, where nobody else looked


@dataclass(frozen=True, eq=False)
class Judgement:
    """By person."""

    rates: presence.Rates
    error: Floats  # of shapes
    spammer: Bools
    records: dict[str, Record]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One row for each segment."""

    support: Ints
    looked: Ints
    confidence: Floats
    accepted: Bools


@dataclass(frozen=True, eq=False)
class Linked:
    """The fish and their names, for one weighing of the people."""

    weight: Floats  # by mark, with copies sharing theirs
    of_stretch: Ints
    of_segment: Ints
    names: list[dict[str, float]]  # by fish


class Poll:
    """The candidates of one video, and everybody's ballots on them."""

    def __init__(self, marks: Marks, candidates: Candidates, both_ways: Members) -> None:
        self.marks, self.candidates = marks, candidates
        self.passes = linking.Passes.of(marks, candidates)
        self.counted = self._one_for_each_person()
        self.voices = copies.voices(marks, candidates.of_mark, self.counted)
        self.voice = np.maximum(self.voices.share, _TRACE)
        self.segments = Segments.of(marks, candidates, self.voices.share)
        self.unweighed = self.link(np.ones(len(marks.people)))
        fish, taxa = self.unweighed.of_segment, [next(iter(shares), None) for shares in self.unweighed.names]
        segment, person, _ = distinct_pairs(
            self.segments.of_candidate[candidates.of_mark[np.concatenate(both_ways)]],
            marks.person[np.concatenate(both_ways[::-1])],
        )
        silences, self.contributions, self._discredited = silence.interpret(
            marks, self.segments, fish, taxa, silence.Otherwise(segment, person)
        )
        self.ballots = ballots.collect(marks, self.voices, self.segments, silences, fish)

    def _one_for_each_person(self) -> Bools:
        """By mark. Where two of somebody's opinions have one fish, that of the overriding one counts."""
        marks, passes = self.marks, self.passes
        opinion = marks.authors[passes.track]
        which = distinct_pairs(passes.stretch, marks.person_of[opinion])[2]
        first = np.full(len(which), len(marks.opinions))
        np.minimum.at(first, which, opinion)
        return np.repeat(opinion == first[which], passes.length)

    def link(self, trust: Floats) -> Linked:
        """`trust` is by person."""
        marks, passes, candidates = self.marks, self.passes, self.candidates
        own = [
            o.weight * (1 if o.gold else trust[p])
            for o, p in zip(marks.opinions, marks.person_of, strict=True)
        ]
        of_track = np.round(own, 9)[marks.authors]
        weight = of_track[marks.track] * self.voice
        fish = linking.link(marks, candidates, passes, weight)
        names = naming.votes(marks, passes, self.voices.family, fish, self.counted, of_track)
        return Linked(weight, fish, fish[candidates.stretch[self.segments.first]], names)

    @cached_property
    def sample(self) -> tuple[Ints, int]:
        """The marks of one candidate in so many, chosen by its box, so that an edit changes few of them."""
        marks, candidates = self.marks, self.candidates
        one_in = 2 ** max(ceil(log2(len(marks) / SAMPLED_MARKS)), 0)
        lot = scrambled(marks.box[candidates.first_mark] + candidates.frame[:, None]) if one_in > 1 else 0
        return np.flatnonzero(np.broadcast_to(lot * one_in < 1, len(candidates))[candidates.of_mark]), one_in

    def judge(self, history: Mapping[str, Record], ruled: Floats | None = None) -> Judgement:
        """`ruled` is by segment: 1 or 0 where an expert ruled that it is or is not a fish, and else NaN."""
        marks, segments, fish = self.marks, self.segments, self.unweighed.of_segment
        earlier = [history.get(person, Record()) for person in marks.people]
        ruled = np.full(len(segments), np.nan) if ruled is None else ruled
        # A fish is one trial however long it stays, and a glimpse is part of one.
        checked = segments.length * ((self.ballots.counts()[1] > 1) | ~np.isnan(ruled))
        lengths = sums(marks.track[segments.rows], checked[segments.of_row])
        usual = np.median(lengths[lengths > 0]) if lengths.any() else 1
        mass = 1 / np.maximum(sums(fish, checked), usual)[fish]
        # Of two who differ, either may be at fault, unless other people bear one of them out.
        looked = self.ballots.counts()[1]
        telling = (looked >= 3) | ((looked == 2) & self._discredited) | ~np.isnan(ruled)
        rates, seen = presence.estimate(
            self.ballots, mass * segments.length, segments.length, earlier, ruled, telling
        )
        spammer = np.array([(a + b).is_spam for a, b in zip(earlier, seen, strict=True)])
        judgement = Judgement(rates, np.ones(len(earlier)), spammer, {})

        real = self.outcome(self.unweighed, judgement).accepted[segments.of_candidate]
        (rows, one_in), candidate = self.sample, self.candidates.of_mark
        rows = rows[real[candidate[rows]] & (self.voices.own | (marks.gold & self.counted))[rows]]
        error, drawn = precision.estimate(
            marks, candidate, rows, one_in * mass[segments.of_candidate], earlier
        )
        records = {person: a + b for person, a, b in zip(marks.people, seen, drawn, strict=True)}
        return replace(judgement, error=error, records=records)

    def outcome(self, linked: Linked, judgement: Judgement | None) -> Outcome:
        """With no judgement, a plain count."""
        cast = self.ballots if linked is self.unweighed else self.ballots.on(linked.of_segment)
        support, looked = cast.counts()
        confidence = cast.total(cast.weight * cast.marked) / cast.total(cast.weight * cast.attention)
        # Of two people, one may have let a box wander off a fish that both saw. That is no second fish.
        strayed = linking.strays(self.passes, linked.of_stretch)[self.candidates.stretch[self.segments.first]]
        strayed &= 2 * support <= looked
        if judgement is not None:
            chance = presence.tempered(presence.probability(cast, judgement.rates), looked)
            chance = np.where(strayed & (support == 1) & (looked > 1), np.minimum(chance, 1 - chance), chance)
            spam = cast.total(cast.marked & ~judgement.spammer[cast.person]) == 0
            unchecked = np.where(spam, SPAM_CHANCE, _if_checked_elsewhere(cast, chance, looked > 1))
            confidence = np.where(looked == 1, unchecked, chance)
        verdict = cast.verdicts()
        confidence = np.where(np.isnan(verdict), confidence, verdict).round(9)
        return Outcome(support, looked, confidence, np.where(confidence == 0.5, ~strayed, confidence > 0.5))


def _if_checked_elsewhere(cast: ballots.Ballots, chance: Floats, checked: Bools) -> Floats:
    """By segment, for what one person alone looked at: 1, unless the fish lost every vote that it met."""
    voted = checked & np.isnan(cast.verdicts())
    best = largest(cast.fish, np.where(voted, chance, checked), len(chance))[cast.fish]
    return np.where((sums(cast.fish, voted)[cast.fish] > 0) & (best < 0.5), best, 1)
