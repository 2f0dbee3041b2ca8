"""DIVE JSON: tracks of keyframes, on frames counted at the annotation's own rate."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby, pairwise
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, Raw, Struct
from msgspec.json import encode

from annotator.core.annotation import Track
from annotator.core.errors import InputError
from annotator.core.formats import export, jsonfile
from annotator.core.formats.annotation_rate import FrameNumbering, RateEvidence
from annotator.core.formats.attributes import extract_object_fields, score_to_certainty
from annotator.core.formats.export import (
    ExportObject,
    FormatFeature,
    iter_objects,
    note_losses,
    with_track_offsets,
)
from annotator.core.formats.interface import (
    MAX_RATE,
    MIN_RATE,
    ExportClip,
    FileFormat,
    SourceFile,
    VideoReading,
)
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import (
    MAX_FRAME,
    ROTATION_DROPPED_NOTE,
    FileKeyframe,
    KeyframeFiller,
    ObjectRows,
    box_from_corners,
)
from annotator.core.formats.segmentation import read_contour
from annotator.core.formats.surveyed import SURVEY_KEY, describe_survey, restore_survey
from annotator.core.geometry.boxes import bounding_box

BOOKKEEPING = ("userModified", "userCreated")
FLICKS_PER_SECOND = 705_600_000
OTHER_KEYS = ("version", "fps", "groups", SURVEY_KEY)  # than tracks, which version 1 has beside them


class DiveGeometry(Struct, gc=False):
    type: str
    coordinates: Raw


class DiveShape(Struct, gc=False):
    geometry: DiveGeometry


class DiveShapes(Struct, gc=False):
    features: list[DiveShape] = []


class DiveFeature(Struct, gc=False, rename="camel"):
    frame: Annotated[int, Meta(ge=0, le=MAX_FRAME)]
    bounds: tuple[float, float, float, float] | None = None
    flick: float | None = None  # the player's time when it was drawn
    interpolate: bool | None = None
    geometry: DiveShapes | None = None
    attributes: dict[str, Any] | None = None
    fish_length: float | None = None
    notes: list[str] | None = None


class DiveTrack(Struct, rename="camel"):
    features: list[DiveFeature]
    confidence_pairs: list[tuple[str, float]] = []
    attributes: dict[str, Any] | None = None


_TRACK_DECODER = msgspec.json.Decoder(DiveTrack, strict=False)
_RINGS_DECODER = msgspec.json.Decoder(list[list[tuple[float, float]]], strict=False)


def read_dive(source: SourceFile, notes: Notes) -> list[VideoReading]:
    document = jsonfile.load_json(source, dict[str, Raw])  # tracks are decoded one at a time, to save memory

    def part(key: str, shape: Any) -> Any:
        with jsonfile.locate_errors(source, key):
            return msgspec.json.decode(document.get(key, b"null"), type=shape | None, strict=False)

    if part("version", int) not in (None, 1, 2):
        raise source.error("only versions 1 and 2 of DIVE JSON are known", "version")
    rate = part("fps", float) or None
    if rate and not MIN_RATE <= rate <= MAX_RATE:
        raise source.error(f"it must be from {MIN_RATE} to {MAX_RATE:,}, and is {rate:g}", "fps")
    notes.add("Groups of tracks were skipped", len(part("groups", dict[str, Raw]) or ()), "group")
    tracks = part("tracks", dict[str, Raw])
    if tracks is None:
        tracks = {key: raw for key, raw in document.items() if key not in OTHER_KEYS}
    reading, filler, times = VideoReading(names=source.video_names()), KeyframeFiller(), RateEvidence()
    for key, raw in tracks.items():
        where = f"track {key[:40]}"
        with jsonfile.locate_errors(source, where):
            track = _TRACK_DECODER.decode(raw)
            _add_track(key, track, reading.rows, filler, notes, where)
        for feature in () if rate else track.features:
            times.add(feature.frame, (feature.flick or 0) / FLICKS_PER_SECOND, 1e-6)
    with jsonfile.locate_errors(source, SURVEY_KEY):
        restore_survey(reading, bytes(document.get(SURVEY_KEY, b"")))
    # What we write with no rate is stills.
    reading.annotation_rate = rate if SURVEY_KEY in document else times.settle(rate, notes)
    return [reading]


def _add_track(
    key: str, track: DiveTrack, rows: ObjectRows, filler: KeyframeFiller, notes: Notes, where: str
) -> None:
    label, score = max(track.confidence_pairs, key=lambda pair: pair[1], default=("", 1))
    notes.add("Of several classes, the likeliest was kept", len(track.confidence_pairs) > 1, "track", where)
    attributes = _without_bookkeeping(track.attributes)
    jsonfile.check_storable(attributes)
    rows.add_track_attributes(key, attributes)
    keyframes = _read_keyframes(track, score_to_certainty(score, notes, where), notes, where)
    for this, following in pairwise(chain(keyframes, [None])):
        assert this
        keyframe, moves_on = this
        towards = following[0] if following and moves_on else None
        frames = range(keyframe.frame + 1, towards.frame if towards else 0)
        filler.add(rows, label, key, keyframe, frames, towards)


def _without_bookkeeping(attributes: dict[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (attributes or {}).items() if name not in BOOKKEEPING}


def _read_keyframes(
    track: DiveTrack, score: float, notes: Notes, where: str
) -> Iterator[tuple[FileKeyframe, bool]]:
    """Each of the track's keyframes, with whether it is interpolated towards the next."""
    for feature in sorted(track.features, key=attrgetter("frame")):
        polygons = feature.geometry and list(_read_polygons(feature.geometry, notes, where))
        contour = read_contour(polygons, notes, where) if polygons else None  # type: ignore[arg-type]
        if feature.bounds:
            box = box_from_corners(feature.bounds, notes, where)
        elif contour is not None:
            box = bounding_box(contour).tolist()
        else:
            raise InputError(f"the feature on frame {feature.frame} has no bounds")
        attributes = _without_bookkeeping(feature.attributes)
        if attributes.pop("rotation", 0):
            notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
        length = feature.fish_length if 0 < (feature.fish_length or 0) < float("inf") else None
        if length:
            attributes.setdefault("length", length)
        if feature.notes:
            attributes["note"] = "; ".join(feature.notes)
        fields = {"certainty": score, **extract_object_fields(attributes)}
        yield FileKeyframe(feature.frame, box, contour, fields, length), bool(feature.interpolate)


