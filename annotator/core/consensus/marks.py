"""Everybody's objects as one table, with what each person's own marks show of how they worked.

The table's order depends on the marks and not on who made them.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any, Self

import numpy as np

from annotator.core.annotation import (
    Annotation,
    Bools,
    Contour,
    Coverage,
    Floats,
    Ints,
    Marking,
    Origin,
    Track,
)
from annotator.core.consensus.types import Opinion
from annotator.core.survey.maxn import count_by_frame, track_counts

FOLLOWED_FRAMES = 4  # a species that is marked on this many frames in a row is being followed
# Somebody counts peaks if, for this share of their species, their last count is also their highest.
RISING_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class MarkingPattern:
    """What one opinion's own marks show of how its author worked."""

    marked: Coverage  # the frames with any mark
    counts: Mapping[str | None, tuple[Ints, Ints]]  # by taxon: the frames that it is on, and its fish on each
    follows: bool  # they follow fish from frame to frame, and do not just mark single frames
    # The taxa that they mark on single frames only, even if they follow others.
    counted_taxa: frozenset[str | None]
    counts_peaks: bool  # their single frames are meant to be those with the most fish

    @classmethod
    def from_annotation(cls, annotation: Annotation) -> Self:
        counts = count_by_frame(track_counts(annotation.tracks))
        marked = Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *(f for f, _ in counts.values())]))
        if annotation.marking in (Marking.EVERY_FISH, Marking.PICTURES):
            return cls(marked, counts, True, frozenset(), False)
        if annotation.marking in (Marking.PEAKS, Marking.WHOLE_FRAMES):
            return cls(marked, counts, False, frozenset(counts), annotation.marking == Marking.PEAKS)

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

    def counted_frames(self, annotation: Annotation) -> Coverage:
        """The frames that somebody who marks single frames has marked in full.

        Confirming a proposal says nothing of the other fish, so it makes no frame one of them, unless it is
        on that frame alone and they looked at the frame.
        """
        own = [
            track.frames
            for track in annotation.tracks
            if Origin.ACCEPTED not in track.origins
            or (len(track) == 1 and annotation.coverage.contains(track.frames[0]))
        ]
        if len(own) == len(annotation.tracks):
            return self.marked
        return Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *own]))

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


def with_surveyed_coverage(annotation: Annotation) -> Annotation:
    """One person's work, with a coverage that can be exported.

    If they only counted on single frames, the frames in between were watched but are not known to be empty.
    """
    footprint = MarkingPattern.from_annotation(annotation)
    if footprint.follows:
        return annotation
    counted = footprint.counted_frames(annotation)
    return replace(annotation, coverage=counted, watched_only=annotation.coverage - counted)


# Later work that encloses this share of its author's earlier objects replaces all of them.
REDONE_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class MarkTable:
    """One row for each object that anybody marked, sorted by track and then frame."""

    opinions: tuple[Opinion, ...]  # sorted by person, with each person's overriding opinion first
    footprints: tuple[MarkingPattern, ...]  # by opinion
    people: tuple[str, ...]
    person_of_opinion: Ints  # numbers in `people`
    tracks: tuple[Track, ...]
    opinion_of_track: Ints  # numbers in `opinions`
    track_starts: Ints  # each track's first row, and then the number of rows
    frame: Ints
    box: Floats
    track: Ints
    opinion: Ints
    person: Ints
    gold: Bools

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str) -> Any:
        """One of `Track`'s array columns, for every row."""
        return np.concatenate([getattr(track, name) for track in self.tracks])

    @cached_property
    def contours(self) -> list[Contour | None]:
        return list(chain.from_iterable(track.contours for track in self.tracks))

    @cached_property
    def has_contour(self) -> Bools:
        """For each mark, whether it has a contour."""
        if not any(track.has_contours for track in self.tracks):
            return np.zeros(len(self), np.bool_)
        return np.fromiter((contour is not None for contour in self.contours), np.bool_, len(self))

    @cached_property
    def taxon_of_track(self) -> Ints:
        """For each track, the number of its taxon, or 0 if it has none."""
        return number_taxa(track.taxon for track in self.tracks)


