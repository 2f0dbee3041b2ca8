"""Which candidates are one fish, which are real, and how much each person is believed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, log2

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.consensus import ballots, fields, linker, reliability, silence
from annotator.core.consensus.arrays import box_hashes, distinct_pairs, group_maxima, group_sums
from annotator.core.consensus.candidates import FishCandidates, VoteSegments
from annotator.core.consensus.marks import MarkTable
from annotator.core.consensus.shoals import ShoalMembers
from annotator.core.consensus.types import SkillRecord

_MIN_COPY_WEIGHT = 1e-6  # the tiny weight left to a copy, so that it still holds its own track together
SAMPLED_MARKS = 60_000  # the most marks from which people's way of drawing is learnt
SPAM_CHANCE = 1 / 3  # the chance that a known spammer's mark is a fish, where nobody else looked


@dataclass(frozen=True, eq=False)
class PeopleJudgement:
    """What is believed of each person. The arrays are by person."""

    rates: reliability.ErrorRates
    error: Floats  # of their shapes: the mean square of 1 - IoU
    spammer: Bools
    records: dict[str, SkillRecord]


@dataclass(frozen=True, eq=False)
class PollOutcome:
    """The result of the vote, with one row for each segment."""

    support: Ints  # how many people marked it
    looked: Ints  # how many people voted on it
    confidence: Floats
    accepted: Bools


@dataclass(frozen=True, eq=False)
class LinkedFish:
    """The fish and their names, for one weighing of the people."""

    weight: Floats  # by mark, with copies sharing one weight
    fish_of_stretch: Ints
    fish_of_segment: Ints
    name_shares: list[dict[str, float]]  # by fish: each taxon's share of the vote


class FishPoll:
    """The candidates of one video, and everybody's ballots on them.

    The fish are first linked with everybody weighed alike, which is enough to read the silences and to judge
    the people. Fusion then links them again by trust, and decides the vote.
    """

    def __init__(self, marks: MarkTable, candidates: FishCandidates, both_ways: ShoalMembers) -> None:
        self.marks, self.candidates = marks, candidates
        self.passes = linker.TrackPasses.from_marks(marks, candidates)
        self.counted = self._find_counted_marks()
        self.voices = ballots.share_votes_of_copies(marks, candidates.of_mark, self.counted)
        self.own_share = np.maximum(self.voices.share, _MIN_COPY_WEIGHT)
        self.segments = VoteSegments.from_marks(marks, candidates, self.voices.share)
        self.unweighed_fish = self.link_fish(np.ones(len(marks.people)))
        fish, taxa = (
            self.unweighed_fish.fish_of_segment,
            [next(iter(shares), None) for shares in self.unweighed_fish.name_shares],
        )
        segment, person, _ = distinct_pairs(
            self.segments.of_candidate[candidates.of_mark[np.concatenate(both_ways)]],
            marks.person[np.concatenate(both_ways[::-1])],
        )
        silences, self.contributions, self._discredited = silence.interpret_silences(
            marks, self.segments, fish, taxa, silence.MarkedOtherwise(segment, person)
        )
        self.ballots = ballots.collect_ballots(marks, self.voices, self.segments, silences, fish)

    def _find_counted_marks(self) -> Bools:
        """For each mark, whether it counts.

        Where two of one person's opinions mark the same fish, only the overriding opinion's mark does.
        """
        marks, passes = self.marks, self.passes
        opinion = marks.opinion_of_track[passes.track]
        which = distinct_pairs(passes.stretch, marks.person_of_opinion[opinion])[2]
        first = np.full(len(which), len(marks.opinions))
        np.minimum.at(first, which, opinion)
        return np.repeat(opinion == first[which], passes.length)

    def link_fish(self, trust: Floats) -> LinkedFish:
        """Links the candidates into fish and votes on their names. `trust` is by person."""
        marks, passes, candidates = self.marks, self.passes, self.candidates
        opinion_weights = [
            opinion.weight * (1 if opinion.gold else trust[person])
            for opinion, person in zip(marks.opinions, marks.person_of_opinion, strict=True)
        ]
        track_weights = np.round(opinion_weights, 9)[marks.opinion_of_track]
        weight = track_weights[marks.track] * self.own_share
        fish = linker.link_candidates(marks, candidates, passes, weight)
        names = fields.tally_taxon_votes(marks, passes, self.voices.namer, fish, self.counted, track_weights)
        return LinkedFish(weight, fish, fish[candidates.stretch[self.segments.first]], names)

    @cached_property
    def sampled_marks(self) -> tuple[Ints, int]:
        """The marks of a sample of the candidates, and n, where one candidate in n was chosen.

        A candidate is chosen by a hash of its box, so that an edit changes little of the sample.
        """
        marks, candidates = self.marks, self.candidates
        one_in = 2 ** max(ceil(log2(len(marks) / SAMPLED_MARKS)), 0)
        lot = box_hashes(marks.box[candidates.first_mark] + candidates.frame[:, None]) if one_in > 1 else 0
        return np.flatnonzero(np.broadcast_to(lot * one_in < 1, len(candidates))[candidates.of_mark]), one_in

    def judge_people(
        self, history: Mapping[str, SkillRecord], ruled: Floats | None = None
    ) -> PeopleJudgement:
        """Estimates how often each person misses and invents fish, and how precisely they draw.

        `ruled` is by segment: 1 or 0 where an expert ruled that it is or is not a fish, and otherwise NaN.
        """
        marks, segments, fish = self.marks, self.segments, self.unweighed_fish.fish_of_segment
        earlier = [history.get(person, SkillRecord()) for person in marks.people]
        ruled = np.full(len(segments), np.nan) if ruled is None else ruled
        # A fish is one trial however long it stays, and a fish that is only glimpsed is part of a trial.
        checked = segments.length * ((self.ballots.count_voters()[1] > 1) | ~np.isnan(ruled))
        lengths = group_sums(marks.track[segments.rows], checked[segments.of_row])
        usual_length = np.median(lengths[lengths > 0]) if lengths.any() else 1
        fish_share = 1 / np.maximum(group_sums(fish, checked), usual_length)[fish]
        # When only two people differ, either may be at fault, unless others confirm the work of one of them.
        looked = self.ballots.count_voters()[1]
        telling = (looked >= 3) | ((looked == 2) & self._discredited) | ~np.isnan(ruled)
        rates, presence_records = reliability.estimate_error_rates(
            self.ballots, fish_share * segments.length, segments.length, earlier, ruled, telling
        )
        spammer = np.array([(a + b).is_spam for a, b in zip(earlier, presence_records, strict=True)])
        judgement = PeopleJudgement(rates, np.ones(len(earlier)), spammer, {})

        real = self.decide(self.unweighed_fish, judgement).accepted[segments.of_candidate]
        (rows, one_in), candidate = self.sampled_marks, self.candidates.of_mark
        rows = rows[real[candidate[rows]] & (self.voices.own | (marks.gold & self.counted))[rows]]
        error, shape_records = reliability.estimate_shape_errors(
            marks, candidate, rows, one_in * fish_share[segments.of_candidate], earlier
        )
        records = {
            person: a + b for person, a, b in zip(marks.people, presence_records, shape_records, strict=True)
        }
        return replace(judgement, error=error, records=records)

    def decide(self, linked: LinkedFish, judgement: PeopleJudgement | None) -> PollOutcome:
        """Decides which segments are fish. With no judgement of the people, the votes are simply counted."""
        votes_cast = (
            self.ballots if linked is self.unweighed_fish else self.ballots.with_fish(linked.fish_of_segment)
        )
        support, looked = votes_cast.count_voters()
        confidence = votes_cast.sum_by_segment(
            votes_cast.weight * votes_cast.marked
        ) / votes_cast.sum_by_segment(votes_cast.weight * votes_cast.attention)
        # One of two people may have let a box wander off a fish that both saw. That is not a second fish.
        strayed = linker.find_stray_stretches(self.passes, linked.fish_of_stretch)[
            self.candidates.stretch[self.segments.first]
        ]
        strayed &= 2 * support <= looked
        if judgement is not None:
            chance = reliability.temper_probability(
                reliability.fish_probability(votes_cast, judgement.rates), looked
            )
            chance = np.where(strayed & (support == 1) & (looked > 1), np.minimum(chance, 1 - chance), chance)
            spam = votes_cast.sum_by_segment(votes_cast.marked & ~judgement.spammer[votes_cast.person]) == 0
            unchecked = np.where(spam, SPAM_CHANCE, _lone_mark_confidence(votes_cast, chance, looked > 1))
            confidence = np.where(looked == 1, unchecked, chance)
        verdict = votes_cast.gold_verdicts()
        confidence = np.where(np.isnan(verdict), confidence, verdict).round(9)
        return PollOutcome(
            support, looked, confidence, np.where(confidence == 0.5, ~strayed, confidence > 0.5)
        )


def _lone_mark_confidence(votes_cast: ballots.Ballots, chance: Floats, checked: Bools) -> Floats:
    """For each segment, the confidence to give it if only one person looked there.

    That is 1, unless its fish lost every vote on the frames where others looked too.
    """
    voted = checked & np.isnan(votes_cast.gold_verdicts())
    best = group_maxima(votes_cast.fish, np.where(voted, chance, checked), len(chance))[votes_cast.fish]
    return np.where((group_sums(votes_cast.fish, voted)[votes_cast.fish] > 0) & (best < 0.5), best, 1)
