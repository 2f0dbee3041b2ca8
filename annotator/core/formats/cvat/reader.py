"""Reads both of CVAT's layouts as the elements stream past, holding only one track's or picture's shapes."""

from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from annotator.core.annotation import Contour, Coverage, Marking
from annotator.core.errors import InputError
from annotator.core.formats import xmlfile
from annotator.core.formats.attributes import extract_object_fields, parse_attribute
from annotator.core.formats.cvat.meta import NO_CHOICE, TRACK_ID, UNSET, WAS_BOX, CvatMetaReader, CvatTask
from annotator.core.formats.datasets import PictureLister, Place, split_from_name
from annotator.core.formats.interface import ListedPicture, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import (
    DECIMALS,
    ROTATION_DROPPED_NOTE,
    FileKeyframe,
    KeyframeFiller,
    box_from_corners,
    check_box,
    check_frame,
)
from annotator.core.formats.segmentation import RunLengthMask, read_contour
from annotator.core.formats.surveyed import restore_survey
from annotator.core.formats.xmlfile import number_attribute, side_length
from annotator.core.geometry.boxes import bounding_box

CORNERS = ("xtl", "ytl", "xbr", "ybr")
READ_SHAPES = ("box", "polygon", "points", "mask")
# Older versions write a skeleton as a track of tracks, one for each of its points.
SKIPPED_SHAPES = {"polyline": "Lines", "skeleton": "Skeletons", "track": "Skeletons", "ellipse": "Ellipses"}
SKIPPED_SHAPES |= {"tag": "Tags on whole pictures"}
NO_VALUE = ("", NO_CHOICE)
GROUP_DEPTH, SHAPE_DEPTH, ATTRIBUTE_DEPTH = 2, 3, 4  # a group is a <track> or an <image>
_TRUE = ("1", "true", "True")

Geometry = tuple[tuple[float, ...], Contour | None]


@dataclass(slots=True)
class _CvatShape:
    frame: int
    label: str
    geometry: Geometry | None  # None where the fish is outside, or the shape is of a kind that we lack
    occluded: bool
    attributes: dict[str, Any] = field(default_factory=dict)
    unchanging: dict[str, Any] = field(default_factory=dict)  # the attributes of its track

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
    return reader.readings