def number_taxa(taxa: Iterable[str | None]) -> Ints:
    """Numbers the taxa from 1, with the same number for the same taxon. None gets 0."""
    numbers: dict[str | None, int] = {None: 0}
    return np.array([numbers.setdefault(taxon, len(numbers)) for taxon in taxa], dtype=np.int64)


def build_mark_table(given: Iterable[Opinion]) -> MarkTable:
    """Builds the table from opinions in any order."""
    ordered = sorted(given, key=lambda o: (o.person, not o.gold, -o.recency, o.key))
    remaining = [
        each for _, own in groupby(ordered, lambda o: o.person) for each in _current_opinions(list(own))
    ]
    opinions, footprints = tuple(o for o, _ in remaining), tuple(footprint for _, footprint in remaining)
    opinion_digests = [
        hashlib.sha256(b"".join(sorted(t.digest for t in o.annotation.tracks))) for o in opinions
    ]
    sorted_tracks = sorted(
        (
            (track, n)
            for n, opinion in enumerate(opinions)
            for track in opinion.annotation.tracks
            if len(track)
        ),
        key=lambda pair: (*_track_sort_key(pair[0]), opinion_digests[pair[1]].digest()),
    )
    tracks, authors = (
        tuple(track for track, _ in sorted_tracks),
        np.array([n for _, n in sorted_tracks], dtype=np.int64),
    )
    lengths = np.array([len(track) for track in tracks], dtype=np.int64)
    opinion_of_mark = np.repeat(authors, lengths)
    people, person_of_opinion = np.unique([o.person for o in opinions], return_inverse=True)
    return MarkTable(
        opinions=opinions,
        footprints=footprints,
        people=tuple(people.tolist()),
        person_of_opinion=person_of_opinion,
        tracks=tracks,
        opinion_of_track=authors,
        track_starts=np.concatenate([[0], np.cumsum(lengths)]),
        frame=np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)]),
        box=np.concatenate([np.empty((0, 4)), *(track.boxes for track in tracks)]),
        track=np.repeat(np.arange(len(tracks)), lengths),
        opinion=opinion_of_mark,
        person=person_of_opinion[opinion_of_mark],
        gold=np.array([o.gold for o in opinions], dtype=np.bool_)[opinion_of_mark],
    )


def _track_sort_key(track: Track) -> tuple[Any, ...]:
    return int(track.frames[0]), track.boxes[0].tolist(), track.shape_digest, track.digest


def _current_opinions(opinions: Sequence[Opinion]) -> list[tuple[Opinion, MarkingPattern]]:
    """One person's opinions, newest first, each without the marks that a newer one replaces."""
    found: list[tuple[Opinion, MarkingPattern]] = []
    for opinion in opinions:
        footprint, tracks = MarkingPattern.from_annotation(opinion.annotation), opinion.annotation.tracks
        for newer, newer_footprint in found:
            tracks = _unreplaced_tracks(tracks, newer, newer_footprint)
        found.append((replace(opinion, annotation=replace(opinion.annotation, tracks=tracks)), footprint))
    return found


def _unreplaced_tracks(
    tracks: Sequence[Track], newer: Opinion, footprint: MarkingPattern
) -> tuple[Track, ...]:
    """What is left of a person's earlier tracks beside their newer opinion.

    A corrected file replaces the first one. A file of other species, or of later frames, adds to it.
    """
    later = newer.annotation
    frames = Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)]))
    if not frames & later.coverage:
        return tuple(tracks)
    seen = [later.coverage.contains(track.frames) & later.seeks(track.taxon) for track in tracks]
    enclosed = [rows & footprint.encloses(track) for rows, track in zip(seen, tracks, strict=True)]
    if later.marking == Marking.WHOLE_FRAMES:
        enclosed = [rows & footprint.marked.contains(t.frames) for rows, t in zip(seen, tracks, strict=True)]
    stated = later.marking == Marking.EVERY_FISH or newer.assigned
    emptied = not footprint.marked and not later.coverage_is_guess
    redone = sum(map(np.sum, enclosed)) >= REDONE_SHARE * sum(map(np.sum, seen))
    replaced = seen if stated or emptied or redone else enclosed
    return tuple(track.take(~rows) for track, rows in zip(tracks, replaced, strict=True))