def _read_polygons(shapes: DiveShapes, notes: Notes, where: str) -> Iterator[list[float]]:
    for shape in shapes.features:
        if shape.geometry.type != "Polygon":
            notes.add("Keypoints and lines were skipped", 1, "shape", where)
        elif rings := _RINGS_DECODER.decode(shape.geometry.coordinates):
            notes.add("Holes in polygons were filled", len(rings) - 1, "hole", where)
            yield list(chain.from_iterable(rings[0]))


TITLE = "DIVE JSON"
NO_SPECIES = "unknown"


def write_dive(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    for clip, before in with_track_offsets(clips):
        path = folder / f"{clip.path}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        numbering = FrameNumbering.for_export(clip)
        renumber = numbering.number if numbering else int
        with path.open("wb") as file:
            file.write(
                b'{"version":2,%b"tracks":{' % (b'"fps":%b,' % encode(numbering.rate) if numbering else b"")
            )
            tracks = groupby(iter_objects(clip, before, by_frame=False), attrgetter("number", "track"))
            for (number, track), objects in tracks:
                file.write(b'%b\n"%d":' % (b"," if number > before + 1 else b"", number))
                length_at = partial(clip.length_at, number - before - 1)
                file.writelines(_track_json(number, track, objects, renumber, length_at, notes))
            file.write(b'\n},"groups":%b' % encode(_event_groups(clip, before, renumber, notes)))
            survey = describe_survey(clip, renumber)
            file.write(f',\n"{SURVEY_KEY}":{survey}}}\n'.encode() if survey else b"}\n")
        note_losses(clip, TITLE, notes, FormatFeature.CLICKS, says_scope=True)
        yield path


def _track_json(
    number: int,
    track: Track,
    objects: Iterator[ExportObject],
    renumber: Callable[[int], int],
    length_at: Callable[[int, Mapping[str, Any] | None], float | None],
    notes: Notes,
) -> Iterator[bytes]:
    # DIVE has one score for a whole track. Each object's own goes among its attributes.
    scores = track.certainty
    score = float(scores.mean().round(6)) if np.isfinite(scores).all() else 1
    head = {
        "id": number,
        "begin": renumber(int(track.frames[0])),
        "end": renumber(int(track.frames[-1])),
        "confidencePairs": [[track.taxon or NO_SPECIES, score]],
        "attributes": dict(track.attributes),
    }
    yield encode(head)[:-1] + b',"features":['
    for n, each in enumerate(objects):
        feature = _feature_record(each, renumber(each.frame), notes)
        if length := length_at(each.frame, each.attributes):
            feature["fishLength"] = length
        yield (b",\n" if n else b"\n") + encode(feature)
    yield b"]}"


def _feature_record(each: ExportObject, frame: int, notes: Notes) -> dict[str, Any]:
    bounds = list(map(round, each.corners))
    if bounds != each.corners:
        notes.add(f"{TITLE} cannot hold fractions of a pixel in a box, which were rounded", 1, "object")
    feature: dict[str, Any] = {"frame": frame, "bounds": bounds, "keyframe": True, "interpolate": False}
    if attributes := each.all_attributes():
        feature["attributes"] = dict(sorted(attributes.items()))
    if each.contour is not None:
        ring = each.contour.tolist()
        polygon = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
        shape = {"type": "Feature", "properties": {"key": ""}, "geometry": polygon}
        feature["geometry"] = {"type": "FeatureCollection", "features": [shape]}
    return feature


def _event_groups(
    clip: ExportClip, tracks_before: int, renumber: Callable[[int], int], notes: Notes
) -> dict[str, Any]:
    """The clip's events as DIVE groups. Each holds the tracks of the event's fish, over its frames."""
    groups: dict[str, Any] = {}
    for event, places in export.events_with_tracks(clip):
        first, last = renumber(event.start), renumber(event.stop - 1)
        if not (members := export.exported_track_ids(places, tracks_before)):
            table = export.EVENTS_FILE_NAME
            notes.add(f"{TITLE} cannot hold events with no track, which are only in {table}", 1, "event")
            continue
        number = len(groups) + 1
        groups[str(number)] = {
            "id": number,
            "begin": first,
            "end": last,
            "confidencePairs": [[event.label, 1 if event.score is None else event.score]],
            "attributes": {"origin": event.origin, "author": event.author},
            "members": {str(member): {"ranges": [[first, last]]} for member in members},
        }
    return groups


# COCO may have tracks too, but as a list. Version 1 is a bare map of tracks.
_MAP_OF_TRACKS = re.compile(rb'"tracks"\s*:\s*\{|"confidencePairs"|\A\W{0,99}\d+"\s*:\s*\{')


def is_dive(source: SourceFile, head: bytes) -> bool:
    return jsonfile.is_json_object_with(head, "tracks", "features", "groups") and bool(
        _MAP_OF_TRACKS.search(head)
    )


FORMAT = FileFormat(
    name="dive",
    title=TITLE,
    summary="a file for each video, with whole-pixel boxes, contours, tracks, lengths and events.",
    suffixes=(".json",),
    recognises=is_dive,
    read=read_dive,
    write=write_dive,
    holds_lengths=True,
)