class _CvatReader:
    def __init__(self, source: SourceFile, notes: Notes) -> None:
        self.source, self.notes = source, notes
        self.meta, self.filler = CvatMetaReader(), KeyframeFiller()
        self.readings: list[VideoReading] = []
        self.tasks: dict[str, CvatTask] = {}
        self.lister: PictureLister | None = None  # once there has been an <image>
        self.task: CvatTask
        self.place: Place  # of the open <image>
        self.shapes: list[_CvatShape] = []
        self.shape: _CvatShape | None = None  # that is open, unless it is skipped
        self.tracks = 0  # ids are not trusted to be unique, as CVAT itself ignores them
        self.label = self.attribute = ""

    def visit(self, path: list[str], given: dict[str, str], line: int) -> None:
        depth, tag = len(path), path[-1]
        if depth == 1:
            if tag != "annotations":
                raise InputError(f"CVAT's XML starts with <annotations>, not <{tag[:40]}>")
        elif path[1] in ("track", "image"):
            if depth == SHAPE_DEPTH:
                self._open_shape(path[1], tag, given, f"line {line}")
            elif depth == ATTRIBUTE_DEPTH:
                self.attribute = given.get("name", "") if tag == "attribute" and UNSET not in given else ""
            elif depth == GROUP_DEPTH:
                self._open_group(tag, given)
        elif depth == GROUP_DEPTH and tag not in ("meta", "version"):
            self.notes.add(
                "Elements that are not tracks or images were skipped", 1, "element", f"line {line}"
            )

    def leave(self, path: list[str], text: str) -> None:
        depth = len(path)
        if depth == 1:
            self._finish()
        elif path[1] == "meta":
            self.meta.leave(path, text)
        elif depth == ATTRIBUTE_DEPTH:
            if (shape := self.shape) and self.attribute and (text := text.strip()) not in NO_VALUE:
                is_fixed = (
                    self.attribute == TRACK_ID or (shape.label, self.attribute) in self.meta.track_attributes
                )
                (shape.unchanging if is_fixed else shape.attributes)[self.attribute] = parse_attribute(text)
        elif depth == GROUP_DEPTH:
            if path[1] == "track":
                self._close_track()
            elif path[1] == "image":
                self._close_image()
            self.shape = None

    def _open_group(self, tag: str, given: dict[str, str]) -> None:
        self.tasks = self.tasks or self.meta.tasks(self.source)
        task_id = next(iter(self.tasks)) if len(self.tasks) == 1 else given.get("task_id", "")
        if task_id not in self.tasks:
            raise InputError(f"no task has the id '{task_id[:40]}'")
        self.task, self.label, self.shapes = self.tasks[task_id], given.get("label", ""), []
        if tag == "track":
            self.tracks += 1
        else:
            self.place = self._list_image(given)

    def _list_image(self, given: dict[str, str]) -> Place:
        task = self.task
        self.lister = self.lister or PictureLister(self.meta.project or task.reading.names[0])
        width, height = (side_length(given.get(name, ""), name) for name in ("width", "height"))
        size = (width, height) if width and height else None
        if task.is_video:
            task.reading.size = task.reading.size or size
            frame = check_frame(number_attribute(given, "id", "image") - task.offset)
            return self.lister.add_frame(task.reading, frame)
        if not (name := given.get("name", "").replace("\\", "/")):
            raise InputError("<image> has no name")
        split = split_from_name(given.get("subset", "")) or task.split or split_from_name(self.source.stem)
        return self.lister.add_picture(ListedPicture(name, size, split), task.stills)

    def _open_shape(self, group: str, tag: str, given: dict[str, str], where: str) -> None:
        self.shape, is_outside = None, given.get("outside") in _TRUE
        if tag not in READ_SHAPES:
            kind = SKIPPED_SHAPES.get(tag, "Shapes of other kinds")
            self.notes.add(f"{kind} were skipped", not is_outside, "shape", where)
            return
        if group == "track":
            frame = check_frame(number_attribute(given, "frame", tag) - self.task.offset)
        else:
            frame = self.place.frame
        geometry = None if is_outside else _read_geometry(tag, given, self.notes, where)
        label = (self.label if group == "track" else given.get("label", "")).strip()
        self.shape = _CvatShape(frame, label, geometry, given.get("occluded") in _TRUE)
        self.shapes.append(self.shape)

    def _close_track(self) -> None:
        task, shapes = self.task, sorted(self.shapes, key=attrgetter("frame"))
        rows, keys = task.reading.rows, [shape.keyframe() for shape in shapes]
        # A track whose last shape is visible goes on to the end of the task.
        stops = [*(shape.frame for shape in shapes), task.stop or 0][1:]
        for shape, key, stop, towards in zip(shapes, keys, stops, [*keys, None][1:], strict=True):
            shape.unchanging.pop(TRACK_ID, None)
            rows.add_track_attributes(self.tracks, shape.unchanging)
            if key:
                frames = range(key.frame + task.step, stop, task.step)
                self.filler.add(rows, shape.label, self.tracks, key, frames, towards)
        if keys and keys[-1] and task.stop is None:
            text = "With no last frame in the file, tracks that never go outside end at their last shape"
            self.notes.add(text, 1, "track")

    def _close_image(self) -> None:
        rows = self.place.rows
        for shape in self.shapes:
            if (track := shape.unchanging.pop(TRACK_ID, shape.attributes.pop("track_id", None))) in (
                None,
                -1,
            ):
                track = None
                shape.attributes |= shape.unchanging
            else:
                rows.add_track_attributes(track := str(track), shape.unchanging)
            if key := shape.keyframe():
                rows.add(key.frame, key.box, shape.label, track=track, contour=key.contour, **key.fields)

    def _finish(self) -> None:
        tasks = (self.tasks or self.meta.tasks(self.source)).values()
        if self.lister and self.tracks:
            raise InputError("the file has both <track> and <image>; export it from CVAT again")
        self.readings = self.lister.readings() if self.lister else [task.reading for task in tasks]
        for task in tasks:
            reading = self.readings[0] if task.stills and len(self.readings) == 1 else task.reading
            listed: Coverage | None = reading.coverage
            restore_survey(reading, task.survey)
            if self.lister:  # its own list says which pictures were looked at
                reading.coverage, reading.marking = listed, Marking.PICTURES


def _read_geometry(tag: str, given: dict[str, str], notes: Notes, where: str) -> Geometry | None:
    if tag == "box":
        if "rotation" in given and number_attribute(given, "rotation", tag):
            notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
        box = box_from_corners([number_attribute(given, name, tag) for name in CORNERS], notes, where)
        check_box(box)
        return box, None
    if tag == "points":
        if len(points := _parse_points(given, tag)) != 2:
            notes.add("Shapes of several points were skipped", 1, "shape", where)
            return None
        check_box(click := (*points, 0, 0))
        return click, None
    contour = (
        _read_mask(given, notes, where)
        if tag == "mask"
        else read_contour([_parse_points(given, tag)], notes, where)
    )
    if contour is None:
        return None
    x, y, w, h = bounding_box(contour).tolist()
    return (x, y, round(w, DECIMALS), round(h, DECIMALS)), contour


def _read_mask(given: dict[str, str], notes: Notes, where: str) -> Contour | None:
    """Its runs go row by row within its own box, so it is COCO's mask with x and y swapped."""
    left, top, width, height = (
        side_length(given.get(name, ""), name) for name in ("left", "top", "width", "height")
    )
    try:
        runs = list(map(int, given.get("rle", "").split(",")))
    except ValueError:
        raise InputError('<mask> needs an rle such as "3, 5, 2"') from None
    swapped = read_contour(RunLengthMask((width, height), runs), notes, where)
    return None if swapped is None else swapped[:, ::-1] + (left, top)


def _parse_points(given: dict[str, str], tag: str) -> list[float]:
    try:
        return list(map(float, given.get("points", "").replace(";", ",").split(",")))
    except ValueError:
        raise InputError(f'<{tag}> needs points such as "10,20;30.5,40"') from None
