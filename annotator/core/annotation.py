"""The value types that every algorithm and format takes and returns: sets of frames, tracks, annotations."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from functools import cached_property
from itertools import chain, repeat
from operator import is_not
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Coverage:
    """A set of frames, held as sorted, disjoint, half-open `(start, stop)` ranges."""

    ranges: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, ranges: Iterable[Sequence[int]]) -> Coverage:
        """Builds a coverage from ranges in any order, which may overlap or be empty."""
        merged: list[tuple[int, int]] = []
        for start, stop in sorted((int(a), int(b)) for a, b in ranges if b > a):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], stop))
            else:
                merged.append((start, stop))
        return cls(tuple(merged))

    @classmethod
    def span(cls, start: int, stop: int) -> Coverage:
        """The frames from `start` up to, but not including, `stop`."""
        return cls.of([(start, stop)])

    @classmethod
    def whole(cls, frame_count: int) -> Coverage:
        return cls.span(0, frame_count)

    @classmethod
    def of_frames(cls, frames: ArrayLike) -> Coverage:
        rising = np.sort(np.asarray(frames, dtype=np.int64), axis=None)
        if not len(rising):
            return cls()
        last = (rising[1:] > rising[:-1] + 1).nonzero()[0]
        if not len(last):
            return cls(((int(rising[0]), int(rising[-1]) + 1),))
        starts = [int(rising[0]), *rising[last + 1].tolist()]
        stops = [*(rising[last] + 1).tolist(), int(rising[-1]) + 1]
        return cls(tuple(zip(starts, stops, strict=True)))

    @classmethod
    def union(cls, parts: Iterable[Coverage]) -> Coverage:
        return cls.of(span for part in parts for span in part.ranges)

    @property
    def hull(self) -> Coverage:
        """Every frame from its first to its last, including those in its gaps."""
        return Coverage(((self.ranges[0][0], self.ranges[-1][1]),)) if self.ranges else self

    def __len__(self) -> int:
        return sum(stop - start for start, stop in self.ranges)

    def __or__(self, other: Coverage) -> Coverage:
        return Coverage.of(self.ranges + other.ranges)

    def __sub__(self, other: Coverage) -> Coverage:
        edges = np.unique(self.ranges + other.ranges)
        kept = self.contains(edges[:-1]) & ~other.contains(edges[:-1])
        return Coverage.of(zip(edges[:-1][kept], edges[1:][kept], strict=True))

    def __and__(self, other: Coverage) -> Coverage:
        return self - (self - other)

    def __invert__(self) -> Coverage:
        """All the frames that it lacks, however long the video is."""
        return Coverage.whole(np.iinfo(np.int64).max) - self

    def contains(self, frames: ArrayLike) -> NDArray[np.bool_]:
        """For each frame, whether it is covered."""
        return np.searchsorted(self._edges, np.asarray(frames), side="right") % 2 == 1

    @cached_property
    def _edges(self) -> NDArray[np.int64]:
        return np.asarray(self.ranges, dtype=np.int64).ravel()

    def frames(self) -> NDArray[np.int64]:
        return np.concatenate([np.empty(0, np.int64), *(np.arange(a, b) for a, b in self.ranges)])

    def as_lists(self) -> list[list[int]]:
        return [list(pair) for pair in self.ranges]


# Coordinates are pixels of the upright decoded frame, origin top left, kept as given even past the edge.
# A frame is its 0-based index in decoding.


Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Contour = Floats
"""One closed ring of at least three vertices, shape (k, 2). The first vertex is not repeated."""

MAX_VERTICES = 5000
MAX_COORDINATE = 1_000_000
MAX_COUNT = 1_000_000
# The fields of a Track that are arrays with a row for each frame.
ARRAY_COLUMNS = ("frames", "boxes", "origins", "occluded", "certainty", "counts")


class Origin(IntEnum):
    """How an object's shape came to be."""

    DRAWN = 0
    INTERPOLATED = 1
    MACHINE = 2
    ACCEPTED = 3  # made by a machine, then accepted by a person


