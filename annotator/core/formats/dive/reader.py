from collections.abc import Iterator
from itertools import chain, pairwise
from operator import attrgetter
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from annotator.core.errors import InputError
from annotator.core.formats import jsonfile
from annotator.core.formats.attributes import certainty_of, fields_of
from annotator.core.formats.base import MAX_RATE, MIN_RATE, NO_RATE, Reading, Source
from annotator.core.formats.coco.shapes import contour_of
from annotator.core.formats.filling import Filler, Keyframe
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME, ROTATION_DROPPED_NOTE, Rows, from_corners
from annotator.core.geometry.boxes import bounds

BOOKKEEPING = ("userModified", "userCreated")


class Geometry(Struct, gc=False):
    type: str
    coordinates: Raw


class Shape(Struct, gc=False):
    geometry: Geometry


class Shapes(Struct, gc=False):
    features: list[Shape] = []


class Feature(Struct, gc=False, rename="camel"):
    frame: Annotated[int, Meta(ge=0, le=MAX_FRAME)]
    bounds: tuple[float, float, float, float] | None = None
    interpolate: bool | None = None
    geometry: Shapes | None = None
    attributes: dict[str, Any] | None = None
    fish_length: float | None = None
    notes: list[str] | None = None


class Track(Struct, rename="camel"):
    features: list[Feature]
    confidence_pairs: list[tuple[str, float]] = []
    attributes: dict[str, Any] | None = None


_TRACK = msgspec.json.Decoder(Track, strict=False)
_RINGS = msgspec.json.Decoder(list[list[tuple[float, float]]])


def read(source: Source, notes: Notes) -> list[Reading]:
    document = jsonfile.load(source, dict[str, Raw])  # tracks are decoded one at a time, to save memory

    def part(key: str, shape: Any) -> Any:
        with jsonfile.within(source, key):
            return msgspec.json.decode(document.get(key, b"null"), type=shape | None, strict=False)

    if part("version", int) not in (None, 1, 2):
        raise source.error("only versions 1 and 2 of DIVE JSON are known", "version")
    rate = part("fps", float) or None
    if rate is None:
        notes.add(NO_RATE)
    elif not MIN_RATE <= rate <= MAX_RATE:
        raise source.error(f"it must be from {MIN_RATE} to {MAX_RATE:,}, and is {rate:g}", "fps")
    notes.add("Groups of tracks were skipped", len(part("groups", dict[str, Raw]) or ()), "group")
    tracks = part("tracks", dict[str, Raw])
    if tracks is None:
        tracks = {key: raw for key, raw in document.items() if key not in ("version", "fps", "groups")}
    reading, filler = Reading(names=source.video_names(), annotation_rate=rate), Filler()
    for key, raw in tracks.items():
        where = f"track {key[:40]}"
        with jsonfile.within(source, where):
            _add(key, _TRACK.decode(raw), reading.rows, filler, notes, where)
    return [reading]


def _add(key: str, track: Track, rows: Rows, filler: Filler, notes: Notes, where: str) -> None:
    label, score = max(track.confidence_pairs, key=lambda pair: pair[1], default=("", 1))
    notes.add("Of several classes, the likeliest was kept", len(track.confidence_pairs) > 1, "track", where)
    attributes = _own(track.attributes)
    jsonfile.check_storable(attributes)
    rows.add_track_attributes(key, attributes)
    keyframes = _keyframes(track, certainty_of(score, notes, where), notes, where)
    for this, following in pairwise(chain(keyframes, [None])):
        assert this
        keyframe, moves_on = this
        towards = following[0] if following and moves_on else None
        frames = range(keyframe.frame + 1, towards.frame if towards else 0)
        filler.add(rows, label, key, keyframe, frames, towards)


def _own(attributes: dict[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (attributes or {}).items() if name not in BOOKKEEPING}


def _keyframes(track: Track, score: float, notes: Notes, where: str) -> Iterator[tuple[Keyframe, bool]]:
    """Each of the track's keyframes, with whether it is interpolated towards the next."""
    for feature in sorted(track.features, key=attrgetter("frame")):
        polygons = feature.geometry and list(_polygons(feature.geometry, notes, where))
        contour = contour_of(polygons, notes, where) if polygons else None  # type: ignore[arg-type]
        if feature.bounds:
            box = from_corners(feature.bounds, notes, where)
        elif contour is not None:
            box = bounds(contour).tolist()
        else:
            raise InputError(f"the feature on frame {feature.frame} has no bounds")
        attributes = _own(feature.attributes)
        if attributes.pop("rotation", 0):
            notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
        if feature.fish_length and 0 < feature.fish_length < float("inf"):
            attributes.setdefault("length", feature.fish_length)
        if feature.notes:
            attributes["note"] = "; ".join(feature.notes)
        fields = {"certainty": score, **fields_of(attributes)}
        yield Keyframe(feature.frame, box, contour, fields), bool(feature.interpolate)


def _polygons(shapes: Shapes, notes: Notes, where: str) -> Iterator[list[float]]:
    for shape in shapes.features:
        if shape.geometry.type != "Polygon":
            notes.add("Keypoints and lines were skipped", 1, "shape", where)
        elif rings := _RINGS.decode(shape.geometry.coordinates):
            notes.add("Holes in polygons were filled", len(rings) - 1, "hole", where)
            yield list(chain.from_iterable(rings[0]))
