"""BIIGLE's video annotation CSV report: a row for each label, with keyframes at times in seconds."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Annotated

import msgspec
import numpy as np

from annotator.core.annotation import MAX_COORDINATE, Marking
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import header_with, normalise_heading, open_table, starts_table
from annotator.core.formats.interface import FileFormat, SourceFile, TargetVideo, VideoReading
from annotator.core.formats.jsonfile import check_storable, decode_json_cell
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import DECIMALS, FileKeyframe, KeyframeFiller, check_frame
from annotator.core.formats.segmentation import SideLength, read_contour
from annotator.core.geometry.boxes import bounding_box
from annotator.core.same_fish import SAME_FISH_OVERLAP, box_overlap, find_neighbouring_boxes

COLUMNS = (
    *("video_filename", "user_id", "firstname", "lastname"),
    *("annotation_id", "label_name", "shape_name", "points", "frames"),
)
NUMBERS_PER_SHAPE = {"point": 2, "circle": 3, "rectangle": 8, "polygon": None}  # in a keyframe of each shape
SKIPPED_SHAPES = {"linestring": "Lines", "wholeframe": "Labels of the whole frame"}
MAX_PEOPLE = 1000
DRAWN_AGAIN_SHARE = 1 / 3  # a user worked alone if others also drew this share of their fish
_HAS_HEADER = header_with("shape_name", "points")

Points = list[list[Annotated[float, msgspec.Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]]]
Seconds = list[Annotated[float, msgspec.Meta(ge=0, le=1e7)] | None]


class BiigleVideoSize(msgspec.Struct):
    width: SideLength | None = None
    height: SideLength | None = None


@dataclass
class BiigleAnnotation:
    """One annotation, as one person labelled it. A None among its keyframes marks a gap."""

    line: int
    label: str
    keys: list[tuple[float, FileKeyframe] | None]
    other_labels: list[str] = field(default_factory=list)


def is_biigle(source: SourceFile, head: bytes) -> bool:
    return starts_table(head, _HAS_HEADER)


def read_biigle(source: SourceFile, notes: Notes) -> list[VideoReading]:
    found: dict[tuple[str, str], tuple[VideoReading, dict[str, BiigleAnnotation]]] = {}
    people: dict[str, str] = {}
    filler = KeyframeFiller()
    with open_table(source, _HAS_HEADER, f"a header with {', '.join(COLUMNS)}") as table:
        if table.has("image_id"):
            raise InputError("this is a report of images; ask BIIGLE for a video annotation report")
        columns = (*COLUMNS, "attributes") if table.has("attributes") else COLUMNS
        for video, user, first, last, key, label, shape, points, times, *rest in table.records(*columns):
            if not video or not key:
                raise InputError(f"{'annotation_id' if video else 'video_filename'} is empty")
            if (keys := _parse_keyframes(shape, points, times, notes, f"line {table.line}")) is None:
                continue
            user = user.removesuffix(".0")  # as pandas saves a column that has a blank
            if user not in people:
                people[user] = _username(user, first, last)
                if len(people) > MAX_PEOPLE:
                    raise InputError(f"there are more than {MAX_PEOPLE:,} users")
            if (video, user) not in found:
                reading, sightings = found[video, user] = (
                    _start_reading(video, people[user], "".join(rest)),
                    {},
                )
                reading.place = partial(_place_on_frames, reading, sightings, filler, notes)
            sighting = found[video, user][1].setdefault(key, BiigleAnnotation(table.line, label, keys))
            if label != sighting.label:
                check_storable(label)
                sighting.other_labels.append(label)
    return [reading for reading, _ in found.values()]


def _username(user: str, first: str, last: str) -> str:
    """A username for a BIIGLE user.

    It includes BIIGLE's id, so that people with the same name stay apart, and so that an import is never
    credited to somebody's account here.
    """
    if not user:  # a deleted account
        return ""
    if not re.fullmatch("[0-9]{1,12}", user):
        raise InputError(f"user_id is '{user[:40]}', which is not a whole number")
    words = re.findall(r"\w+", unicodedata.normalize("NFKC", f"{first} {last}").lower())
    return f"{'.'.join(words)[:100]}-biigle{user}".lstrip("-")


def _start_reading(video: str, author: str, attributes: str) -> VideoReading:
    name = PurePosixPath(video.replace("\\", "/"))
    example = '{"width": 1920, "height": 1080}'
    size = (
        decode_json_cell("attributes", attributes or "null", BiigleVideoSize | None, example, strict=False)
        or BiigleVideoSize()
    )
    return VideoReading(
        (name.stem or video, name.name),
        folders=name.parts[:-1],
        size=(size.width, size.height) if size.width and size.height else None,
        author=author,
    )


def _parse_keyframes(
    shape: str, points: str, times: str, notes: Notes, where: str
) -> list[tuple[float, FileKeyframe] | None] | None:
    kind = normalise_heading(shape).rstrip(".")
    if kind not in NUMBERS_PER_SHAPE:
        notes.add(f"{SKIPPED_SHAPES.get(kind, 'Shapes of other kinds')} were skipped", 1, "annotation", where)
        return None
    shapes = decode_json_cell("points", points, Points, "[[10, 20], [30, 40]]", strict=False)
    seconds = decode_json_cell("frames", times, Seconds, "[1.5, 2.25]", strict=False)
    if len(shapes) != len(seconds):
        raise InputError(f"points has {len(shapes)} keyframes, and frames has {len(seconds)}")
    if any(a > b for a, b in pairwise(time for time in seconds if time is not None)):
        raise InputError("the times in frames must rise")
    return [
        None if time is None else (time, _parse_shape(kind, values, notes, where))
        for time, values in zip(seconds, shapes, strict=True)
    ]


def _parse_shape(kind: str, values: list[float], notes: Notes, where: str) -> FileKeyframe:
    if kind == "polygon":
        if len(values) % 2 or not values:
            raise InputError("a polygon must be x, y pairs")
        box = bounding_box(np.reshape(values, (-1, 2))).round(DECIMALS).tolist()
        return FileKeyframe(0, box, read_contour([values], notes, where), {})
    if len(values) != NUMBERS_PER_SHAPE[kind]:
        raise InputError(f"a {kind} has {NUMBERS_PER_SHAPE[kind]} numbers, and this has {len(values)}")
    xs, ys = values[0::2], values[1::2]
    if kind == "circle":
        x, y, radius = values
        xs, ys = [x - radius, x + radius], [y - radius, y + radius]
        notes.add("Circles became the boxes around them", 1, "keyframe", where)
    elif len(set(xs)) > 2 or len(set(ys)) > 2:
        notes.add("Rotated rectangles became the upright boxes around them", 1, "keyframe", where)
    edges = (min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys))
    return FileKeyframe(0, [round(value, DECIMALS) for value in edges], None, {})


def settle_marking(readings: Sequence[VideoReading]) -> None:
    """Decide whether each of a video's BIIGLE users worked alone, or added to the others' work.

    Call it once the readings have been placed on frames. BIIGLE users can see each other's annotations, so a
    user is taken to have only added to them, unless they drew many of the same fish again. A second label on
    somebody else's annotation shows that they saw it, so it does not count as drawing the fish again.
    """
    if len(readings) < 2:
        return
    frames, boxes, ids = zip(*(reading.rows.objects() for reading in readings), strict=True)
    user = np.repeat(np.arange(len(readings)), [len(each) for each in frames])
    frame, box = np.concatenate(frames), np.concatenate(boxes)
    fish = np.unique([str(key) for own in ids for key in own], return_inverse=True)[1]
    again = np.zeros(len(frame), dtype=np.bool_)
    for a, b in find_neighbouring_boxes(frame, box, user) if len(frame) else ():
        same = (fish[a] != fish[b]) & (box_overlap(box[a], box[b]) >= SAME_FISH_OVERLAP)
        again[a[same]] = again[b[same]] = True
    for number, reading in enumerate(readings):
        own = np.unique(fish[user == number], return_inverse=True)[1]
        repeated = 2 * np.bincount(own, again[user == number]) >= np.bincount(own)
        if repeated.sum() < DRAWN_AGAIN_SHARE * len(repeated):
            reading.marking = Marking.ADDITIONS


def _place_on_frames(
    reading: VideoReading,
    sightings: dict[str, BiigleAnnotation],
    filler: KeyframeFiller,
    notes: Notes,
    target: TargetVideo,
) -> None:
    if not target.has_footage:
        reading.assumed_frames = {"rate": target.clock.usual_rate, "interpolated": True}
        notes.add(
            f"BIIGLE gives seconds, and with no footage {target.clock.usual_rate:g} frames a second "
            "was assumed. The marks will move to the footage's own frames"
        )
    for key, sighting in sightings.items():
        try:
            for start, towards in _keyframe_pairs(sighting, target):
                between = range(start.frame + 1, towards.frame) if towards else range(0)
                filler.add(reading.rows, sighting.label, key, start, between, towards)
        except InputError as error:
            raise InputError(f"line {sighting.line}: {error}") from error
        if sighting.other_labels:
            text = "Of one person's labels on a fish, the first is its species and the rest are an attribute"
            notes.add(text, 1, "annotation", f"line {sighting.line}")
            reading.rows.add_track_attributes(key, {"other_labels": "; ".join(sighting.other_labels)[:1000]})
    sightings.clear()


def _keyframe_pairs(
    sighting: BiigleAnnotation, target: TargetVideo
) -> Iterator[tuple[FileKeyframe, FileKeyframe | None]]:
    """Each keyframe, with the next one if it moves towards it. Of several on one frame, the first is kept."""
    keys: list[FileKeyframe | None] = []
    last = -1
    for key in sighting.keys:
        if key is None:
            keys.append(None)
        elif (frame := check_frame(target.frame_at(key[0]))) > last:
            keys.append(key[1]._replace(frame=frame))
            last = frame
    return ((start, towards) for start, towards in pairwise([*keys, None]) if start)


FORMAT = FileFormat(
    name="biigle",
    title="BIIGLE video report",
    summary="each user's points, boxes and polygons.",
    suffixes=(".csv",),
    recognises=is_biigle,
    read=read_biigle,
    settle=settle_marking,
)
