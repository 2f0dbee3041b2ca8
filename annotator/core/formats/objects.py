"""A clip's objects one at a time, for writers. Only a batch is ever held as Python numbers."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from annotator.core.annotation import Contour, Floats, Track
from annotator.core.formats.base import Clip
from annotator.core.formats.rows import DECIMALS

BATCH = 10_000
UNIDENTIFIED = "unidentified"  # for formats in which every object needs a class


class Object(NamedTuple):
    number: int  # its track's, counted from 1 through the whole export
    track: Track
    frame: int
    box: list[float]
    corners: list[float]  # left, top, right, bottom
    contour: Contour | None
    occluded: bool
    certainty: float
    fish: int  # how many it stands for
    attributes: Mapping[str, Any] | None

    def all_attributes(self) -> dict[str, Any]:
        """The object's attributes, with its count, occlusion and score added. Readers undo this."""
        found = dict(self.attributes or {})
        if self.fish != 1:
            found["count"] = self.fish
        if self.occluded:
            found["occluded"] = True
        if not math.isnan(self.certainty):
            found["score"] = self.certainty
        return found


def numbered(clips: Iterable[Clip]) -> Iterator[tuple[Clip, int]]:
    """Each clip, with the number of tracks in the clips before it."""
    before = 0
    for clip in clips:
        yield clip, before
        before += sum(map(bool, clip.annotation.tracks))


def objects_of(clip: Clip, tracks_before: int, *, by_frame: bool) -> Iterator[Object]:
    """The clip's objects, in order of frame if `by_frame`, and otherwise one track after another."""
    tracks = clip.tracks_in_order()
    if not tracks:
        return
    places = np.repeat(np.arange(len(tracks)), list(map(len, tracks)))
    frames, boxes, occluded, certainty, counts = (
        np.concatenate([getattr(track, name) for track in tracks])
        for name in ("frames", "boxes", "occluded", "certainty", "counts")
    )
    contours = list(chain.from_iterable(track.contours for track in tracks))
    attributes = list(chain.from_iterable(track.object_attributes for track in tracks))
    order = np.argsort(frames, kind="stable") if by_frame else np.arange(len(frames))
    for start in range(0, len(order), BATCH):
        rows = order[start : start + BATCH]
        corners = np.hstack([boxes[rows, :2], boxes[rows, :2] + boxes[rows, 2:]]).round(DECIMALS)
        yield from map(
            Object,
            (places[rows] + tracks_before + 1).tolist(),
            map(tracks.__getitem__, places[rows].tolist()),
            frames[rows].tolist(),
            boxes[rows].tolist(),
            corners.tolist(),
            map(contours.__getitem__, rows.tolist()),
            occluded[rows].tolist(),
            certainty[rows].tolist(),
            counts[rows].tolist(),
            map(attributes.__getitem__, rows.tolist()),
        )


def written(values: Floats | list[float]) -> list[str]:
    """Coordinates as plain decimals: 12 and not 12.0, and no exponents, which some readers cannot parse."""
    numbers = values if isinstance(values, list) else values.ravel().tolist()
    return [
        str(int(value))
        if value.is_integer()
        else repr(value)
        if abs(value) >= 1e-4
        else np.format_float_positional(value)
        for value in numbers
    ]
