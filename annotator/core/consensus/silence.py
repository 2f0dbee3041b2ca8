"""Step 4 of fusion: decides what it means that somebody did not mark a fish which somebody else did.

People count peak frames only, split a video by time or by species, walk away, and add to each other's work.
Silence is a vote for "no fish" only as far as its author was doing the job that would have found the fish.
Unless they stated how they worked, that is judged from their marks and everybody else's:

- Where they were marking that species, silence is a vote.
- Between their marks, before and after them, and on species that they never named, it is a weaker vote, and
  none if they passed over too many likely fish there to have been trying.
- Somebody who shares no fish with anybody has not shown that they did the same job. They can raise a
  dispute, but not outvote.
- Somebody who counts peaks speaks for their own frames, and against a count far above their own.
- Somebody who says that they mark every fish on their frames speaks for all species there, and nowhere else.
- Somebody who rejected a proposal votes against other people's copies of it, and against nothing else.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import scipy

from annotator.core.annotation import Bools, Coverage, Floats, Ints, Marking
from annotator.core.consensus.arrays import concat_ranges, distinct_pairs, group_maxima, group_sums
from annotator.core.consensus.candidates import VoteSegments
from annotator.core.consensus.marks import FOLLOWED_FRAMES, MarkTable
from annotator.core.consensus.types import USUAL_MISS, Contribution
from annotator.core.linker import group_indices

# The chance that somebody was still marking where they have no mark, before others' fish are considered.
BETWEEN_MARKS, WATCHED_ENDS, GUESSED_ENDS, OTHER_SPECIES = 0.97, 0.95, 0.85, 0.85
OBJECTION = 0.25  # the attention of a silence that raises a dispute, but is too weak to outvote
# Somebody did the common job if others marked this share of their fish that could be checked.
CONFIRMED_SHARE = 0.1
UNCHECKED_FISH_CHANCE = 0.9  # the chance that an unchecked person's mark is a fish
# If others follow a fish for this many frames after somebody stopped, that person has passed it over.
LEFT_BEHIND_FRAMES = 25
GLIMPSE_FRAMES = 10  # a fish that is in view for fewer frames is easily missed by somebody who is trying
WHOLE_FRAME_SHARE = 0.75  # whoever marks this share of the species on their frames means to mark them all
FAR_ABOVE = 1.5  # a count is far above the rest if it exceeds this many times their peak, plus one
WELL_ABOVE = 1.25  # likewise, for a count that is worth asking about whoever watched what
# A lower peak is common in any part of a video, so it does not show that the whole video was counted.
MIN_TELLING_PEAK = 3


class Silence(NamedTuple):
    """The segments that one opinion votes against."""

    segments: Ints
    attention: Floats  # the chance that its author would have marked a fish there


class MarkedOtherwise(NamedTuple):
    """Pairs of a segment and somebody who marked its fish in another way: as a shoal, or one by one."""

    segment: Ints
    person: Ints


class SilenceReading(NamedTuple):
    silences: list[Silence]  # by opinion
    contributions: list[Contribution]  # by opinion
    discredited: Bools  # by segment: its author worked where others agree, but agrees with nobody


def interpret_silences(
    marks: MarkTable,
    segments: VoteSegments,
    fish: Ints,
    taxa: Sequence[str | None],
    otherwise: MarkedOtherwise,
) -> SilenceReading:
    """Reads every opinion's silences. `fish` is by segment, and `taxa` is by fish."""
    crowd = _CrowdMarks(marks, segments, fish, taxa, otherwise)
    silences, contributions = zip(
        *(_SilenceReader(crowd, each).read() for each in crowd.unmarked), strict=True
    )
    with_rejections = [_add_rejections(crowd, number, silence) for number, silence in enumerate(silences)]
    return SilenceReading(with_rejections, list(contributions), crowd.credibility == 0)


