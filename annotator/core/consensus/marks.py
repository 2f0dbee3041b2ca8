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

REDONE_SHARE = 2 / 3  # of somebody's earlier objects. Later work that encloses so many replaces all of it.


@dataclass(frozen=True, eq=False)
class Marks:
    """One row for each object that anybody marked, sorted by track and then frame."""

    opinions: tuple[Opinion, ...]  # by person, and each person's overriding opinion first
    footprints: tuple[Footprint, ...]  # by opinion
    people: tuple[str, ...]
    person_of: Ints  # by opinion
    tracks: tuple[Track, ...]
    authors: Ints  # by track: its opinion
    starts: Ints  # each track's first row, then the number of rows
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
    def outlined(self) -> Bools:
        if not any(track.has_contours for track in self.tracks):
            return np.zeros(len(self), np.bool_)
        return np.fromiter((contour is not None for contour in self.contours), np.bool_, len(self))

    @cached_property
    def name_numbers(self) -> Ints:
        """By track."""
        return name_numbers(track.taxon for track in self.tracks)


def name_numbers(taxa: Iterable[str | None]) -> Ints:
    """The same number for the same taxon, and 0 for none."""
    numbers: dict[str | None, int] = {None: 0}
    return np.array([numbers.setdefault(taxon, len(numbers)) for taxon in taxa], dtype=np.int64)


def tabulate(given: Iterable[Opinion]) -> Marks:
    ordered = sorted(given, key=lambda o: (o.person, not o.gold, -o.recency, o.key))
    standing = [each for _, own in groupby(ordered, lambda o: o.person) for each in _standing(list(own))]
    opinions, footprints = tuple(o for o, _ in standing), tuple(footprint for _, footprint in standing)
    likeness = [hashlib.sha256(b"".join(sorted(t.digest for t in o.annotation.tracks))) for o in opinions]
    owned = sorted(
        (
            (track, n)
            for n, opinion in enumerate(opinions)
            for track in opinion.annotation.tracks
            if len(track)
        ),
        key=lambda pair: (*_canonical(pair[0]), likeness[pair[1]].digest()),
    )
    tracks, authors = tuple(track for track, _ in owned), np.array([n for _, n in owned], dtype=np.int64)
    lengths = np.array([len(track) for track in tracks], dtype=np.int64)
    author = np.repeat(authors, lengths)
    people, person_of = np.unique([o.person for o in opinions], return_inverse=True)
    return Marks(
        opinions=opinions,
        footprints=footprints,
        people=tuple(people.tolist()),
        person_of=person_of,
        tracks=tracks,
        authors=authors,
        starts=np.concatenate([[0], np.cumsum(lengths)]),
        frame=np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)]),
        box=np.concatenate([np.empty((0, 4)), *(track.boxes for track in tracks)]),
        track=np.repeat(np.arange(len(tracks)), lengths),
        opinion=author,
        person=person_of[author],
        gold=np.array([o.gold for o in opinions], dtype=np.bool_)[author],
    )


def _canonical(track: Track) -> tuple[Any, ...]:
    return int(track.frames[0]), track.boxes[0].tolist(), track.shape_digest, track.digest


def _standing(own: Sequence[Opinion]) -> list[tuple[Opinion, Footprint]]:
    """One person's opinions, newest first, each without the marks that a newer one replaces."""
    found: list[tuple[Opinion, Footprint]] = []
    for opinion in own:
        footprint, tracks = Footprint.of(opinion.annotation), opinion.annotation.tracks
        for newer, newer_footprint in found:
            tracks = _not_replaced(tracks, newer, newer_footprint)
        found.append((replace(opinion, annotation=replace(opinion.annotation, tracks=tracks)), footprint))
    return found


def _not_replaced(tracks: Sequence[Track], newer: Opinion, footprint: Footprint) -> tuple[Track, ...]:
    """A corrected file replaces the first. A file of other species, or of later frames, adds to it."""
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