class Scope(StrEnum):
    """Which fish an author set out to mark. Silence outside the scope is not a vote."""

    ALL = "all"
    LISTED = "listed"
    IDENTIFIABLE = "identifiable"

    def includes(self, taxon: str | None, listed: Collection[str]) -> bool:
        if self == Scope.LISTED:
            return taxon in listed
        return self == Scope.ALL or taxon is not None


class Marking(StrEnum):
    """How an author worked, if they or their file said so. Otherwise it is judged from the marks."""

    UNSTATED = "unstated"
    EVERY_FISH = "every"  # they marked every fish in scope, on every frame that they looked at
    PEAKS = "peaks"  # they marked each species on the frames with the most of it
    WHOLE_FRAMES = "frames"  # they marked every fish in scope, on each frame where they marked any
    ADDITIONS = "additions"  # they saw other people's marks, and added what those lacked
    PICTURES = "pictures"  # a data set's listed pictures, each labelled in full


@dataclass(frozen=True, eq=False)
class Track:
    """One fish, with one row (an object) for every frame on which it is present. Build one with `of`."""

    frames: Ints  # strictly increasing; a missing frame is a gap
    boxes: Floats  # (n, 4): x, y, w, h. A click has w = h = 0.
    contours: tuple[Contour | None, ...]
    origins: NDArray[np.uint8]
    occluded: Bools
    certainty: Floats  # 0-1, or NaN where none was given
    counts: Ints  # how many fish the object stands for
    object_attributes: tuple[Mapping[str, Any] | None, ...]
    taxon: str | None = None  # a scientific name
    key: str = ""  # unique within its annotation; empty until it is given one
    lineage: str = ""  # names the track that this one is a copy of; empty for original work
    attributes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        frames: ArrayLike,
        boxes: ArrayLike,
        contours: Sequence[Contour | None] | None = None,
        *,
        origins: ArrayLike = Origin.DRAWN,
        occluded: ArrayLike = False,
        certainty: ArrayLike = np.nan,
        counts: ArrayLike = 1,
        object_attributes: Sequence[Mapping[str, Any] | None] | None = None,
        taxon: str | None = None,
        key: str = "",
        lineage: str = "",
        attributes: Mapping[str, Any] | None = None,
    ) -> Track:
        """Builds a track and validates its columns. A single value is repeated down a whole column."""
        numbers = np.asarray(frames, dtype=np.int64)
        n = len(numbers)
        track = cls(
            frames=numbers,
            boxes=np.asarray(boxes, dtype=np.float64).reshape(-1, 4),
            contours=(None,) * n if contours is None else tuple(contours),
            origins=np.full(n, origins, dtype=np.uint8),
            occluded=np.full(n, occluded, dtype=np.bool_),
            certainty=np.full(n, certainty, dtype=np.float64),
            counts=np.full(n, counts, dtype=np.int64),
            object_attributes=(None,) * n if object_attributes is None else tuple(object_attributes),
            taxon=taxon,
            key=key,
            lineage=lineage,
            attributes=attributes or {},
        )
        if not len(track.boxes) == len(track.contours) == len(track.object_attributes) == n:
            raise ValueError("a track needs one row for each of its frames")
        if n and (numbers[0] < 0 or (numbers[1:] <= numbers[:-1]).any()):
            raise ValueError("a track's frames must rise from 0 or later")
        if not np.isfinite(track.boxes).all() or (track.boxes[:, 2:] < 0).any():
            raise ValueError("a box must be finite, and its size not negative")
        return track

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, rows: Bools | Ints | slice) -> Track:
        """The same fish on some of its rows, given as a mask, as indices in order of frame, or as a slice."""
        index = np.arange(len(self))[rows]
        listed = index.tolist()
        return replace(
            self,
            frames=self.frames[index],
            boxes=self.boxes[index],
            contours=tuple(map(self.contours.__getitem__, listed)),
            origins=self.origins[index],
            occluded=self.occluded[index],
            certainty=self.certainty[index],
            counts=self.counts[index],
            object_attributes=tuple(map(self.object_attributes.__getitem__, listed)),
        )

    def clip(self, frames: Coverage) -> Track:
        """The same fish on only these frames. The result is empty if the fish is on none of them."""
        inside = frames.contains(self.frames)
        return self if inside.all() else self.take(inside)

    def with_rows_of(self, *others: Track) -> Track:
        """The same fish on the others' frames too.

        Where several have a frame, the first one's row is kept.
        """
        parts = (self, *others)
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts]) for name in ARRAY_COLUMNS
        }
        for name in ("contours", "object_attributes"):
            columns[name] = tuple(chain.from_iterable(getattr(part, name) for part in parts))
        return replace(self, **columns).take(np.unique(columns["frames"], return_index=True)[1])

    @cached_property
    def has_contours(self) -> bool:
        return any(map(is_not, self.contours, repeat(None)))

    @cached_property
    def shape_digest(self) -> bytes:
        """A hash that is the same for tracks with the same boxes and contours on the same frames."""
        digest = hashlib.sha256(self.frames.tobytes() + self.boxes.tobytes())
        if self.has_contours:
            sizes = [0 if ring is None else len(ring) for ring in self.contours]
            rings = [ring for ring in self.contours if ring is not None]
            digest.update(np.array(sizes).tobytes() + np.concatenate(rings).tobytes())
        return digest.digest()

    @cached_property
    def digest(self) -> bytes:
        """A hash that is the same for tracks that differ at most in their key and certainty."""
        described = self.attributes or any(self.object_attributes)
        attributes = (
            json.dumps([self.attributes, self.object_attributes], sort_keys=True) if described else ""
        )
        columns = self.origins.tobytes() + self.occluded.tobytes() + self.counts.tobytes()
        words = repr((self.taxon, self.lineage, attributes)).encode()
        return hashlib.sha256(self.shape_digest + columns + words).digest()


