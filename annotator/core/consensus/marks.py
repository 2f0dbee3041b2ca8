"""Everybody's objects as one table, in an order that depends on the marks and not on who made them."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any

import numpy as np

from annotator.core.annotation import Bools, Contour, Floats, Ints, Marking, Track
from annotator.core.consensus.footprints import Footprint
from annotator.core.consensus.values import Opinion
from annotator.core.coverage import Coverage

# Later work that encloses this share of its author's earlier objects replaces all of them.
REDONE_SHARE = 2 / 3


@dataclass(frozen=True, eq=False)
class Marks:
    """One row for each object that anybody marked, sorted by track and then frame."""

    opinions: tuple[Opinion, ...]  # sorted by person, with each person's overriding opinion first
    footprints: tuple[Footprint, ...]  # by opinion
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
        return name_numbers(track.taxon for track in self.tracks)


def name_numbers(taxa: Iterable[str | None]) -> Ints:
    """Numbers the taxa from 1, with the same number for the same taxon. None gets 0."""
    numbers: dict[str | None, int] = {None: 0}
    return np.array([numbers.setdefault(taxon, len(numbers)) for taxon in taxa], dtype=np.int64)


def tabulate(given: Iterable[Opinion]) -> Marks:
    """Builds the table from opinions in any order."""
    ordered = sorted(given, key=lambda o: (o.person, not o.gold, -o.recency, o.key))
    remaining = [each for _, own in groupby(ordered, lambda o: o.person) for each in _standing(list(own))]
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
        key=lambda pair: (*_canonical(pair[0]), opinion_digests[pair[1]].digest()),
    )
    tracks, authors = (
        tuple(track for track, _ in sorted_tracks),
        np.array([n for _, n in sorted_tracks], dtype=np.int64),
    )
    lengths = np.array([len(track) for track in tracks], dtype=np.int64)
    opinion_of_mark = np.repeat(authors, lengths)
    people, person_of_opinion = np.unique([o.person for o in opinions], return_inverse=True)
    return Marks(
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


def _canonical(track: Track) -> tuple[Any, ...]:
    return int(track.frames[0]), track.boxes[0].tolist(), track.shape_digest, track.digest


def _standing(opinions: Sequence[Opinion]) -> list[tuple[Opinion, Footprint]]:
    """One person's opinions, newest first, each without the marks that a newer one replaces."""
    found: list[tuple[Opinion, Footprint]] = []
    for opinion in opinions:
        footprint, tracks = Footprint.from_annotation(opinion.annotation), opinion.annotation.tracks
        for newer, newer_footprint in found:
            tracks = _not_replaced(tracks, newer, newer_footprint)
        found.append((replace(opinion, annotation=replace(opinion.annotation, tracks=tracks)), footprint))
    return found


def _not_replaced(tracks: Sequence[Track], newer: Opinion, footprint: Footprint) -> tuple[Track, ...]:
    """What is left of a person's earlier tracks beside their newer opinion.

    A corrected file replaces the first one. A file of other species, or of later frames, adds to it.
    """
    later = newer.annotation
    frames = Coverage.of_frames(np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)]))
    if not frames & later.coverage:
        return tuple(tracks)
    seen = [later.coverage.contains(track.frames) & later.seeks(track.taxon) for track in tracks]
    enclosed = [rows & footprint.encloses(track) for rows, track in zip(seen, tracks, strict=True)]
    stated = later.marking == Marking.EVERY_FISH or newer.assigned
    emptied = not footprint.marked and not later.coverage_is_guess
    redone = sum(map(np.sum, enclosed)) >= REDONE_SHARE * sum(map(np.sum, seen))
    replaced = seen if stated or emptied or redone else enclosed
    return tuple(track.take(~rows) for track, rows in zip(tracks, replaced, strict=True))
