"""What the writers share: a clip's objects one at a time, notes on what a format cannot hold, and the table
of events that goes beside any format.

Only a batch of objects is ever held as Python numbers.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Contour, Floats, Scope, Track
from annotator.core.formats.csvfile import Cell, write_table
from annotator.core.formats.interface import ClipEvent, ExportClip
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import DECIMALS
from annotator.core.same_fish import find_anchored_tracks

OBJECTS_PER_BATCH = 10_000
UNIDENTIFIED = "unidentified"  # for formats in which every object needs a class


class ExportObject(NamedTuple):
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


def with_track_offsets(clips: Iterable[ExportClip]) -> Iterator[tuple[ExportClip, int]]:
    """Each clip, with the number of tracks in the clips before it."""
    before = 0
    for clip in clips:
        yield clip, before
        before += sum(map(bool, clip.annotation.tracks))


def iter_objects(clip: ExportClip, tracks_before: int, *, by_frame: bool) -> Iterator[ExportObject]:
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
    for start in range(0, len(order), OBJECTS_PER_BATCH):
        rows = order[start : start + OBJECTS_PER_BATCH]
        corners = np.hstack([boxes[rows, :2], boxes[rows, :2] + boxes[rows, 2:]]).round(DECIMALS)
        yield from map(
            ExportObject,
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


def format_coordinates(values: Floats | list[float]) -> list[str]:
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


class FormatFeature(StrEnum):
    TRACKS = "track identities"
    CONTOURS = "contours"
    OCCLUSION = "occlusion"
    CONFIDENCE = "confidence"
    COUNTS = "counts of several fish"
    ATTRIBUTES = "support or other attributes"
    CLICKS = "dots, which were written as boxes of no size"


def _count_objects_with(feature: FormatFeature, tracks: Sequence[Track]) -> int:
    def column(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(track, name) for track in tracks])

    match feature:
        case FormatFeature.TRACKS:
            return sum(length for length in map(len, tracks) if length > 1)
        case FormatFeature.CONTOURS:
            return sum(contour is not None for track in tracks for contour in track.contours)
        case FormatFeature.OCCLUSION:
            return int(column("occluded").sum())
        case FormatFeature.CONFIDENCE:
            return int(np.isfinite(column("certainty")).sum())
        case FormatFeature.COUNTS:
            return int((column("counts") != 1).sum())
        case FormatFeature.ATTRIBUTES:
            return sum(
                len(track) if track.attributes else sum(map(bool, track.object_attributes))
                for track in tracks
            )
        case FormatFeature.CLICKS:
            return int((~column("boxes")[:, 2:].any(axis=1)).sum())


def note_losses(
    clip: ExportClip,
    title: str,
    notes: Notes,
    *lost: FormatFeature,
    says_scope: bool = False,
) -> None:
    """Note what the clip loses in a format that lacks the features `lost`.

    Unless it `says_scope`, the format does not record which fish were looked for either.
    """
    annotation = clip.annotation
    for feature in lost if annotation.tracks else ():
        notes.add(f"{title} cannot hold {feature}", _count_objects_with(feature, annotation.tracks), "object")
    if not says_scope and annotation.scope != Scope.ALL:
        notes.add(f"{title} cannot say that only some fish were looked for", 1, "video")


EVENTS_FILE_NAME = "events.csv"
EVENTS_HEADER = (
    *("video", "label", "first_frame", "last_frame", "start_seconds", "end_seconds"),
    *("origin", "author", "score", "fish", "track_ids", "species"),
)


def events_with_tracks(clip: ExportClip) -> Iterator[tuple[ClipEvent, list[list[int]]]]:
    """Each event, with the tracks that follow each of its fish, as positions in `clip.tracks_in_order()`."""
    tracks = clip.tracks_in_order()
    for event in clip.events:
        yield event, [find_anchored_tracks(anchor, tracks) for anchor in event.fish]


def exported_track_ids(places: list[list[int]], tracks_before: int) -> list[int]:
    """The ids that the export gives these tracks. Tracks are numbered from 1 through the whole export."""
    return sorted({tracks_before + place + 1 for fish in places for place in fish})


class EventTable:
    """Builds events.csv. Add the clips in the order in which they are written, so that track ids agree."""

    def __init__(self) -> None:
        self.rows: list[list[Cell]] = []
        self.untracked = 0  # events with a fish that no exported track follows
        self._tracks_before = 0

    def add(self, clip: ExportClip) -> None:
        tracks = clip.tracks_in_order()
        for event, places in events_with_tracks(clip):
            species = {tracks[place].taxon for fish in places for place in fish}
            self.untracked += not all(places)
            self.rows.append(
                [
                    *(clip.full_name, event.label, event.start, event.stop - 1, *event.seconds),
                    *(event.origin, event.author, event.score, len(event.fish)),
                    " ".join(map(str, exported_track_ids(places, self._tracks_before))),
                    " | ".join(sorted(filter(None, species))),
                ]
            )
        self._tracks_before += len(tracks)

    def write(self, folder: Path) -> None:
        write_table(folder / EVENTS_FILE_NAME, EVENTS_HEADER, self.rows)
