"""What one person's marks show of how they worked, before anybody else's are looked at."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from annotator.core.annotation import Annotation, Bools, Ints, Marking, Track
from annotator.core.coverage import Coverage
from annotator.core.survey.maxn import sightings, totals

FOLLOWED_FRAMES = 4  # a species that is marked on this many frames in a row is being followed
RISING_SHARE = 2 / 3  # of their species, for which a counter's last count is also their highest


@dataclass(frozen=True, eq=False)
class Footprint:
    marked: Coverage  # the frames with any mark
    counts: Mapping[str | None, tuple[Ints, Ints]]  # by taxon: the frames that it is on, and its fish on each
    follows: bool  # fish from frame to frame, as against marking single frames
    counted_taxa: frozenset[str | None]  # those marked on single frames only, even by somebody who follows
    counts_peaks: bool  # their single frames are meant to be those with most fish

    @classmethod
    def of(cls, annotation: Annotation) -> Self:
        counts = totals(sightings(annotation.tracks))
        marked = Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *(f for f, _ in counts.values())]))
        if annotation.marking in (Marking.EVERY_FISH, Marking.PICTURES):
            return cls(marked, counts, True, frozenset(), False)
        if annotation.marking == Marking.PEAKS:
            return cls(marked, counts, False, frozenset(counts), True)

        runs = {taxon: _run_lengths(frames, annotation) for taxon, (frames, _) in counts.items()}
        # Runs count up to the length that makes them long, so that one long track does not decide.
        lengths = np.minimum(np.concatenate([np.empty(0), *runs.values()]), FOLLOWED_FRAMES)
        follows = bool(2 * lengths[lengths == FOLLOWED_FRAMES].sum() >= lengths.sum())
        counted = frozenset(t for t, own in runs.items() if not follows or own.max() == 1)
        rising = sum(fish[-1] == fish.max() for _, fish in counts.values())
        return cls(marked, counts, follows, counted, not follows and rising >= RISING_SHARE * len(counts))

    @property
    def taxa(self) -> frozenset[str]:
        return frozenset(filter(None, self.counts))

    def peak(self, taxon: str | None) -> int:
        return int(self.counts[taxon][1].max()) if taxon in self.counts else 0

    def fish_on(self, taxon: str | None, frames: Ints) -> Ints:
        """How many of the taxon are marked on each of these frames."""
        if taxon not in self.counts:
            return np.zeros(len(frames), np.int64)
        own, fish = self.counts[taxon]
        rows = np.searchsorted(own, frames).clip(max=len(own) - 1)
        return fish[rows] * (own[rows] == frames)

    def encloses(self, track: Track) -> Bools:
        """For each of a track's frames, whether it is within this work, by time and by species."""
        if track.taxon in self.counted_taxa:
            return self.fish_on(track.taxon, track.frames) > 0
        known = track.taxon is None or track.taxon in self.counts or not self.taxa
        return (self.marked.hull if self.follows else self.marked).contains(track.frames) & known


def _run_lengths(frames: Ints, annotation: Annotation) -> Ints:
    """A file made at 5 frames a second follows its fish though it skips the video's frames in between."""
    if annotation.coverage_is_guess and len(annotation.coverage.ranges) > 1:
        frames = np.searchsorted(annotation.coverage.frames(), frames)
    return np.diff(Coverage.of_frames(frames).ranges).ravel()


def as_surveyed(annotation: Annotation) -> Annotation:
    """One person's work with a coverage that can be exported: frames between their counts are not empty."""
    footprint = Footprint.of(annotation)
    if footprint.follows:
        return annotation
    return replace(annotation, coverage=footprint.marked, watched_only=annotation.coverage - footprint.marked)
