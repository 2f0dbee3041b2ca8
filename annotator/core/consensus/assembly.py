"""Turns the outcome of a poll into the result: each fish with its fused shapes, fields and vote, and what the
people surveyed between them.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Annotation, Coverage, Floats, Ints, Scope, Track
from annotator.core.consensus import fields
from annotator.core.consensus.arrays import (
    distinct_pairs,
    group_batches,
    group_sums,
    object_array,
    run_starts,
)
from annotator.core.consensus.fields import Attributes, VotedFields, vote_on_attributes, vote_on_fields
from annotator.core.consensus.marks import number_taxa
from annotator.core.consensus.poll import FishPoll, LinkedFish, PeopleJudgement, PollOutcome
from annotator.core.consensus.shapes import FusedShapes, fuse_shapes, measure_edge_habits
from annotator.core.consensus.shoals import choose_shoal_or_singles
from annotator.core.consensus.types import (
    VOTE_DTYPE,
    Contribution,
    DrawingStyle,
    FusedTrack,
    Opinion,
    SourceTrack,
)
from annotator.core.progress import Progress

SUPERSEDED_CONFIDENCE = 0.4  # the confidence in a shoal that lost to its own fish, or in fish that lost to it
REDRAWN_WEIGHT = 1e-3  # a correction replaces the shape that it corrects, unless its author has no weight
MARKS_AT_ONCE = 50_000


class TrackAssembler:
    """Builds the fused tracks from a decided poll.

    Where a candidate has a gold mark, only gold decides its shape and its fields.
    """

    def __init__(
        self, poll: FishPoll, linked: LinkedFish, outcome: PollOutcome, ancestry: Mapping[str, Sequence[str]]
    ) -> None:
        self.poll, self.linked, self.outcome = poll, linked, outcome
        self.marks, self.candidate = poll.marks, poll.candidates.of_mark
        self.names = [fields.choose_taxon(shares, ancestry) for shares in linked.name_shares]
        gold = self.marks.gold
        self.decides_shape = poll.counted & (gold | (group_sums(self.candidate, gold)[self.candidate] == 0))

    def measure_hands(self, judgement: PeopleJudgement) -> dict[str, DrawingStyle]:
        """Measures the weight and the habit of each person's drawing."""
        marks, weight = self.marks, judgement.rates.trust() / judgement.error
        sampled = self.poll.sampled_marks[0]
        # A correction's distance from the shape that it replaces is not a habit.
        rows = sampled[(self.decides_shape & ~self.poll.voices.redrawn)[sampled]]
        groups, person = np.unique(self.candidate[rows], return_inverse=True)[1], marks.person[rows]
        row_weights = self.linked.weight[rows] / judgement.error[person]
        habits = measure_edge_habits(groups, marks.box[rows], row_weights, person, len(marks.people))
        return {
            name: DrawingStyle(
                float(f"{weight[number]:.6g}"), tuple((habits[number].round(6) + 0.0).tolist())
            )
            for number, name in enumerate(marks.people)
        }

    def fuse_all_shapes(
        self,
        hands: Mapping[str, DrawingStyle],
        earlier: FusedShapes | None,
        in_memo: Ints,
        progress: Progress,
    ) -> FusedShapes:
        """Fuses the shape of each candidate. With no `hands`, everybody counts the same.

        `in_memo` gives each candidate's row in the `earlier` shapes, or -1. Those that have one are not fused
        again.
        """
        marks, count = self.marks, len(in_memo)
        shapes = FusedShapes(np.empty((count, 4)), np.full(count, None), np.empty(count))
        known = (in_memo >= 0) & (earlier is not None)
        for name, column in vars(earlier).items() if earlier else ():
            getattr(shapes, name)[known] = column[in_memo[known]]

        hand_of_person = [hands.get(person, DrawingStyle(1.0, (0.0,) * 4)) for person in marks.people]
        rows = np.flatnonzero(self.decides_shape & ~known[self.candidate])
        weight = np.where(
            marks.gold[rows], 1, np.array([hand.weight for hand in hand_of_person])[marks.person[rows]]
        )
        weight *= np.array([opinion.weight for opinion in marks.opinions])[marks.opinion[rows]]
        weight *= self.poll.own_share[rows] * np.where(self.poll.voices.redrawn[rows], REDRAWN_WEIGHT, 1)
        # The heaviest mark goes first, because the first contour is kept where they share no area.
        order = np.lexsort((-weight, self.candidate[rows]))
        rows, weight = rows[order], weight[order]
        habits = np.array([hand.habit for hand in hand_of_person])
        for part in group_batches(self.candidate[rows], MARKS_AT_ONCE):
            batch = rows[part]
            numbers, groups = np.unique(self.candidate[batch], return_inverse=True)
            offsets = habits[marks.person[batch]] * ~marks.gold[batch, None] if hands else None
            rings = [marks.contours[row] for row in batch.tolist()]
            for name, column in vars(
                fuse_shapes(groups, marks.box[batch], rings, weight[part], offsets)
            ).items():
                getattr(shapes, name)[numbers] = column
            progress(part.stop / len(rows))
        return shapes

    @cached_property
    def fields(self) -> VotedFields:
        rows = np.flatnonzero(self.decides_shape)
        return vote_on_fields(self.marks, rows, self.candidate[rows], self.linked.weight[rows])

    def measure_agreement(self) -> float | None:
        """How often a fish that one person marked was marked, and counted alike, by another who looked."""
        segment = self.poll.segments.of_candidate
        support, looked = self.outcome.support[segment], self.outcome.looked[segment]
        chances = (support * (looked - 1)).sum()
        return float((support * (support - 1)) @ self.fields.count_agreement / chances) if chances else None

    def build_tracks(self, shapes: FusedShapes) -> tuple[FusedTrack, ...]:
        """The fused tracks. Those that the vote kept come first, and are numbered in order of arrival."""
        marks, fields, frame = self.marks, self.fields, self.poll.candidates.frame
        segment = self.poll.segments.of_candidate
        fish, confidence = self.linked.fish_of_segment[segment], self.outcome.confidence[segment]
        sources, dissent = (
            self._sources_by_stretch()[self.poll.candidates.stretch],
            self._dissent_by_segment()[segment],
        )
        votes = self._tabulate_votes(shapes)
        self._choose_readings(votes, shapes, fish, sources)
        confidence[votes["superseded"]] = SUPERSEDED_CONFIDENCE

        order = np.lexsort((frame, fish))
        frame, confidence = frame[order], confidence[order]
        votes, sources, dissent = votes.take(order), sources[order], dissent[order]
        spans = list(pairwise([*np.flatnonzero(run_starts(fish[order])).tolist(), len(order)]))
        arrival = np.full(len(spans), np.inf)
        np.minimum.at(arrival, fish[order][votes["kept"]], frame[votes["kept"]].astype(np.float64))
        first = order[[start for start, _ in spans]]
        attributes_by_fish = self._vote_on_track_attributes()
        boxes, origins = shapes.boxes.take(order, axis=0), fields.origins[order]
        occluded, counts = fields.occluded[order], fields.counts[order]
        contours, attributes = (tuple(each[order].tolist()) for each in (shapes.contours, fields.attributes))

        found = []
        for place, number in enumerate(np.lexsort((first, arrival)).tolist(), 1):
            rows, name = slice(*spans[number]), self.names[number]
            track_attributes, differ = attributes_by_fish.get(number, ({}, False))
            if differ:
                votes["attributes_differ"][rows] = True
            track = Track(
                frames=frame[rows],
                boxes=boxes[rows],
                contours=contours[rows],
                origins=origins[rows],
                occluded=occluded[rows],
                certainty=confidence[rows],
                counts=counts[rows],
                object_attributes=attributes[rows],
                taxon=name.taxon,
                key=(sources[rows][0][0].track if len(marks.opinions) == 1 else "") or str(place),
                attributes=track_attributes,
            )
            found.append(FusedTrack(track, votes[rows], sources[rows], dissent[rows], name.shares))
        return tuple(found)

    def _tabulate_votes(self, shapes: FusedShapes) -> NDArray[np.void]:
        votes_cast, outcome, segment = self.poll.ballots, self.outcome, self.poll.segments.of_candidate
        votes = np.zeros(len(segment), VOTE_DTYPE)
        votes["segment"], votes["box_overlap"] = segment, shapes.overlap
        votes["kept"], votes["support"] = outcome.accepted[segment], outcome.support[segment]
        votes["looked"] = outcome.looked[segment]
        # Where gold is only supposed to have looked, it wins the vote, but an expert may still be asked.
        votes["by_gold"] = (
            group_sums(votes_cast.segment, votes_cast.gold & (votes_cast.attention == 1)) > 0
        )[segment]
        for name in ("fewest", "most", "occlusion_differs", "attributes_differ"):
            votes[name] = getattr(self.fields, name)
        return votes

    def _choose_readings(
        self, votes: NDArray[np.void], shapes: FusedShapes, fish: Ints, sources: NDArray
    ) -> None:
        """Changes `votes` so that either a shoal or its single fish are kept, and not both."""
        if len(self.marks.people) < 2 or self.fields.counts.max() < 2:
            return
        rows = np.flatnonzero(votes["kept"] & ~votes["by_gold"])
        name = number_taxa(each.taxon for each in self.names)[fish[rows]]
        frame, boxes, counts = self.poll.candidates.frame[rows], shapes.boxes[rows], self.fields.counts[rows]
        superseded, most = choose_shoal_or_singles(
            frame, boxes, counts, name, votes["support"][rows], sources[rows]
        )
        votes["superseded"][rows], votes["kept"][rows] = superseded, ~superseded
        votes["most"][rows] = np.where(superseded, most, np.maximum(most, votes["most"][rows]))

    def _sources_by_stretch(self) -> NDArray[np.object_]:
        """For each stretch, a tuple of the tracks that pass through it."""
        marks, passes = self.marks, self.poll.passes
        of_track = [
            SourceTrack(marks.opinions[author].key, track.key, track.taxon)
            for author, track in zip(marks.opinion_of_track.tolist(), marks.tracks, strict=True)
        ]
        counted_passes = np.flatnonzero(self.poll.counted[passes.enter])
        counted_passes = counted_passes[
            np.argsort(marks.opinion_of_track[passes.track[counted_passes]], kind="stable")
        ]
        found: list[tuple[SourceTrack, ...]] = [()] * len(self.linked.fish_of_stretch)
        for stretch, track in zip(
            passes.stretch[counted_passes].tolist(), passes.track[counted_passes].tolist(), strict=True
        ):
            found[stretch] += (of_track[track],)
        return object_array(found)

    def _dissent_by_segment(self) -> NDArray[np.object_]:
        """For each segment, a tuple of the keys of the opinions that voted against it."""
        votes_cast, keys = self.poll.ballots, [opinion.key for opinion in self.marks.opinions]
        found: list[tuple[str, ...]] = [()] * len(self.poll.segments)
        silent = ~votes_cast.marked
        for segment, opinion in zip(
            votes_cast.segment[silent].tolist(), votes_cast.opinion[silent].tolist(), strict=True
        ):
            found[segment] += (keys[opinion],)
        return object_array(found)

    def _vote_on_track_attributes(self) -> dict[int, tuple[Attributes, bool]]:
        """For each fish, its winning attributes and whether any was contested.

        A track votes only on the fish that it spends most of its time on.
        """
        marks, passes = self.marks, self.poll.passes
        described = np.array([bool(track.attributes) for track in marks.tracks])
        described_passes = np.flatnonzero(described[passes.track] & self.poll.counted[passes.enter])
        fish, track, which = distinct_pairs(
            self.linked.fish_of_stretch[passes.stretch[described_passes]], passes.track[described_passes]
        )
        frames: Floats = group_sums(which, passes.length[described_passes])
        weight = group_sums(
            which, self.linked.weight[passes.enter[described_passes]] * passes.length[described_passes]
        )
        first = marks.track_starts[track]
        voter = distinct_pairs(fish, marks.person[first])[2]
        strength = weight / group_sums(voter, frames)[voter]  # a track in pieces is one vote
        mostly_here = 2 * frames >= np.diff(marks.track_starts)[track]
        voting = mostly_here & (
            marks.gold[first] | (group_sums(fish, marks.gold[first] & mostly_here)[fish] == 0)
        )
        votes = defaultdict(list)
        for row in np.flatnonzero(voting).tolist():
            votes[int(fish[row])].append((marks.tracks[track[row]].attributes, float(strength[row])))
        return {number: vote_on_attributes(each) for number, each in votes.items()}


