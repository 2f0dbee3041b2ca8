"""Everybody's objects as one table, in an order that does not depend on how they were given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotator.core.annotation import Bools, Contour, Floats, Ints, Track
from annotator.core.consensus.values import Opinion


@dataclass(frozen=True, eq=False)
class Marks:
    """One row for each object that anybody marked, sorted by track and then frame."""

    opinions: tuple[Opinion, ...]  # by person, and each person's overriding opinion first
    tracks: tuple[Track, ...]
    starts: Ints  # each track's first row, then the number of rows
    frame: Ints
    box: Floats
    track: Ints
    opinion: Ints
    person: Ints
    weight: Floats
    gold: Bools
    contours: list[Contour | None]
    outlined: Bools

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str) -> Any:
        """One of `Track`'s array columns, for every row."""
        return np.concatenate([getattr(track, name) for track in self.tracks])


def tabulate(given: Iterable[Opinion]) -> Marks:
    opinions = tuple(sorted(given, key=lambda o: (o.person, not o.gold, -o.recency, o.key)))
    tracks: list[Track] = []
    authors: list[int] = []
    for number, opinion in enumerate(opinions):
        newer = [other for other in opinions[:number] if other.person == opinion.person]
        standing = (_not_overridden(track, newer) for track in opinion.annotation.tracks)
        kept = sorted((track for track in standing if len(track)), key=_canonical)
        tracks += kept
        authors += [number] * len(kept)
    lengths = np.array([len(track) for track in tracks], dtype=np.int64)
    author = np.repeat(np.array(authors, dtype=np.int64), lengths)
    contours = [contour for track in tracks for contour in track.contours]
    return Marks(
        opinions=opinions,
        tracks=tuple(tracks),
        starts=np.concatenate([[0], np.cumsum(lengths)]),
        frame=np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)]),
        box=np.concatenate([np.empty((0, 4)), *(track.boxes for track in tracks)]),
        track=np.repeat(np.arange(len(tracks)), lengths),
        opinion=author,
        person=np.unique([o.person for o in opinions], return_inverse=True)[1][author],
        weight=np.array([o.weight for o in opinions], dtype=np.float64)[author],
        gold=np.array([o.gold for o in opinions], dtype=np.bool_)[author],
        contours=contours,
        outlined=np.array([contour is not None for contour in contours], dtype=np.bool_),
    )


def _not_overridden(track: Track, newer: Sequence[Opinion]) -> Track:
    for opinion in newer:
        if opinion.looked_for(track.taxon):
            track = track.take(~opinion.annotation.coverage.contains(track.frames))
    return track


def _canonical(track: Track) -> tuple[Any, ...]:
    start = int(track.frames[0]), track.boxes[0].tolist()
    outline = b"" if track.contours[0] is None else track.contours[0].tobytes()
    return *start, track.key, track.taxon or "", track.frames.tobytes(), track.boxes.tobytes(), outline
