"""What one person's marks show of how they worked, before anybody else's are looked at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotator.core.annotation import Annotation, Bools, Ints, Marking, Track
from annotator.core.coverage import Coverage
from annotator.core.survey.maxn import sightings, totals

FOLLOWED_FRAMES = 4  # a species that is marked on this many frames in a row is being followed
# Somebody counts peaks if, for this share of their species, their last count is also their highest.
RISING_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class Footprint:
    """What one opinion's own marks show of how its author worked."""

    marked: Coverage  # the frames with any mark
    counts: Mapping[str | None, tuple[Ints, Ints]]  # by taxon: the frames that it is on, and its fish on each
    follows: bool  # they follow fish from frame to frame, and do not just mark single frames
    # The taxa that they mark on single frames only, even if they follow others.
    counted_taxa: frozenset[str | None]
    counts_peaks: bool  # their single frames are meant to be those with the most fish

    @classmethod
    def from_annotation(cls, annotation: Annotation) -> Self:
        counts = totals(sightings(annotation.tracks))
        marked = Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *(f for f, _ in counts.values())]))
        if annotation.marking in (Marking.EVERY_FISH, Marking.PICTURES):
            return cls(marked, counts, True, frozenset(), False)
        if annotation.marking == Marking.PEAKS:
            return cls(marked, counts, False, frozenset(counts), True)

        runs = {taxon: _run_lengths(frames, annotation) for taxon, (frames, _) in counts.items()}
        # A run counts only up to FOLLOWED_FRAMES, so that one long track does not decide.
        lengths = np.minimum(np.concatenate([np.empty(0), *runs.values()]), FOLLOWED_FRAMES)
        follows = bool(2 * lengths[lengths == FOLLOWED_FRAMES].sum() >= lengths.sum())
        counted = frozenset(
            taxon_name for taxon_name, taxon_runs in runs.items() if not follows or taxon_runs.max() == 1
        )
        rising = sum(fish[-1] == fish.max() for _, fish in counts.values())
        return cls(marked, counts, follows, counted, not follows and rising >= RISING_SHARE * len(counts))

    @property
    def taxa(self) -> frozenset[str]:
        return frozenset(filter(None, self.counts))

    def peak_count(self, taxon: str | None) -> int:
        return int(self.counts[taxon][1].max()) if taxon in self.counts else 0

    def count_on_frames(self, taxon: str | None, frames: Ints) -> Ints:
        """How many of the taxon are marked on each of these frames."""
        if taxon not in self.counts:
            return np.zeros(len(frames), np.int64)
        own, fish = self.counts[taxon]
        rows = np.searchsorted(own, frames).clip(max=len(own) - 1)
        return fish[rows] * (own[rows] == frames)

    def encloses(self, track: Track) -> Bools:
        """For each of a track's frames, whether it lies within the frames and species of this work."""
        if track.taxon in self.counted_taxa:
            return self.count_on_frames(track.taxon, track.frames) > 0
        known = track.taxon is None or track.taxon in self.counts or not self.taxa
        return (self.marked.hull if self.follows else self.marked).contains(track.frames) & known


def _run_lengths(frames: Ints, annotation: Annotation) -> Ints:
    """The length of each run of consecutive frames.

    A file made at 5 frames a second follows its fish although it skips the video's frames in between. So
    where the coverage is a guess, only the covered frames are counted.
    """
    if annotation.coverage_is_guess and len(annotation.coverage.ranges) > 1:
        frames = np.searchsorted(annotation.coverage.frames(), frames)
    return np.diff(Coverage.of_frames(frames).ranges).ravel()


def as_surveyed(annotation: Annotation) -> Annotation:
    """One person's work, with a coverage that can be exported.

    If they only counted on single frames, the frames in between were watched but are not known to be empty.
    """
    footprint = Footprint.from_annotation(annotation)
    if footprint.follows:
        return annotation
    return replace(annotation, coverage=footprint.marked, watched_only=annotation.coverage - footprint.marked)
