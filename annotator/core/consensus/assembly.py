"""Turns the outcome of a poll into fish, each with its fused shapes, its fields and its vote."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.consensus import naming
from annotator.core.consensus.arrays import batches, distinct_pairs, objects, run_starts, sums
from annotator.core.consensus.fields import Attributes, Fields, vote_on_attributes, vote_on_fields
from annotator.core.consensus.marks import name_numbers
from annotator.core.consensus.shapes import Shapes, fuse_shapes, usual_offsets
from annotator.core.consensus.shoals import choose_readings
from annotator.core.consensus.values import VOTE, FusedTrack, Hand, Source
from annotator.core.consensus.voting import Judgement, Linked, Outcome, Poll
from annotator.core.progress import Progress

OUTVOTED_READING = 0.4  # the confidence in a shoal that lost to its own fish, or in fish that lost to it
MARKS_AT_ONCE = 50_000


class Assembly:
    """Builds the fused tracks from a decided poll.

    Where a candidate has a gold mark, only gold decides its shape and its fields.
    """

    def __init__(
        self, poll: Poll, linked: Linked, outcome: Outcome, ancestry: Mapping[str, Sequence[str]]
    ) -> None:
        self.poll, self.linked, self.outcome = poll, linked, outcome
        self.marks, self.candidate = poll.marks, poll.candidates.of_mark
        self.names = [naming.settle(shares, ancestry) for shares in linked.name_shares]
        gold = self.marks.gold
        self.decides_shape = poll.counted & (gold | (sums(self.candidate, gold)[self.candidate] == 0))

    def measure_hands(self, judgement: Judgement) -> dict[str, Hand]:
        """Measures the weight and the habit of each person's drawing."""
        marks, weight = self.marks, judgement.rates.trust() / judgement.error
        rows = self.poll.sampled_marks[0][self.decides_shape[self.poll.sampled_marks[0]]]
        groups, person = np.unique(self.candidate[rows], return_inverse=True)[1], marks.person[rows]
        row_weights = self.linked.weight[rows] / judgement.error[person]
        habits = usual_offsets(groups, marks.box[rows], row_weights, person, len(marks.people))
        return {
            name: Hand(float(f"{weight[number]:.6g}"), tuple((habits[number].round(6) + 0.0).tolist()))
            for number, name in enumerate(marks.people)
        }

    def fuse_all_shapes(
        self, hands: Mapping[str, Hand], earlier: Shapes | None, in_memo: Ints, progress: Progress
    ) -> Shapes:
        """Fuses the shape of each candidate. With no `hands`, everybody counts the same.

        `in_memo` gives each candidate's row in the `earlier` shapes, or -1. Those that have one are not fused
        again.
        """
        marks, count = self.marks, len(in_memo)
        shapes = Shapes(np.empty((count, 4)), np.full(count, None), np.empty(count))
        known = (in_memo >= 0) & (earlier is not None)
        for name, column in vars(earlier).items() if earlier else ():
            getattr(shapes, name)[known] = column[in_memo[known]]

        hand_of_person = [hands.get(person, Hand(1.0, (0.0,) * 4)) for person in marks.people]
        rows = np.flatnonzero(self.decides_shape & ~known[self.candidate])
        weight = np.where(
            marks.gold[rows], 1, np.array([hand.weight for hand in hand_of_person])[marks.person[rows]]
        )
        weight *= np.array([opinion.weight for opinion in marks.opinions])[marks.opinion[rows]]
        weight *= self.poll.own_share[rows]
        # The heaviest mark goes first, because the first contour is kept where they share no area.
        order = np.lexsort((-weight, self.candidate[rows]))
        rows, weight = rows[order], weight[order]
        habits = np.array([hand.habit for hand in hand_of_person])
        for part in batches(self.candidate[rows], MARKS_AT_ONCE):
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
    def fields(self) -> Fields:
        rows = np.flatnonzero(self.decides_shape)
        return vote_on_fields(self.marks, rows, self.candidate[rows], self.linked.weight[rows])

    def measure_agreement(self) -> float | None:
        """How often a fish that one person marked was marked, and counted alike, by another who looked."""
        segment = self.poll.segments.of_candidate
        support, looked = self.outcome.support[segment], self.outcome.looked[segment]
        chances = (support * (looked - 1)).sum()
        return float((support * (support - 1)) @ self.fields.count_agreement / chances) if chances else None

    def build_tracks(self, shapes: Shapes) -> tuple[FusedTrack, ...]:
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
        confidence[votes["superseded"]] = OUTVOTED_READING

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

    def _tabulate_votes(self, shapes: Shapes) -> NDArray[np.void]:
        votes_cast, outcome, segment = self.poll.ballots, self.outcome, self.poll.segments.of_candidate
        votes = np.zeros(len(segment), VOTE)
        votes["segment"], votes["box_overlap"] = segment, shapes.overlap
        votes["kept"], votes["support"] = outcome.accepted[segment], outcome.support[segment]
        votes["looked"] = outcome.looked[segment]
        # Where gold is only supposed to have looked, it wins the vote, but an expert may still be asked.
        votes["by_gold"] = (sums(votes_cast.segment, votes_cast.gold & (votes_cast.attention == 1)) > 0)[
            segment
        ]
        for name in ("fewest", "most", "occlusion_differs", "attributes_differ"):
            votes[name] = getattr(self.fields, name)
        return votes

    def _choose_readings(self, votes: NDArray[np.void], shapes: Shapes, fish: Ints, sources: NDArray) -> None:
        """Changes `votes` so that either a shoal or its single fish are kept, and not both."""
        if len(self.marks.people) < 2 or self.fields.counts.max() < 2:
            return
        rows = np.flatnonzero(votes["kept"] & ~votes["by_gold"])
        name = name_numbers(each.taxon for each in self.names)[fish[rows]]
        frame, boxes, counts = self.poll.candidates.frame[rows], shapes.boxes[rows], self.fields.counts[rows]
        superseded, most = choose_readings(frame, boxes, counts, name, votes["support"][rows], sources[rows])
        votes["superseded"][rows], votes["kept"][rows] = superseded, ~superseded
        votes["most"][rows] = np.where(superseded, most, np.maximum(most, votes["most"][rows]))

    def _sources_by_stretch(self) -> NDArray[np.object_]:
        """For each stretch, a tuple of the tracks that pass through it."""
        marks, passes = self.marks, self.poll.passes
        of_track = [
            Source(marks.opinions[author].key, track.key, track.taxon)
            for author, track in zip(marks.opinion_of_track.tolist(), marks.tracks, strict=True)
        ]
        counted_passes = np.flatnonzero(self.poll.counted[passes.enter])
        counted_passes = counted_passes[
            np.argsort(marks.opinion_of_track[passes.track[counted_passes]], kind="stable")
        ]
        found: list[tuple[Source, ...]] = [()] * len(self.linked.fish_of_stretch)
        for stretch, track in zip(
            passes.stretch[counted_passes].tolist(), passes.track[counted_passes].tolist(), strict=True
        ):
            found[stretch] += (of_track[track],)
        return objects(found)

    def _dissent_by_segment(self) -> NDArray[np.object_]:
        """For each segment, a tuple of the keys of the opinions that voted against it."""
        votes_cast, keys = self.poll.ballots, [opinion.key for opinion in self.marks.opinions]
        found: list[tuple[str, ...]] = [()] * len(self.poll.segments)
        silent = ~votes_cast.marked
        for segment, opinion in zip(
            votes_cast.segment[silent].tolist(), votes_cast.opinion[silent].tolist(), strict=True
        ):
            found[segment] += (keys[opinion],)
        return objects(found)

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
        frames: Floats = sums(which, passes.length[described_passes])
        weight = sums(
            which, self.linked.weight[passes.enter[described_passes]] * passes.length[described_passes]
        )
        first = marks.track_starts[track]
        voter = distinct_pairs(fish, marks.person[first])[2]
        strength = weight / sums(voter, frames)[voter]  # a track in pieces is one vote
        mostly_here = 2 * frames >= np.diff(marks.track_starts)[track]
        voting = mostly_here & (marks.gold[first] | (sums(fish, marks.gold[first] & mostly_here)[fish] == 0))
        votes = defaultdict(list)
        for row in np.flatnonzero(voting).tolist():
            votes[int(fish[row])].append((marks.tracks[track[row]].attributes, float(strength[row])))
        return {number: vote_on_attributes(each) for number, each in votes.items()}
