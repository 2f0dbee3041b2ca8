"""CVAT for video 1.1: tracks of shapes in XML, on the frames of the source video."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from annotator.core.annotation import Contour, Coverage, Track
from annotator.core.errors import InputError
from annotator.core.formats import xmlfile
from annotator.core.formats.attributes import extract_object_fields, format_attribute, parse_attribute
from annotator.core.formats.export import (
    UNIDENTIFIED,
    ExportObject,
    format_coordinates,
    iter_objects,
    note_losses,
    with_track_offsets,
)
from annotator.core.formats.interface import ExportClip, FileFormat, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import (
    DECIMALS,
    MAX_FRAME,
    ROTATION_DROPPED_NOTE,
    FileKeyframe,
    KeyframeFiller,
    box_from_corners,
    check_box,
    check_frame,
)
from annotator.core.formats.segmentation import read_contour
from annotator.core.formats.xmlfile import escape_xml, number_attribute, quote_xml
from annotator.core.geometry.boxes import bounding_box
from annotator.core.video import VIDEO_SUFFIXES

# Two attributes of our own, on each shape.
TRACK_ID = "shoalmark_track"  # CVAT renumbers tracks, and keeps this
WAS_BOX = "shoalmark_box"  # marks a box written as a polygon, since a track has one kind of shape
MAX_TASKS = 10_000
MAX_STEPPED = 1_000_000  # frames, in all the tasks that take only every so many


@dataclass(frozen=True)
class CvatTask:
    """A CVAT task, which is one video."""

    reading: VideoReading
    step: int
    stop: int | None  # the frame after its last
    offset: int  # what a project's export has added to its frame numbers


class CvatMetaReader:
    """Reads the <meta> element. Call `leave` at the end of each element inside it."""

    def __init__(self) -> None:
        self.track_attributes: set[tuple[str, str]] = (
            set()
        )  # each label's attributes that belong to a whole track
        self._tasks: list[dict[str, str]] = []
        self._task: dict[str, str] = {}
        self._common: dict[str, str] = {}  # some versions put the source and size beside the task
        self._label = self._attribute = ""

    def leave(self, path: list[str], text: str) -> None:
        text = text.strip()
        match path[1:]:
            case [*_, "label", "name"]:
                self._label = text
            case [*_, "attribute", "name"]:
                self._attribute = text
            case [*_, "attribute", "mutable"] if text.lower() == "false":
                self.track_attributes.add((self._label, self._attribute))
            case ["meta", "source" as key] | ["meta", "original_size", key]:
                self._common[key] = text
            case [*_, "task" | "job", key] | [*_, "task" | "job", "original_size", key]:
                self._task[key] = text
            case [*_, "task" | "job"]:
                if len(self._tasks) == MAX_TASKS:
                    raise InputError(f"there are more than {MAX_TASKS:,} tasks")
                self._tasks.append(self._task)
                self._task = {}

    def tasks(self, source: SourceFile) -> dict[str, CvatTask]:
        """The tasks by id. A project's export numbers the frames of each subset's tasks end to end."""
        found = {}
        offsets: Counter[str] = Counter()
        stepped_frames = 0
        for given in self._tasks or [{}]:
            fields = self._common | given
            start, size = _whole_number(fields, "start_frame"), _whole_number(fields, "size")
            stepped = re.search(r"step\s*=\s*([0-9]{1,7})", fields.get("frame_filter", ""))
            step = max(int(stepped[1]), 1) if stepped else 1
            stop = start + (size - 1) * step + 1 if size else None
            if fields.get("stop_frame"):
                stop = _whole_number(fields, "stop_frame") + 1
            if stop is not None and not start < stop <= MAX_FRAME + 1:
                raise InputError(f"a task's frames must rise from its start_frame to at most {MAX_FRAME:,}")
            stepped_frames += len(range(start, stop or 0, step)) if step > 1 else 0
            if stepped_frames > MAX_STEPPED:
                raise InputError(f"tasks with a frame step have more than {MAX_STEPPED:,} frames")
            width, height = _whole_number(fields, "width"), _whole_number(fields, "height")
            reading = VideoReading(
                names=_video_names(fields, source, alone=len(self._tasks) < 2),
                coverage=None if stop is None else _task_coverage(start, stop, step),
                size=(width, height) if width and height else None,
            )
            subset = fields.get("subset", "")
            if fields.get("id", "") in found:
                raise InputError("two tasks have the same id")
            found[fields.get("id", "")] = CvatTask(reading, step, stop, offsets[subset])
            offsets[subset] += start + step * size
        return found


def _whole_number(fields: dict[str, str], key: str) -> int:
    text = fields.get(key) or "0"
    if not re.fullmatch("[0-9]{1,8}", text) or int(text) > MAX_FRAME:
        raise InputError(f"<{key}> must be a whole number from 0 to {MAX_FRAME:,}, not '{text[:40]}'")
    return int(text)


def _task_coverage(start: int, stop: int, step: int) -> Coverage:
    if step == 1:
        return Coverage(((start, stop),))
    return Coverage(tuple((frame, frame + 1) for frame in range(start, stop, step)))


def _video_names(fields: dict[str, str], source: SourceFile, *, alone: bool) -> tuple[str, ...]:
    names = []
    for name in (fields.get("source", ""), fields.get("name", "")):
        suffix = PurePosixPath(name).suffix
        names += [name.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES else name, name]
    names = list(filter(None, names))
    return tuple(dict.fromkeys([*names, *(source.video_names() if alone or not names else ())]))


CORNERS = ("xtl", "ytl", "xbr", "ybr")
SKIPPED_SHAPES = {"polyline": "Lines", "skeleton": "Skeletons", "ellipse": "Ellipses", "mask": "Masks"}
TRACK_DEPTH, SHAPE_DEPTH, ATTRIBUTE_DEPTH = 2, 3, 4  # how deep each lies
_TRUE = ("1", "true", "True")

Geometry = tuple[tuple[float, ...], Contour | None]


@dataclass(slots=True)
class _CvatShape:
    frame: int
    geometry: Geometry | None  # None where the fish is outside, or the shape is of a kind that we lack
    occluded: bool
    attributes: dict[str, Any] = field(default_factory=dict)

    def keyframe(self) -> FileKeyframe | None:
        if self.geometry is None:
            return None
        box, contour = self.geometry
        was_box = self.attributes.pop(WAS_BOX, None) is True
        fields = {"occluded": self.occluded, **extract_object_fields(self.attributes)}
        return FileKeyframe(self.frame, box, None if was_box else contour, fields)


def read_cvat(source: SourceFile, notes: Notes) -> list[VideoReading]:
    reader = _CvatReader(source, notes)
    xmlfile.walk_xml(source, reader.visit, reader.leave)
    return [task.reading for task in reader.tasks.values()]


class _CvatReader:
    """Reads the file's elements as they stream past, and holds only one track's shapes at a time."""

    def __init__(self, source: SourceFile, notes: Notes) -> None:
        self.source, self.notes = source, notes
        self.meta, self.filler = CvatMetaReader(), KeyframeFiller()
        self.tasks: dict[str, CvatTask] = {}
        self.task: CvatTask
        self.shapes: list[_CvatShape] = []
        self.track = 0  # ids are not trusted to be unique, as CVAT itself ignores them
        self.label = self.attribute = ""

    def visit(self, path: list[str], given: dict[str, str], line: int) -> None:
        depth, tag = len(path), path[-1]
        if depth == 1:
            if tag != "annotations":
                raise InputError(f"CVAT's XML starts with <annotations>, not <{tag[:40]}>")
        elif path[1] == "track":
            if depth == SHAPE_DEPTH:
                self._add_shape(tag, given, f"line {line}")
            elif depth == ATTRIBUTE_DEPTH:
                self.attribute = given.get("name", "") if tag == "attribute" else ""
            elif depth == TRACK_DEPTH:
                self._open_track(given)
        elif path[1] == "image":
            raise InputError("this is 'CVAT for images'; export the task again as 'CVAT for video 1.1'")
        elif depth == TRACK_DEPTH and tag not in ("meta", "version"):
            self.notes.add("Elements that are not tracks were skipped", 1, "element", f"line {line}")

    def leave(self, path: list[str], text: str) -> None:
        depth = len(path)
        if depth == 1:
            self.tasks = self.tasks or self.meta.tasks(self.source)
        elif path[1] == "meta":
            self.meta.leave(path, text)
        elif path[1] == "track":
            if depth == TRACK_DEPTH:
                self._close_track()
            elif depth == ATTRIBUTE_DEPTH and self.attribute not in ("", TRACK_ID) and (text := text.strip()):
                if (self.label, self.attribute) in self.meta.track_attributes:
                    self.task.reading.rows.add_track_attributes(
                        self.track, {self.attribute: parse_attribute(text)}
                    )
                else:
                    self.shapes[-1].attributes[self.attribute] = parse_attribute(text)

    def _open_track(self, given: dict[str, str]) -> None:
        self.tasks = self.tasks or self.meta.tasks(self.source)
        task_id = next(iter(self.tasks)) if len(self.tasks) == 1 else given.get("task_id", "")
        if task_id not in self.tasks:
            raise InputError(f"no task has the id '{task_id[:40]}'")
        self.task, self.label, self.shapes = self.tasks[task_id], given.get("label", "").strip(), []
        self.track += 1

    def _add_shape(self, tag: str, given: dict[str, str], where: str) -> None:
        frame = check_frame(number_attribute(given, "frame", tag) - self.task.offset)
        geometry = None if given.get("outside") in _TRUE else self._read_geometry(tag, given, where)
        self.shapes.append(_CvatShape(frame, geometry, given.get("occluded") in _TRUE))

    def _read_geometry(self, tag: str, given: dict[str, str], where: str) -> Geometry | None:
        if tag == "box":
            if "rotation" in given and number_attribute(given, "rotation", tag):
                self.notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
            box = box_from_corners(
                [number_attribute(given, name, tag) for name in CORNERS], self.notes, where
            )
            check_box(box)
            return box, None
        if tag == "polygon":
            contour = read_contour([_parse_points(given, tag)], self.notes, where)
            if contour is None:
                return None
            x, y, w, h = bounding_box(contour).tolist()
            return (x, y, round(w, DECIMALS), round(h, DECIMALS)), contour
        if tag == "points" and len(points := _parse_points(given, tag)) == 2:
            check_box(click := (*points, 0, 0))
            return click, None
        kind = (
            "Shapes of several points"
            if tag == "points"
            else SKIPPED_SHAPES.get(tag, "Shapes of other kinds")
        )
        self.notes.add(f"{kind} were skipped", 1, "shape", where)
        return None

    def _close_track(self) -> None:
        task, shapes = self.task, sorted(self.shapes, key=attrgetter("frame"))
        keys = [shape.keyframe() for shape in shapes]
        # A track whose last shape is visible goes on to the end of the task.
        stops = [*(shape.frame for shape in shapes), task.stop or 0][1:]
        for key, stop, towards in zip(keys, stops, [*keys, None][1:], strict=True):
            if key:
                frames = range(key.frame + task.step, stop, task.step)
                self.filler.add(task.reading.rows, self.label, self.track, key, frames, towards)
        if keys and keys[-1] and task.stop is None:
            text = "With no last frame in the file, tracks that never go outside end at their last shape"
            self.notes.add(text, 1, "track")


def _parse_points(given: dict[str, str], tag: str) -> list[float]:
    try:
        return list(map(float, given.get("points", "").replace(";", ",").split(",")))
    except ValueError:
        raise InputError(f'<{tag}> needs points such as "10,20;30.5,40"') from None


TITLE = "CVAT for video"
SAME_EDGE = 0.01  # pixels: CVAT's own precision

DeclaredAttributes = dict[str, dict[str, bool]]
"""For each label, its attributes and whether each may change along a track."""


def write_cvat(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    for clip, before in with_track_offsets(clips):
        declared = _declare_attributes(clip, species)
        path = folder / f"{clip.path}.xml"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
            file.writelines(_meta_xml(clip, declared))
            for track, objects in groupby(iter_objects(clip, before, by_frame=False), attrgetter("track")):
                file.writelines(_track_xml(track, objects, clip.frame_count, notes))
            file.write("</annotations>\n")
        note_losses(clip, TITLE, notes)
        yield path


def _mutable_attributes(track: Track) -> list[str]:
    """The names of the attributes that any of the track's shapes has."""
    names = dict.fromkeys(chain.from_iterable(filter(None, track.object_attributes)))
    needed = {
        "count": (track.counts != 1).any(),
        "score": np.isfinite(track.certainty).any(),
        WAS_BOX: len({contour is None for contour in track.contours}) > 1,
    }
    return sorted({*names, *(name for name, is_needed in needed.items() if is_needed)})


