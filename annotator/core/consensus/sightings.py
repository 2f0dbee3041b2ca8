"""A consensus in the form that rulings change: whole fish, with their voted-down frames."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from annotator.core.annotation import Bools, Track
from annotator.core.consensus.anchors import Path
from annotator.core.consensus.values import Consensus, FusedTrack, Source

BY_GOLD = 0  # in place of a ruling's number


class Question(StrEnum):
    PRESENCE = "presence"
    SPECIES = "species"
    SHAPE = "shape"
    IDENTITY = "identity"


@dataclass(eq=False, slots=True)
class Sighting:
    """One fish on one frame."""

    track: Track  # with `row`, its shape
    row: int
    kept: bool
    fused: FusedTrack | None = None  # with `fused_row`, its vote. None if nobody marked it.
    fused_row: int = 0
    answers: dict[Question, int] = field(default_factory=dict)  # the ruling that settles each

    def settle(self, question: Question, number: int) -> None:
        if number != BY_GOLD or question not in self.answers:
            self.answers[question] = number

    @property
    def vote(self) -> tuple[int, int, tuple[Source, ...]]:
        """Support, looked and sources."""
        fused, row = self.fused, self.fused_row
        return (int(fused.support[row]), int(fused.looked[row]), fused.sources[row]) if fused else (0, 0, ())

    @property
    def as_fused(self) -> tuple[Track, int]:
        return (self.fused.track, self.fused_row) if self.fused else (self.track, self.row)


@dataclass(eq=False)
class Fish:
    """Sightings are made only when asked for, so that a fish which no ruling comes near costs nothing."""

    key: str
    taxon: str | None
    names: Mapping[str, float] = field(default_factory=dict)
    parts: list[tuple[FusedTrack, bool]] = field(default_factory=list)  # as fused, and whether kept
    touched: bool = False

    @cached_property
    def sightings(self) -> dict[int, Sighting]:
        return {
            frame: Sighting(part.track, row, kept, part, row)
            for part, kept in self.parts
            for row, frame in enumerate(part.track.frames.tolist())
        }

    @cached_property
    def path(self) -> Path:
        if not self.touched and len(self.parts) == 1:
            return Path.of(self.parts[0][0].track)
        frames = sorted(self.sightings)
        rows = [self.sightings[frame] for frame in frames]
        now = [each.track.boxes[each.row] for each in rows]
        fused = [track.boxes[row] for track, row in (each.as_fused for each in rows)]
        return Path(np.array(frames, dtype=np.int64), (np.array(now), np.array(fused)))

    def touch(self) -> None:
        """Call this whenever the sightings change."""
        self.touched = True
        vars(self).pop("path", None)

    def whole(self) -> tuple[FusedTrack, Bools]:
        """Every frame as it was fused, and which of them the vote kept."""
        if len(self.parts) == 1:
            return self.parts[0][0], np.full(len(self.parts[0][0].track), self.parts[0][1])
        rows = Fish(self.key, self.taxon, parts=self.parts).sightings
        return self._joined(rows), np.array([rows[frame].kept for frame in sorted(rows)])

    def result(self) -> tuple[FusedTrack, Bools] | None:
        """The frames that are kept, and which of them an expert ruled on."""
        if not self.touched:
            return next(((part, np.zeros(len(part.track), bool)) for part, kept in self.parts if kept), None)
        rows = {frame: each for frame, each in sorted(self.sightings.items()) if each.kept}
        ruled = np.array([any(each.answers.values()) for each in rows.values()])
        return (self._joined(rows), ruled) if rows else None

    def _joined(self, sightings: Mapping[int, Sighting]) -> FusedTrack:
        frames = sorted(sightings)
        rows = [sightings[frame] for frame in frames]
        shapes = [(each.track, each.row) for each in rows]
        fused = [each.as_fused for each in rows]
        track = Track.of(
            frames,
            [track.boxes[row] for track, row in shapes],
            [track.contours[row] for track, row in shapes],
            origins=[track.origins[row] for track, row in shapes],
            occluded=[track.occluded[row] for track, row in shapes],
            certainty=[
                1 if Question.PRESENCE in each.answers else track.certainty[row]
                for each, (track, row) in zip(rows, fused, strict=True)
            ],
            # A redrawn shape keeps the count and attributes that it does not mention.
            counts=[
                new.counts[i] if new.counts[i] != 1 else old.counts[j]
                for (new, i), (old, j) in zip(shapes, fused, strict=True)
            ],
            object_attributes=[
                new.object_attributes[i] or old.object_attributes[j]
                for (new, i), (old, j) in zip(shapes, fused, strict=True)
            ],
            attributes=fused[0][0].attributes,
        )
        support, looked, sources = zip(*(each.vote for each in rows), strict=True)
        named = replace(track, key=self.key, taxon=self.taxon)
        return FusedTrack(named, np.array(support), np.array(looked), sources, self.names)


def fish_of(consensus: Consensus) -> list[Fish]:
    parts = defaultdict(list)
    for kept, tracks in ((True, consensus.accepted), (False, consensus.rejected)):
        for fused in tracks:
            parts[fused.track.key].append((fused, kept))
    return [Fish(key, own[0][0].track.taxon, own[0][0].names, own) for key, own in parts.items()]
