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
from annotator.core.consensus.memo import Memo
from annotator.core.consensus.shapes import Shapes, fuse_shapes, usual_offsets
from annotator.core.consensus.shoals import choose_readings
from annotator.core.consensus.values import VOTE, FusedTrack, Hand, Source
from annotator.core.consensus.voting import Judgement, Linked, Outcome, Poll
from annotator.core.progress import Progress

OUTVOTED_READING = 0.4  # the confidence in a shoal that lost to its own fish, or in fish that lost to it
MARKS_AT_ONCE = 50_000


class Assembly:
    def __init__(
        self, poll: Poll, linked: Linked, outcome: Outcome, ancestry: Mapping[str, Sequence[str]]
    ) -> None:
        self.poll, self.linked, self.outcome = poll, linked, outcome
        self.marks, self.candidate = poll.marks, poll.candidates.of_mark
        self.names = [naming.settle(shares, ancestry) for shares in linked.names]
        gold = self.marks.gold
        self.has_say = poll.counted & (gold | (sums(self.candidate, gold)[self.candidate] == 0))

    def measure_hands(self, judgement: Judgement) -> dict[str, Hand]:
        marks, weight = self.marks, judgement.rates.trust() / judgement.error
        rows = self.poll.sample[0][self.has_say[self.poll.sample[0]]]
        groups, person = np.unique(self.candidate[rows], return_inverse=True)[1], marks.person[rows]
        say = self.linked.weight[rows] / judgement.error[person]
        habits = usual_offsets(groups, marks.box[rows], say, person, len(marks.people))
        return {
            name: Hand(float(f"{weight[number]:.6g}"), tuple((habits[number].round(6) + 0.0).tolist()))
            for number, name in enumerate(marks.people)
        }

    def shapes(
        self, hands: Mapping[str, Hand], memo: Memo | None, in_memo: Ints, progress: Progress
    ) -> Shapes:
        """Fused afresh, except for the candidates that `memo` has. With no `hands`, everybody is equal."""
        marks, count = self.marks, len(in_memo)
        shapes = Shapes(np.empty((count, 4)), np.full(count, None), np.empty(count))
        known = (in_memo >= 0) & (memo is not None)
        for name, column in vars(memo.shapes).items() if memo else ():
            getattr(shapes, name)[known] = column[in_memo[known]]

        own = [hands.get(person, Hand(1.0, (0.0,) * 4)) for person in marks.people]
        rows = np.flatnonzero(self.has_say & ~known[self.candidate])
        weight = np.where(marks.gold[rows], 1, np.array([hand.weight for hand in own])[marks.person[rows]])
        weight *= np.array([opinion.weight for opinion in marks.opinions])[marks.opinion[rows]]
        weight *= self.poll.voice[rows]
        order = np.lexsort((-weight, self.candidate[rows]))  # where contours share nothing, the first stands
        rows, weight = rows[order], weight[order]
        habits = np.array([hand.habit for hand in own])
        for part in batches(self.candidate[rows], MARKS_AT_ONCE):
            some = rows[part]
            numbers, groups = np.unique(self.candidate[some], return_inverse=True)
            offsets = habits[marks.person[some]] * ~marks.gold[some, None] if hands else None
            rings = [marks.contours[row] for row in some.tolist()]
            for name, column in vars(
                fuse_shapes(groups, marks.box[some], rings, weight[part], offsets)
            ).items():
                getattr(shapes, name)[numbers] = column
            progress(part.stop / len(rows))
        return shapes

    @cached_property
    def fields(self) -> Fields:
        rows = np.flatnonzero(self.has_say)
        return vote_on_fields(self.marks, rows, self.candidate[rows], self.linked.weight[rows])

    def agreement(self) -> float | None:
        """How often a fish that one person marked was marked, and counted alike, by another who looked."""
        segment = self.poll.segments.of_candidate
        support, looked = self.outcome.support[segment], self.outcome.looked[segment]
        chances = (support * (looked - 1)).sum()
        return float((support * (support - 1)) @ self.fields.count_agreement / chances) if chances else None

    def fish(self, shapes: Shapes) -> tuple[FusedTrack, ...]:
        """Those that the vote kept come first, in order of arrival, and are numbered so."""
        marks, fields, frame = self.marks, self.fields, self.poll.candidates.frame
        segment = self.poll.segments.of_candidate
        fish, confidence = self.linked.of_segment[segment], self.outcome.confidence[segment]
        sources, dissent = self._sources()[self.poll.candidates.stretch], self._dissent()[segment]
        votes = self._votes(shapes)
        self._choose_readings(votes, shapes, fish, sources)
        confidence[votes["superseded"]] = OUTVOTED_READING

        order = np.lexsort((frame, fish))
        frame, confidence = frame[order], confidence[order]
        votes, sources, dissent = votes.take(order), sources[order], dissent[order]
        spans = list(pairwise([*np.flatnonzero(run_starts(fish[order])).tolist(), len(order)]))
        arrival = np.full(len(spans), np.inf)
        np.minimum.at(arrival, fish[order][votes["kept"]], frame[votes["kept"]].astype(np.float64))
        first = order[[start for start, _ in spans]]
        described = self._track_attributes()
        boxes, origins = shapes.boxes.take(order, axis=0), fields.origins[order]
        occluded, counts = fields.occluded[order], fields.counts[order]
        contours, attributes = (tuple(each[order].tolist()) for each in (shapes.contours, fields.attributes))

        found = []
        for place, number in enumerate(np.lexsort((first, arrival)).tolist(), 1):
            rows, name = slice(*spans[number]), self.names[number]
            own, differ = described.get(number, ({}, False))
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
                attributes=own,
            )
            found.append(FusedTrack(track, votes[rows], sources[rows], dissent[rows], name.shares))
        return tuple(found)

    def _votes(self, shapes: Shapes) -> NDArray[np.void]:
        cast, outcome, segment = self.poll.ballots, self.outcome, self.poll.segments.of_candidate
        votes = np.zeros(len(segment), VOTE)
        votes["segment"], votes["box_overlap"] = segment, shapes.overlap
        votes["kept"], votes["support"] = outcome.accepted[segment], outcome.support[segment]
        votes["looked"] = outcome.looked[segment]
        # Where we only suppose that gold looked, it prevails, but an expert may still be asked.
        votes["by_gold"] = (sums(cast.segment, cast.gold & (cast.attention == 1)) > 0)[segment]
        for name in ("fewest", "most", "occlusion_differs", "attributes_differ"):
            votes[name] = getattr(self.fields, name)
        return votes

    def _choose_readings(self, votes: NDArray[np.void], shapes: Shapes, fish: Ints, sources: NDArray) -> None:
        """Leaves in `votes` only one of a shoal and its single fish."""
        if len(self.marks.people) < 2 or self.fields.counts.max() < 2:
            return
        rows = np.flatnonzero(votes["kept"] & ~votes["by_gold"])
        name = name_numbers(each.taxon for each in self.names)[fish[rows]]
        frame, boxes, counts = self.poll.candidates.frame[rows], shapes.boxes[rows], self.fields.counts[rows]
        superseded, most = choose_readings(frame, boxes, counts, name, votes["support"][rows], sources[rows])
        votes["superseded"][rows], votes["kept"][rows] = superseded, ~superseded
        votes["most"][rows] = np.where(superseded, most, np.maximum(most, votes["most"][rows]))

    def _sources(self) -> NDArray[np.object_]:
        """By stretch."""
        marks, passes = self.marks, self.poll.passes
        of_track = [
            Source(marks.opinions[author].key, track.key, track.taxon)
            for author, track in zip(marks.authors.tolist(), marks.tracks, strict=True)
        ]
        own = np.flatnonzero(self.poll.counted[passes.enter])
        own = own[np.argsort(marks.authors[passes.track[own]], kind="stable")]
        found: list[tuple[Source, ...]] = [()] * len(self.linked.of_stretch)
        for stretch, track in zip(passes.stretch[own].tolist(), passes.track[own].tolist(), strict=True):
            found[stretch] += (of_track[track],)
        return objects(found)

    def _dissent(self) -> NDArray[np.object_]:
        """By segment."""
        cast, keys = self.poll.ballots, [opinion.key for opinion in self.marks.opinions]
        found: list[tuple[str, ...]] = [()] * len(self.poll.segments)
        silent = ~cast.marked
        for segment, opinion in zip(
            cast.segment[silent].tolist(), cast.opinion[silent].tolist(), strict=True
        ):
            found[segment] += (keys[opinion],)
        return objects(found)

    def _track_attributes(self) -> dict[int, tuple[Attributes, bool]]:
        """By fish. A track has its say on the fish that it spends most of its time on."""
        marks, passes = self.marks, self.poll.passes
        described = np.array([bool(track.attributes) for track in marks.tracks])
        own = np.flatnonzero(described[passes.track] & self.poll.counted[passes.enter])
        fish, track, which = distinct_pairs(self.linked.of_stretch[passes.stretch[own]], passes.track[own])
        frames: Floats = sums(which, passes.length[own])
        weight = sums(which, self.linked.weight[passes.enter[own]] * passes.length[own])
        first = marks.starts[track]
        voter = distinct_pairs(fish, marks.person[first])[2]
        say = weight / sums(voter, frames)[voter]  # a track in pieces is one vote
        home = 2 * frames >= np.diff(marks.starts)[track]
        voting = home & (marks.gold[first] | (sums(fish, marks.gold[first] & home)[fish] == 0))
        said = defaultdict(list)
        for row in np.flatnonzero(voting).tolist():
            said[int(fish[row])].append((marks.tracks[track[row]].attributes, float(say[row])))
        return {number: vote_on_attributes(each) for number, each in said.items()}