def _declare_attributes(clip: ExportClip, species: Sequence[str]) -> DeclaredAttributes:
    declared: DeclaredAttributes = defaultdict(dict, {name: {} for name in species})
    for track in clip.tracks_in_order():
        attributes = declared[track.taxon or UNIDENTIFIED]
        for name in (TRACK_ID, *sorted(track.attributes)):
            attributes.setdefault(name, False)
        attributes.update(dict.fromkeys(_mutable_attributes(track), True))
    return declared


def _meta_xml(clip: ExportClip, declared: DeclaredAttributes) -> Iterator[str]:
    name = escape_xml(clip.full_name)
    yield f"  <meta>\n    <task>\n      <name>{name}</name>\n      <mode>interpolation</mode>\n"
    if clip.frame_count:
        yield f"      <size>{clip.frame_count}</size>\n      <start_frame>0</start_frame>\n"
        yield f"      <stop_frame>{clip.frame_count - 1}</stop_frame>\n"
    yield "      <labels>\n"
    for label, attributes in declared.items():
        yield f"        <label>\n          <name>{escape_xml(label)}</name>\n          <attributes>\n"
        for attribute, mutable in attributes.items():
            yield (
                f"            <attribute><name>{escape_xml(attribute)}</name><mutable>{mutable}</mutable>"
                "<input_type>text</input_type><default_value/><values/></attribute>\n"
            )
        yield "          </attributes>\n        </label>\n"
    yield "      </labels>\n"
    yield f"      <original_size><width>{clip.width}</width><height>{clip.height}</height></original_size>\n"
    yield f"    </task>\n    <source>{name}</source>\n  </meta>\n"