def combined_survey(
    opinions: Sequence[Opinion], contributions: Mapping[str, Contribution], found: Collection[str | None]
) -> Annotation:
    """What the people surveyed between them, as an annotation with no tracks.

    It has the frames that were marked in full, those that were only watched, and their common scope. Where
    people split the species between them, a frame counts once every species `found` was done on it.
    """
    work = [(o.annotation, part) for o in opinions if not (part := contributions[o.key]).ignored]
    scope, listed = _widest_scope(work)

    def frames(frames_of: Callable[[Contribution], Coverage]) -> Coverage:
        done = Coverage.union(frames_of(part) for _, part in work)
        for taxon in found if any(part.only_taxa for _, part in work) else ():
            if taxon and scope.includes(taxon, listed):
                done &= Coverage.union(
                    frames_of(its_part)
                    for given, its_part in work
                    if given.seeks(taxon) and its_part.includes_taxon(taxon)
                )
        return done

    marked = frames(lambda part: part.marked)
    return Annotation((), marked, scope, listed, watched_only=frames(lambda part: part.watched) - marked)


def _widest_scope(work: Sequence[tuple[Annotation, Contribution]]) -> tuple[Scope, frozenset[str]]:
    """The widest scope, and its listed taxa, that holds on every frame that anybody watched."""
    if len(work) == 1:
        return work[0][0].scope, work[0][0].scope_taxa
    watched = Coverage.union(part.watched for _, part in work)

    def everywhere(holds: Callable[[Annotation], bool]) -> bool:
        return Coverage.union(part.watched for given, part in work if holds(given)) == watched

    def sought_everywhere(taxon: str | None) -> bool:
        return everywhere(lambda given: given.seeks(taxon))

    if sought_everywhere(None):
        return Scope.ALL, frozenset()
    if everywhere(lambda given: given.scope != Scope.LISTED):
        return Scope.IDENTIFIABLE, frozenset()
    return Scope.LISTED, frozenset(
        filter(sought_everywhere, {t for given, _ in work for t in given.scope_taxa})
    )
