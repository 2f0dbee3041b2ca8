"""CVAT's <meta> element, which describes the tasks that a file's shapes belong to."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from annotator.core.annotation import Coverage
from annotator.core.errors import InputError
from annotator.core.formats.datasets import OwnStills, split_from_name
from annotator.core.formats.interface import SourceFile, VideoReading
from annotator.core.formats.rows import MAX_FRAME
from annotator.core.formats.surveyed import SURVEY_KEY
from annotator.core.stills import FootageKind
from annotator.core.video import VIDEO_SUFFIXES

VIDEO_MODE, PICTURES_MODE = "interpolation", "annotation"
STILLS_KIND = "shoalmark_kind"  # our addition to a task
# Two attributes of our own, on each shape.
TRACK_ID = "shoalmark_track"  # CVAT renumbers tracks, and keeps this
WAS_BOX = "shoalmark_box"  # marks a box written as a polygon, since a track has one kind of shape
UNSET = "shoalmark_unset"  # our addition to a checkbox that nobody answered
NO_CHOICE = "__undefined__"  # CVAT's value for a choice that nobody made
MAX_TASKS = 10_000
MAX_STEPPED = 1_000_000  # frames, in all the tasks that take only every so many


@dataclass(frozen=True)
class CvatTask:
    """A CVAT task, which is one video or one lot of pictures."""

    reading: VideoReading
    step: int
    stop: int | None  # the frame after its last
    offset: int  # what a project's export has added to its frame numbers
    is_video: bool
    stills: OwnStills | None
    split: str
    survey: str


class CvatMetaReader:
    """Reads the <meta> element. Call `leave` at the end of each element inside it."""

    def __init__(self) -> None:
        self.track_attributes: set[tuple[str, str]] = set()  # labels, with their unchanging attributes
        self.project = ""  # its name, in a project's export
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
            case ["meta", "project", "name"]:
                self.project = text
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
            is_stills = fields.get(STILLS_KIND) in (FootageKind.SEQUENCE, FootageKind.SET)
            found[fields.get("id", "")] = CvatTask(
                reading,
                step,
                stop,
                offsets[subset],
                is_video=fields.get("mode") == VIDEO_MODE,
                stills=OwnStills(reading.names[0], FootageKind(fields[STILLS_KIND])) if is_stills else None,
                split=split_from_name(subset),
                survey=fields.get(SURVEY_KEY, ""),
            )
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
