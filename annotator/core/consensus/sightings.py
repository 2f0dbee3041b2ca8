"""A consensus in the form that rulings change: whole fish, with their voted-down frames."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from annotator.core.annotation import Track
from annotator.core.consensus.values import Consensus, FusedTrack, Source
from annotator.core.same_fish import FishPath

BY_GOLD = 0  # stands in place of a ruling's number for what a gold stretch settled


class Question(StrEnum):
    """What an expert can be asked about a fish."""

    PRESENCE = "presence"
    SPECIES = "species"
    SHAPE = "shape"
    IDENTITY = "identity"
    COUNT = "count"
    OCCLUSION = "occlusion"
    ATTRIBUTES = "attributes"


FIELDS = frozenset({Question.COUNT, Question.OCCLUSION, Question.ATTRIBUTES})


def amended(attributes: Mapping[str, Any] | None, changes: Mapping[str, Any] | None) -> dict[str, Any]:
    """The attributes with the changes made. A change to None removes the attribute."""
    merged = {**(attributes or {}), **(changes or {})}
    return {name: value for name, value in merged.items() if value is not None or name not in (changes or {})}


@dataclass(eq=False, slots=True)
class Sighting:
    """One fish on one frame, as the rulings so far have left it."""

    track: Track  # its shape is row `row` of this track
    row: int
    kept: bool
    count: int
    occluded: bool
    attributes: Mapping[str, Any] | None
    fused: FusedTrack | None = None  # its vote is row `fused_row` of this. None if nobody marked it.
    fused_row: int = 0
    # By question, the number of the ruling that settles it.
    answers: dict[Question, int] = field(default_factory=dict)

    @classmethod
    def from_row(cls, track: Track, row: int, fused: FusedTrack | None = None) -> "Sighting":
        fields = int(track.counts[row]), bool(track.occluded[row]), track.object_attributes[row]
        return cls(track, row, fused is None or bool(fused.kept[row]), *fields, fused, row)

    def mark_settled(self, question: Question, number: int) -> None:
        """Notes which ruling settles a question. Gold does not take the place of a ruling here."""
        if number != BY_GOLD or question not in self.answers:
            self.answers[question] = number

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.fused.sources[self.fused_row] if self.fused else ()

    @property
    def as_fused(self) -> tuple[Track, int]:
        """The track and the row of its shape before any ruling redrew it."""
        return (self.fused.track, self.fused_row) if self.fused else (self.track, self.row)


@dataclass(eq=False)
class Fish:
    """One fish under review.

    Its objects are made only when they are asked for, so a fish that no ruling comes near costs nothing.
    """

    key: str
    taxon: str | None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    fused: FusedTrack | None = None  # None if it comes from a ruling
    touched: bool = False  # whether a ruling or gold may have changed it

    @cached_property
    def sightings(self) -> dict[int, Sighting]:
        if (fused := self.fused) is None:
            return {}
        return {
            frame: Sighting.from_row(fused.track, row, fused)
            for row, frame in enumerate(fused.track.frames.tolist())
        }

    @cached_property
    def path(self) -> FishPath:
        if self.fused and not self.touched:
            return FishPath.from_track(self.fused.track)
        frames = sorted(self.sightings)
        rows = [self.sightings[frame] for frame in frames]
        now = [each.track.boxes[each.row] for each in rows]
        fused = [track.boxes[row] for track, row in (each.as_fused for each in rows)]
        return FishPath(np.array(frames, dtype=np.int64), (np.array(now), np.array(fused)))

    def touch(self) -> None:
        """Call this whenever the sightings change."""
        self.touched = True
        vars(self).pop("path", None)

    def kept_track(self) -> FusedTrack | None:
        """The fish on the frames that are kept, or None if there are none."""
        if self.fused and not self.touched:
            return self.fused.kept_part
        kept = {frame: each for frame, each in sorted(self.sightings.items()) if each.kept}
        if not (rows := list(kept.values())):
            return None
        track = Track.of(
            list(kept),
            [each.track.boxes[each.row] for each in rows],
            [each.track.contours[each.row] for each in rows],
            origins=[each.track.origins[each.row] for each in rows],
            occluded=[each.occluded for each in rows],
            certainty=[
                1 if Question.PRESENCE in each.answers else each.as_fused[0].certainty[each.as_fused[1]]
                for each in rows
            ],
            counts=[each.count for each in rows],
            object_attributes=[each.attributes or None for each in rows],
            taxon=self.taxon,
            key=self.key,
            attributes=self.attributes,
        )
        result = replace(FusedTrack.unopposed(track), names=self.fused.names if self.fused else {})
        for row, each in enumerate(rows):
            if each.fused:
                result.votes[row], result.sources[row] = each.fused.votes[each.fused_row], each.sources
                result.dissent[row] = each.fused.dissent[each.fused_row]
        votes = result.votes
        votes["kept"], votes["ruled"] = True, [any(each.answers.values()) for each in rows]
        counted = np.array([Question.COUNT in each.answers for each in rows]) | votes["superseded"]
        votes["fewest"][counted] = votes["most"][counted] = track.counts[counted]
        votes["occlusion_differs"] &= np.array([Question.OCCLUSION not in each.answers for each in rows])
        votes["attributes_differ"] &= np.array([Question.ATTRIBUTES not in each.answers for each in rows])
        return result


def fish_of(consensus: Consensus) -> list[Fish]:
    return [Fish(each.track.key, each.track.taxon, each.track.attributes, each) for each in consensus.fish]
