"""The value types that every algorithm and format takes and returns.

Coordinates are pixels of the upright decoded frame, origin top left, kept as given even past the edge.
A frame is its 0-based index in decoding.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotator.core.coverage import Coverage

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Contour = Floats
"""One closed ring of at least three vertices, shape (k, 2). The first vertex is not repeated."""

MAX_VERTICES = 5000


class Origin(IntEnum):
    DRAWN = 0
    INTERPOLATED = 1
    MACHINE = 2
    ACCEPTED = 3  # made by a machine, then accepted by a person


class Scope(StrEnum):
    """Which fish an author set out to mark. Silence outside the scope is not a vote."""

    ALL = "all"
    LISTED = "listed"
    IDENTIFIABLE = "identifiable"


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
        """Validate the columns. One value stands for a whole column."""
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
        """The same fish on some of its rows: a mask, rising indices or a slice."""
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


@dataclass(frozen=True, eq=False)
class Annotation:
    """One author's tracks on one video, with what they looked at and what they looked for."""

    tracks: tuple[Track, ...] = ()
    coverage: Coverage = field(default_factory=Coverage)
    scope: Scope = Scope.ALL
    scope_taxa: frozenset[str] = frozenset()  # the names meant by Scope.LISTED

    @property
    def object_count(self) -> int:
        return sum(len(track) for track in self.tracks)