def _track_xml(
    track: Track, objects: Iterator[ExportObject], frame_count: int, notes: Notes
) -> Iterator[str]:
    has_contours = any(contour is not None for contour in track.contours)
    tag = "polygon" if has_contours else "box" if track.boxes[:, 2:].any() else "points"
    # CVAT carries a value on to shapes that lack it, so each shape names them all.
    changing = {name: f"<attribute name={quote_xml(name)}>" for name in _mutable_attributes(track)}
    first = next(objects)
    constant = "".join(
        f"<attribute name={quote_xml(name)}>{escape_xml(format_attribute(value))}</attribute>"
        for name, value in sorted({**track.attributes, TRACK_ID: first.number}.items())
        if name not in changing
    )
    label = quote_xml(track.taxon or UNIDENTIFIED)
    yield f'  <track id="{first.number}" label={label} source="manual">\n'
    for each, following in pairwise(chain([first], objects, [None])):
        assert each
        values = {**each.all_attributes(), WAS_BOX: each.contour is None} if changing else {}
        children = "".join(
            f"{start}{escape_xml(format_attribute(values.get(name, '')))}</attribute>"
            for name, start in changing.items()
        )
        # Every shape is a keyframe, or CVAT would drop it and interpolate in its own way.
        rest = (
            f'occluded="{each.occluded:d}" keyframe="1" {_geometry_xml(tag, each, notes)} z_order="0">'
            f"{constant}{children}</{tag}>\n"
        )
        yield f'    <{tag} frame="{each.frame}" outside="0" {rest}'
        if each.frame + 1 != (following.frame if following else frame_count):
            yield f'    <{tag} frame="{each.frame + 1}" outside="1" {rest}'
    yield "  </track>\n"


def _geometry_xml(tag: str, each: ExportObject, notes: Notes) -> str:
    if each.contour is not None:
        if np.abs(bounding_box(each.contour) - each.box).max() > SAME_EDGE:
            notes.add(f"{TITLE} cannot hold a box that differs from its contour's bounds", 1, "object")
        numbers = format_coordinates(each.contour)
        return f'points="{";".join(map(",".join, zip(numbers[::2], numbers[1::2], strict=True)))}"'
    left, top, right, bottom = format_coordinates(each.corners)
    if tag == "box":
        return f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"'
    if tag == "points":
        return f'points="{left},{top}"'
    notes.add(f"{TITLE} cannot mix boxes and contours in a track, so its boxes became polygons", 1, "object")
    return f'points="{left},{top};{right},{top};{right},{bottom};{left},{bottom}"'


def is_cvat(source: SourceFile, head: bytes) -> bool:
    return xmlfile.root_tag(source, head) == "annotations"


FORMAT = FileFormat(
    name="cvat",
    title=TITLE,
    summary="a file for each video, with boxes, contours, clicks and tracks.",
    suffixes=(".xml",),
    recognises=is_cvat,
    read=read_cvat,
    write=write_cvat,
)
