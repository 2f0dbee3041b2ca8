from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from annotator.core.annotation import Contour
from annotator.core.errors import InputError
from annotator.core.formats import xmlfile
from annotator.core.formats.attributes import fields_of, from_text
from annotator.core.formats.base import Reading, Source
from annotator.core.formats.coco.shapes import contour_of
from annotator.core.formats.cvat.meta import TRACK_ID, WAS_BOX, Meta, Task
from annotator.core.formats.filling import Filler, Keyframe
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import DECIMALS, ROTATION_DROPPED_NOTE, check_box, check_frame, from_corners
from annotator.core.formats.xmlfile import number
from annotator.core.geometry.boxes import bounds

CORNERS = ("xtl", "ytl", "xbr", "ybr")
LACKING = {"polyline": "Lines", "skeleton": "Skeletons", "ellipse": "Ellipses", "mask": "Masks"}
TRACK, SHAPE, ATTRIBUTE = 2, 3, 4  # how deep each lies
_TRUE = ("1", "true", "True")

Geometry = tuple[tuple[float, ...], Contour | None]


@dataclass(slots=True)
class _Shape:
    frame: int
    geometry: Geometry | None  # None where the fish is outside, or the shape is of a kind that we lack
    occluded: bool
    attributes: dict[str, Any] = field(default_factory=dict)

    def keyframe(self) -> Keyframe | None:
        if self.geometry is None:
            return None
        box, contour = self.geometry
        was_box = self.attributes.pop(WAS_BOX, None) is True
        fields = {"occluded": self.occluded, **fields_of(self.attributes)}
        return Keyframe(self.frame, box, None if was_box else contour, fields)


def read(source: Source, notes: Notes) -> list[Reading]:
    reader = _Reader(source, notes)
    xmlfile.walk(source, reader.visit, reader.leave)
    return [task.reading for task in reader.tasks.values()]


class _Reader:
    """Reads the file's elements as they stream past, and holds only one track's shapes at a time."""

    def __init__(self, source: Source, notes: Notes) -> None:
        self.source, self.notes = source, notes
        self.meta, self.filler = Meta(), Filler()
        self.tasks: dict[str, Task] = {}
        self.task: Task
        self.shapes: list[_Shape] = []
        self.track = 0  # ids are not trusted to be unique, as CVAT itself ignores them
        self.label = self.attribute = ""

    def visit(self, path: list[str], given: dict[str, str], line: int) -> None:
        depth, tag = len(path), path[-1]
        if depth == 1:
            if tag != "annotations":
                raise InputError(f"CVAT's XML starts with <annotations>, not <{tag[:40]}>")
        elif path[1] == "track":
            if depth == SHAPE:
                self._add_shape(tag, given, f"line {line}")
            elif depth == ATTRIBUTE:
                self.attribute = given.get("name", "") if tag == "attribute" else ""
            elif depth == TRACK:
                self._open_track(given)
        elif path[1] == "image":
            raise InputError("this is 'CVAT for images'; export the task again as 'CVAT for video 1.1'")
        elif depth == TRACK and tag not in ("meta", "version"):
            self.notes.add("Elements that are not tracks were skipped", 1, "element", f"line {line}")

    def leave(self, path: list[str], text: str) -> None:
        depth = len(path)
        if depth == 1:
            self.tasks = self.tasks or self.meta.tasks(self.source)
        elif path[1] == "meta":
            self.meta.leave(path, text)
        elif path[1] == "track":
            if depth == TRACK:
                self._close_track()
            elif depth == ATTRIBUTE and self.attribute not in ("", TRACK_ID) and (text := text.strip()):
                if (self.label, self.attribute) in self.meta.track_attributes:
                    self.task.reading.rows.add_track_attributes(self.track, {self.attribute: from_text(text)})
                else:
                    self.shapes[-1].attributes[self.attribute] = from_text(text)

    def _open_track(self, given: dict[str, str]) -> None:
        self.tasks = self.tasks or self.meta.tasks(self.source)
        task_id = next(iter(self.tasks)) if len(self.tasks) == 1 else given.get("task_id", "")
        if task_id not in self.tasks:
            raise InputError(f"no task has the id '{task_id[:40]}'")
        self.task, self.label, self.shapes = self.tasks[task_id], given.get("label", "").strip(), []
        self.track += 1

    def _add_shape(self, tag: str, given: dict[str, str], where: str) -> None:
        frame = check_frame(number(given, "frame", tag) - self.task.offset)
        geometry = None if given.get("outside") in _TRUE else self._read_geometry(tag, given, where)
        self.shapes.append(_Shape(frame, geometry, given.get("occluded") in _TRUE))

    def _read_geometry(self, tag: str, given: dict[str, str], where: str) -> Geometry | None:
        if tag == "box":
            if "rotation" in given and number(given, "rotation", tag):
                self.notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
            box = from_corners([number(given, name, tag) for name in CORNERS], self.notes, where)
            check_box(box)
            return box, None
        if tag == "polygon":
            contour = contour_of([_points(given, tag)], self.notes, where)
            if contour is None:
                return None
            x, y, w, h = bounds(contour).tolist()
            return (x, y, round(w, DECIMALS), round(h, DECIMALS)), contour
        if tag == "points" and len(points := _points(given, tag)) == 2:
            check_box(click := (*points, 0, 0))
            return click, None
        kind = "Shapes of several points" if tag == "points" else LACKING.get(tag, "Shapes of other kinds")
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


def _points(given: dict[str, str], tag: str) -> list[float]:
    try:
        return list(map(float, given.get("points", "").replace(";", ",").split(",")))
    except ValueError:
        raise InputError(f'<{tag}> needs points such as "10,20;30.5,40"') from None