def _add_rejections(crowd: "_CrowdMarks", opinion: int, silence: Silence) -> Silence:
    marks, segments = crowd.marks, crowd.segments
    if not (rejected := marks.opinions[opinion].annotation.rejected):
        return silence
    copies = np.array([track.lineage in rejected for track in marks.tracks])[marks.track[segments.rows]]
    against = np.setdiff1d(segments.of_row[copies], crowd.marked_by(int(marks.person_of_opinion[opinion])))
    other = ~np.isin(silence.segments, against)
    return Silence(
        np.r_[silence.segments[other], against], np.r_[silence.attention[other], np.ones(len(against))]
    )


@dataclass(frozen=True, eq=False)
class _UnmarkedSegments:
    """The segments that one opinion's author looked at, within their scope, and did not mark."""

    opinion: int
    person: int
    segments: Ints
    followed: Bools  # they marked this fish on other frames
    active: Bools  # they marked some fish on this frame
    own_species: Bools  # they marked this species somewhere
    counted: Bools  # they mark this species, or every species, on single frames only
    counted_here: Bools  # and this is one of the frames on which they counted it
    firm: Bools  # the silence is a vote, with no need of more evidence


class _CrowdMarks:
    """Who marked which segments, and whose marks other people confirm."""

    def __init__(
        self,
        marks: MarkTable,
        segments: VoteSegments,
        fish: Ints,
        taxa: Sequence[str | None],
        otherwise: MarkedOtherwise,
    ) -> None:
        self.marks, self.segments, self.fish, self._otherwise = marks, segments, fish, otherwise
        numbers = {taxon: number for number, taxon in enumerate(dict.fromkeys(taxa))}
        self.taxa, self.name = list(numbers), np.array([numbers[taxon] for taxon in taxa])[fish]
        self.people = len(marks.people)
        self._segment, self._person, _ = distinct_pairs(segments.of_row, marks.person[segments.rows])
        self.supporters = np.bincount(self._segment)
        self._by_frame = np.argsort(segments.frame, kind="stable")
        self._frames = segments.frame[self._by_frame]
        self.marked = scipy.sparse.csr_array(
            (np.ones(len(self._segment)), (self._segment, self._person)), (len(segments), self.people)
        )
        self._of_person = self.marked.T.tocsr()
        self.unmarked = [self._unmarked(number) for number in range(len(marks.opinions))]

    def marked_by(self, person: int) -> Ints:
        return self._of_person.indices[slice(*self._of_person.indptr[person : person + 2])]

    def _unmarked(self, number: int) -> _UnmarkedSegments:
        annotation, footprint = self.marks.opinions[number].annotation, self.marks.footprints[number]
        person = int(self.marks.person_of_opinion[number])
        own = self.marked_by(person)
        spans = np.searchsorted(self._frames, np.reshape(annotation.coverage.ranges, (-1, 2)))
        seen = self._by_frame[concat_ranges(spans[:, 0], spans[:, 1])]
        sought = np.array([annotation.seeks(taxon) for taxon in self.taxa])
        seen = seen[sought[self.name[seen]] & ~np.isin(seen, own) & (annotation.marking != Marking.ADDITIONS)]
        seen = seen[~np.isin(seen, self._otherwise.segment[self._otherwise.person == person])]
        frame, name = self.segments.frame[seen], self.name[seen]

        followed, active = np.isin(self.fish[seen], self.fish[own]), footprint.marked.contains(frame)
        listed = footprint.taxa | annotation.scope_taxa
        named = np.array([taxon is None or taxon in listed or not footprint.taxa for taxon in self.taxa])
        counted = np.array([t in footprint.counted_taxa or not footprint.follows for t in self.taxa])[name]
        if footprint.follows:  # they may have followed this very fish under another name
            frames_marked = group_sums(self.fish[own], self.segments.length[own], self.fish.max() + 1)
            counted &= frames_marked[self.fish[seen]] < FOLLOWED_FRAMES
        counted_here = np.zeros(len(seen), dtype=np.bool_)
        for each in np.unique(name[counted & active]).tolist():
            counted_here[name == each] = footprint.count_on_frames(self.taxa[each], frame[name == each]) > 0
        whole_frames = annotation.marking == Marking.WHOLE_FRAMES
        counted_here |= active & whole_frames
        own_species = named[name] | followed | whole_frames
        firm = np.where(counted, counted_here, (active & own_species) | self.stated_all(number))
        return _UnmarkedSegments(
            number, person, seen, followed, active, own_species, counted, counted_here, firm
        )

    def stated_all(self, number: int) -> bool:
        """Whether an opinion is known to cover all its frames and species, and not just a part of them."""
        opinion = self.marks.opinions[number]
        vouched = opinion.gold and not opinion.annotation.coverage_is_guess
        return opinion.annotation.marking == Marking.EVERY_FISH or opinion.assigned or vouched

    def _count_silences(
        self, among: Bools, chosen: Callable[[_UnmarkedSegments], Bools] = attrgetter("firm")
    ) -> Ints:
        """For each segment, how many people `among` left it unmarked: firmly, or else as `chosen` picks."""
        parts = [each.segments[chosen(each)] for each in self.unmarked if among[each.person]]
        return np.bincount(np.concatenate([np.empty(0, np.int64), *parts]), minlength=len(self.segments))

    @cached_property
    def _fish_checked(self) -> tuple[Floats, Floats]:
        """For each person, how many of their fish others marked, and how many others marked or denied."""
        person, _, which = distinct_pairs(self._person, self.fish[self._segment])
        confirmed = group_sums(which, self.supporters[self._segment] > 1) > 0
        denied = group_sums(which, self._count_silences(np.ones(self.people, np.bool_))[self._segment]) > 0
        return group_sums(person, confirmed, self.people), group_sums(person, confirmed | denied, self.people)

    @cached_property
    def trusted(self) -> Bools:
        """For each person, whether they are gold, or found enough of the same fish as others did."""
        confirmed, checked = self._fish_checked
        is_gold = np.array([opinion.gold for opinion in self.marks.opinions])
        gold = group_sums(self.marks.person_of_opinion, is_gold) > 0
        missed = np.zeros(self.people)
        for each in self.unmarked:
            missed[each.person] += len(np.unique(self.fish[each.segments[~each.followed]]))
        # Somebody who found most of the others' fish did their job, however many more they found.
        return gold | ((confirmed > 0) & ((confirmed >= CONFIRMED_SHARE * checked) | (confirmed >= missed)))

    @cached_property
    def credibility(self) -> Floats:
        """For each segment, the chance that it is a fish, going by its authors' other marks."""
        confirmed, checked = self._fish_checked
        denied = group_sums(self._person, self._count_silences(self.trusted)[self._segment], self.people) > 0
        for each in self.unmarked:  # it also counts against them to deny what others agree on
            denied[each.person] |= (self.supporters[each.segments[each.firm]] > 1).any()
        own = np.where(
            denied & ~self.trusted & self._among_the_others(),
            0,
            (confirmed + UNCHECKED_FISH_CHANCE) / (checked + 1),
        )
        return np.asarray(1 - np.exp(self.marked @ np.log1p(-own)))

    def _among_the_others(self) -> Bools:
        """For each person, whether they worked on much the same frames as somebody who is trusted."""
        marks = self.marks
        first, stop = np.full(self.people, np.inf), np.zeros(self.people)
        person = marks.person_of_opinion[marks.opinion_of_track]
        np.minimum.at(first, person, marks.frame[marks.track_starts[:-1]])
        np.maximum.at(stop, person, marks.frame[marks.track_starts[1:] - 1] + 1)
        others = self.trusted & (stop > 0)
        shared = np.minimum(stop[:, None], stop[others]) - np.maximum(first[:, None], first[others])
        return np.asarray(
            (2 * shared >= np.minimum((stop - first)[:, None], (stop - first)[others])).any(axis=1)
        )

    @cached_property
    def surprise(self) -> Floats:
        """For each segment, minus the log of the chance that somebody who was marking would pass it over.

        If several people pass it over, it may well be no fish, so the surprise is divided among them.
        """
        sharers = self._count_silences(self.trusted, lambda each: ~each.firm & ~each.counted)
        missed = -np.log1p(-self.credibility * (1 - USUAL_MISS))
        return np.asarray(missed * self._conspicuous() / np.maximum(sharers, 1))

    def _conspicuous(self) -> Floats:
        """For each segment, how hard its fish is to miss, from 0 to 1, going by how long it stays.

        That is known only if somebody follows it, so a fish that was counted gets 1.
        """
        marks, segments = self.marks, self.segments
        follows = np.array([footprint.follows for footprint in marks.footprints])
        counted = group_sums(segments.of_row, ~follows[marks.opinion[segments.rows]]) > 0
        stay = group_sums(self.fish, np.where(counted, GLIMPSE_FRAMES, segments.length))
        return np.minimum(stay / GLIMPSE_FRAMES, 1)[self.fish]

    def shares_a_fish(self, person: int, segments: Ints) -> Bools:
        """For each segment, whether somebody who marked it marked any fish that this person did."""
        colleagues = self.marked[self.marked_by(person)].sum(axis=0)
        return np.asarray(self.marked[segments] @ colleagues > 0)

    @cached_property
    def peaks(self) -> Floats:
        """By person and taxon, the most fish that the person marked on one frame."""
        found = np.zeros((self.people, len(self.taxa)))
        for person, footprint in zip(
            self.marks.person_of_opinion.tolist(), self.marks.footprints, strict=True
        ):
            found[person] = np.maximum(found[person], [footprint.peak_count(taxon) for taxon in self.taxa])
        return found

    @cached_property
    def lone_counts(self) -> tuple[Floats, Floats, Bools]:
        """Three arrays about the segments that only one person marked.

        They give that person's count of the taxon on the frame, the highest peak of anybody else, and whether
        that person follows fish.
        """
        marks, rows, on = self.marks, self.segments.rows, self.segments.of_row
        count, rival, follows = np.zeros((3, len(self.segments)))
        rows, on = rows[self.supporters[on] == 1], on[self.supporters[on] == 1]
        for own in group_indices(marks.opinion[rows] * len(self.taxa) + self.name[on]):
            opinion, name, at = marks.opinion[rows[own[0]]], self.name[on[own[0]]], on[own]
            count[at] = marks.footprints[opinion].count_on_frames(self.taxa[name], self.segments.frame[at])
            rival[at] = np.delete(self.peaks[:, name], marks.person_of_opinion[opinion]).max(initial=0)
            follows[at] = marks.footprints[opinion].follows
        return count, rival, follows > 0