def clip_tracks(tracks: Iterable[Track], frames: Coverage) -> tuple[Track, ...]:
    """Each track clipped to these frames, without those of which nothing is left."""
    return tuple(filter(len, (track.clip(frames) for track in tracks)))


@dataclass(frozen=True, eq=False)
class Annotation:
    """One author's tracks on one video, with what they looked at and what they looked for.

    In a person's work as it is stored, `coverage` is the frames that they looked at. In a merged result, and
    in whatever is exported, trained on or scored, it is the frames on which no mark means no fish.
    """

    tracks: tuple[Track, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    scope: Scope = Scope.ALL
    scope_taxa: frozenset[str] = frozenset()  # the names meant by Scope.LISTED
    marking: Marking = Marking.UNSTATED
    coverage_is_guess: bool = False  # an importer assumed the coverage, and nobody stated it
    watched_only: Coverage = field(default_factory=Coverage)  # frames watched, but not marked in full
    rejected: frozenset[str] = frozenset()  # the lineages of proposals that its author says are no fish

    @property
    def watched(self) -> Coverage:
        """All the frames that were watched, which is the effort behind a count."""
        return self.coverage | self.watched_only

    @property
    def object_count(self) -> int:
        return sum(len(track) for track in self.tracks)

    def clip(self, frames: Coverage) -> Annotation:
        """The same work on only these frames: its tracks, and what it covers and watched."""
        return replace(
            self,
            tracks=clip_tracks(self.tracks, frames),
            coverage=self.coverage & frames,
            watched_only=self.watched_only & frames,
        )

    def seeks(self, taxon: str | None) -> bool:
        """Whether its author set out to mark fish of this taxon."""
        return self.scope.includes(taxon, self.scope_taxa)