class _SilenceReader:
    """Works out the attention of one opinion's silences, in the light of everybody's marks.

    The arrays have one row for each segment that the opinion left unmarked.
    """

    def __init__(self, crowd: _CrowdMarks, unmarked: _UnmarkedSegments) -> None:
        self.crowd, self.unmarked = crowd, unmarked
        self.opinion = crowd.marks.opinions[unmarked.opinion]
        self.annotation, self.footprint = self.opinion.annotation, crowd.marks.footprints[unmarked.opinion]
        self.person = unmarked.person
        self.segments = unmarked.segments
        self.frame, self.name = crowd.segments.frame[self.segments], crowd.name[self.segments]
        self.guessed = self.annotation.coverage_is_guess
        self.stated = crowd.stated_all(unmarked.opinion)

    def read(self) -> tuple[Silence, Contribution]:
        if self.unmarked.firm.all() and (self.stated or not len(self.segments)):
            whole = _solo_contribution(self.crowd.marks, self.unmarked.opinion)
            return Silence(self.segments, np.ones(len(self.segments))), whole
        attention = np.where(self.unmarked.counted, self._as_counter(), self._as_follower)
        return Silence(self.segments[attention > 0], attention[attention > 0]), self._contribution()

    @cached_property
    def _same_job(self) -> Bools:
        """Whether the author is gold, or is trusted and shares a fish with whoever marked each segment."""
        trusted = self.crowd.trusted[self.person]
        return (self.crowd.shares_a_fish(self.person, self.segments) & trusted) | self.opinion.gold

    @cached_property
    def _is_spam(self) -> Bools:
        return (self.crowd.credibility[self.segments] == 0) & self.crowd.trusted[self.person]

    @cached_property
    def _firm_attention(self) -> float:
        return 1 if self.stated or self.crowd.trusted[self.person] else OBJECTION

    @cached_property
    def _gap_number(self) -> Ints:
        """For each segment, how many of the author's runs of marked frames lie before it."""
        return np.searchsorted([start for start, _ in self.footprint.marked.ranges], self.frame, side="right")

    @cached_property
    def _marking_then(self) -> Floats:
        """The chance that they were still marking on each segment's frame, or 0 if they likely were not."""
        at_end = (self._gap_number == 0) | (self._gap_number == len(self.footprint.marked.ranges))
        prior = np.where(at_end, GUESSED_ENDS if self.guessed else WATCHED_ENDS, BETWEEN_MARKS)
        outside = (
            ~self.unmarked.active & ~self.unmarked.counted & (self.annotation.marking != Marking.PICTURES)
        )
        return np.where(outside, self._still_marking(outside, self._gap_number, prior), 1)

    @cached_property
    def _marking_taxon(self) -> Floats:
        """The chance that they were marking each segment's species, or 0 if they likely were not."""
        other = ~self.unmarked.own_species
        chance = np.where(other, self._still_marking(other, np.zeros_like(self.segments), OTHER_SPECIES), 1)
        unnamed = np.array([taxon is None for taxon in self.crowd.taxa])[self.name] & ~self.unmarked.followed
        return np.where(unnamed & (chance == 0).any() & (None not in self.footprint.counts), 0, chance)

    def _still_marking(self, among: Bools, region: Ints, prior: Floats | float) -> Floats:
        """The chance that they were still marking, given the other fish that they passed over there."""
        crowd = self.crowd
        of_fish, _, which = distinct_pairs(region, crowd.fish[self.segments])
        frames = group_sums(which, crowd.segments.length[self.segments] * among)[which]
        passed = np.where(self.unmarked.followed, np.minimum(frames / LEFT_BEHIND_FRAMES, 1), 1) * among
        surprise = group_maxima(which, crowd.surprise[self.segments] * passed, len(of_fish))
        chance = scipy.special.expit(
            scipy.special.logit(prior) - (group_sums(of_fish, surprise)[of_fish] - surprise)[which]
        )
        # They were following this very fish, so their silence says that it has gone, unless they may just
        # have stopped working.
        ended = self.unmarked.followed & ((passed < 1) | (not self.guessed))
        return np.asarray(np.where(ended, 1, chance) * (chance >= 0.5))

    @cached_property
    def _as_follower(self) -> Floats:
        """The attention of each silence, if the author follows fish from frame to frame."""
        unmarked = self.unmarked
        if self.stated:
            return np.ones(len(self.segments))
        if not self.footprint.marked:  # they saw nothing, or nothing of their part
            return np.maximum(self._marking_then, OBJECTION) * (not self.guessed)
        listed = self.annotation.marking == Marking.PICTURES
        objects = unmarked.own_species & (self._marking_then > 0) & (listed or not self.guessed)
        return np.select(
            [unmarked.firm, self._is_spam, self._same_job, objects],
            [self._firm_attention, 1, self._marking_then * self._marking_taxon, OBJECTION],
        )

    def _as_counter(self) -> Floats:
        """The attention of each silence, if the author counts fish on single frames."""
        unmarked = self.unmarked
        if not unmarked.counted.any():
            return np.zeros(len(self.segments))
        attention = (
            self._against_higher_counts() if self.footprint.counts_peaks else np.zeros(len(self.segments))
        )
        if not self.footprint.follows and self._marks_whole_frames():
            counted_elsewhere = unmarked.own_species & self.footprint.counts_peaks
            attention = np.where(unmarked.active & ~counted_elsewhere, self._as_follower, attention)
        return np.where(unmarked.counted_here, self._firm_attention, attention)

    def _marks_whole_frames(self) -> bool:
        """Whether they mark every species on their frames, and not only the species that peaks there."""
        missing = self.unmarked.active & ~self.unmarked.counted_here & ~self._is_spam
        passed = len(distinct_pairs(self.frame[missing], self.name[missing])[0])
        marked = sum(len(frames) for frames, _ in self.footprint.counts.values())
        return self.annotation.marking != Marking.PEAKS and marked >= WHOLE_FRAME_SHARE * (marked + passed)

    def _against_higher_counts(self) -> Floats:
        """The attention of a peak counter's silence on somebody else's higher count.

        Whoever watched for a peak has put a limit on it. That limit outvotes only people who did the same
        job.
        """
        crowd, own = self.crowd, self.crowd.peaks[self.person]
        counts, rivals, follows = crowd.lone_counts
        count, rival, by_follower = counts[self.segments], rivals[self.segments], follows[self.segments]
        peak, far_above = own[self.name], count > FAR_ABOVE * rival + 1
        # Unless the next three hold, they may have counted another part of the video, or other species.
        amid = self.footprint.marked.hull.contains(self.frame)
        same_species = crowd.marked[self.segments] @ (crowd.peaks @ own) > 0
        watched = amid | (not self.guessed)
        # People who split the species between them do not count the same one alike.
        others = np.delete(crowd.peaks, self.person, axis=0)
        alike = (np.minimum(others, own) >= MIN_TELLING_PEAK) & (
            np.abs(others - own) <= (WELL_ABOVE - 1) * own + 1
        )
        left_out = alike.any() | (
            watched
            & ((self.annotation.marking == Marking.PEAKS) | (same_species & (self._marking_taxon > 0)))
        )
        bounded = amid | (watched & ((peak >= MIN_TELLING_PEAK) | (self.annotation.marking == Marking.PEAKS)))
        attention: Floats = np.select(
            [
                self._is_spam & (far_above | (rival == 0)),
                (peak > 0) & far_above & bounded & ~by_follower,
                (peak > 0) & (watched | (count > WELL_ABOVE * rival + 1)),
                (rival == 0) & left_out & ~self.unmarked.followed,
            ],
            np.array([1, 1, OBJECTION, OBJECTION]),
        )
        return np.asarray(attention * (count > rival))

    def _contribution(self) -> Contribution:
        """The frames and species that the author turns out to have done."""
        unmarked, footprint = self.unmarked, self.footprint
        whole = _solo_contribution(self.crowd.marks, unmarked.opinion)
        if self.stated:
            return whole
        credible = self.crowd.credibility[self.segments] > 0
        within = footprint.marked.hull.contains(self.frame) if footprint.follows else True
        passed_over = ~unmarked.own_species & ((self._marking_taxon == 0) | ~self._same_job) & credible
        only_taxa = footprint.taxa if (passed_over & within).any() else None
        if not footprint.follows:
            return Contribution(False, whole.marked, whole.watched, only_taxa)

        skipped = unmarked.own_species & ~unmarked.counted & (self._as_follower == 0) & ~unmarked.active
        edges = [0, *np.ravel(footprint.marked.ranges).tolist(), np.iinfo(np.int64).max]
        gaps = set(self._gap_number[skipped & credible].tolist())
        last = len(footprint.marked.ranges)
        if self.guessed and gaps & {0, last}:  # the guess was wrong, so neither end can be relied on
            gaps |= {0, last}
        marked = whole.marked - Coverage.of(edges[2 * gap : 2 * gap + 2] for gap in gaps)
        return Contribution(True, marked, marked if self.guessed else whole.watched, only_taxa)


def _solo_contribution(marks: MarkTable, number: int) -> Contribution:
    """What an opinion contributes when no other opinion casts doubt on it."""
    footprint, annotation = marks.footprints[number], marks.opinions[number].annotation
    marked = annotation.coverage if footprint.follows else footprint.counted_frames(annotation)
    return Contribution(footprint.follows, marked, annotation.coverage | marked)


def solo_contributions(marks: MarkTable) -> list[Contribution]:
    """The contribution of each opinion, when none casts doubt on another."""
    return [_solo_contribution(marks, number) for number in range(len(marks.opinions))]
