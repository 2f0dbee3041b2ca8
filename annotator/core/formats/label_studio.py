"""Label Studio's JSON and JSON-MIN exports of a video project: keyframes of boxes, in percent of the frame.

Its frames count from 1, at the rate in the project's settings. That is 24 unless somebody set it, whatever
the video's own rate is, so keyframes are placed by their time.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
import numpy as np

from annotator.core.errors import InputError
from annotator.core.formats.interface import (
    MAX_RATE,
    MIN_RATE,
    NO_RATE_NOTE,
    FileFormat,
    SourceFile,
    TargetVideo,
    VideoReading,
)
from annotator.core.formats.jsonfile import check_storable, load_json, locate_errors
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME, FileKeyframe, KeyframeFiller, check_frame
from annotator.core.geometry.boxes import bounding_box

TRACK_TYPE = "videorectangle"
_VIDEO_ADDRESS = re.compile(r"\.(mp4|m4v|webm|mov|mkv|avi|ogv)($|[?&#])", re.IGNORECASE)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # which Label Studio puts before an uploaded file's name
_STILLS_TYPES = re.compile(rb'"(rectangle|polygon|keypoint|brush)labels"')

Percent = Annotated[float, msgspec.Meta(ge=-10_000, le=10_000)]
FrameNumber = Annotated[float, msgspec.Meta(ge=0, le=MAX_FRAME)]


class StudioKeyframe(msgspec.Struct):
    frame: FrameNumber
    x: Percent
    y: Percent
    width: Percent
    height: Percent
    rotation: Annotated[float, msgspec.Meta(ge=-3600, le=3600)] = 0  # clockwise degrees, about (x, y)
    enabled: bool = False  # whether the box goes on after this frame
    time: float | None = None


class StudioValue(msgspec.Struct, rename="camel"):
    sequence: list[StudioKeyframe] = []
    labels: list[str] | None = None
    choices: list[str] = []
    frames_count: FrameNumber | None = None
    duration: float | None = None


class StudioResult(msgspec.Struct):
    """One control's answer. Those about the same fish share an id."""

    type: str
    id: str | int | None = None
    from_name: str = ""
    value: dict[str, Any] = {}


class StudioUser(msgspec.Struct):
    id: int


class StudioAnnotation(msgspec.Struct):
    id: int = 0
    completed_by: int | StudioUser | None = None
    was_cancelled: bool = False
    result: list[StudioResult] = []


class StudioTask(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[StudioAnnotation] = []
    predictions: list[Any] = []


@dataclass
class StudioTrack:
    value: StudioValue
    label: str
    attributes: dict[str, str]


def is_label_studio(source: SourceFile, head: bytes) -> bool:
    keys = (b'"from_name"', b'"lead_time"', b'"sequence"', b'"completed_by"', b'"total_annotations"')
    return head.lstrip().startswith(b"[") and any(key in head for key in keys)


def read_label_studio(source: SourceFile, notes: Notes) -> list[VideoReading]:
    work: dict[tuple[str, int | None], tuple[int, str, list[StudioTrack]]] = {}
    for number, record in enumerate(load_json(source, list[dict[str, Any]])):
        where = f"task {number + 1}"
        with locate_errors(source, where):
            task = (
                msgspec.convert(record, StudioTask, strict=False) if "data" in record else _short_task(record)
            )
            address = _video_address(task, source)
            notes.add("A model's predictions were skipped", bool(task.predictions), "task", where)
            done = [each for each in task.annotations if not each.was_cancelled]
            notes.add("Tasks that nobody has submitted were skipped", not done, "task", where)
            for annotation in done:
                user = annotation.completed_by
                key = address, user.id if isinstance(user, StudioUser) else user
                notes.add(
                    "Of one person's annotations of a video, the last was read", key in work, "annotation"
                )
                if key not in work or work[key][0] <= annotation.id:
                    work[key] = annotation.id, where, _read_tracks(annotation.result, notes, where)
    has_several_people, filler = len({user for _, user in work}) > 1, KeyframeFiller()
    readings = []
    for (address, user), (_, where, tracks) in work.items():
        with locate_errors(source, where):
            reading = _start_reading(address)
            reading.video_rate = _counting_rate([track.value for track in tracks])
        reading.author = f"labelstudio{user}" if has_several_people and user is not None else ""
        reading.place = partial(_place_on_frames, reading, tracks, filler, notes, where)
        readings.append(reading)
    return readings


def _short_task(record: dict[str, Any]) -> StudioTask:
    """JSON-MIN has a record for each annotation, with the task's data and the answers side by side."""
    results = [
        StudioResult(TRACK_TYPE, value=value)
        for values in record.values()
        if isinstance(values, list)
        for value in values
        if isinstance(value, dict) and "sequence" in value
    ]
    if not (results or record.get("annotation_id")):
        return StudioTask(record)
    given = {"id": record.get("annotation_id") or 0, "completed_by": record.get("annotator") or None}
    annotation = msgspec.convert(given, StudioAnnotation, strict=False)
    annotation.result = results
    return StudioTask(record, [annotation])


def _video_address(task: StudioTask, source: SourceFile) -> str:
    texts = {key: value for key, value in task.data.items() if isinstance(value, str)}
    addresses = [texts.get("video"), texts.get("video_url"), *filter(_VIDEO_ADDRESS.search, texts.values())]
    if address := next(filter(None, addresses), None):
        return address
    if _STILLS_TYPES.search(source.head()):
        raise InputError("this is a Label Studio project of pictures; export it as COCO, YOLO or Pascal VOC")
    raise InputError("its data names no video")


def _start_reading(address: str) -> VideoReading:
    """Only the name is taken from a video's address. Nothing is fetched."""
    local = re.search(r"[?&]d=([^&]*)", address)
    path = PurePosixPath(unquote(local[1] if local else address.partition("?")[0]).replace("\\", "/"))
    name = _UPLOAD_PREFIX.sub("", path.stem) if "upload" in path.parts else path.stem
    if not name:
        raise InputError(f"the video's address, '{address[:80]}', has no file name")
    spaced = name.replace("_", " ")  # an upload's spaces become underscores
    return VideoReading(tuple(dict.fromkeys([name, path.stem, spaced, path.name])), folders=path.parts[:-1])


def _read_tracks(results: Sequence[StudioResult], notes: Notes, where: str) -> list[StudioTrack]:
    boxed = {result.id for result in results if result.type == TRACK_TYPE} - {None}
    labels: dict[str | int | None, list[str]] = defaultdict(list)
    attributes: dict[str | int | None, dict[str, str]] = defaultdict(dict)
    for result in results:
        if result.id in boxed and result.type in ("labels", "choices"):
            value = msgspec.convert(result.value, StudioValue, strict=False)
            labels[result.id] += value.labels or []
            attributes[result.id] |= {result.from_name: "; ".join(value.choices)} if value.choices else {}
        elif result.type != TRACK_TYPE:
            notes.add("Answers that are not boxes, their labels or choices were skipped", 1, "answer", where)
    tracks = []
    for result in (result for result in results if result.type == TRACK_TYPE):
        value = msgspec.convert(result.value, StudioValue, strict=False)
        value.sequence.sort(key=attrgetter("frame"))
        label, *others = value.labels or labels[result.id] or [""]
        described = attributes[result.id] | ({"other_labels": "; ".join(others)[:1000]} if others else {})
        check_storable(described)
        notes.add("Boxes with no keyframes were skipped", not value.sequence, "track", where)
        tracks += [StudioTrack(value, label, described)] if value.sequence else []
    return tracks


def _counting_rate(values: Sequence[StudioValue]) -> float | None:
    """The frames a second that were counted in, from the keyframes' times or else the video's length."""
    timed = sorted(
        {(key.frame, key.time) for value in values for key in value.sequence if key.time is not None}
    )
    lengths = [
        (value.frames_count, value.duration) for value in values if value.frames_count and value.duration
    ]
    if len({frame for frame, _ in timed}) > 1 and any(time for _, time in timed):
        # Some tools give frame 1 the time 0, so a difference is safer than one keyframe.
        frames, seconds = timed[-1][0] - timed[0][0], timed[-1][1] - timed[0][1]
    elif known := [each for each in (*timed, *lengths) if all(each)]:
        frames, seconds = known[0]
    else:
        return None
    if not (seconds > 0 and MIN_RATE <= frames / seconds <= MAX_RATE):
        raise InputError("the keyframes' times do not agree with their frame numbers")
    return round(frames / seconds, 6)


def _frame_finder(rate: float | None, length: float, target: TargetVideo) -> Callable[[float], int]:
    """A function from Label Studio's frame numbers, which go up to `length`, to the video's frames."""
    clock = target.clock
    # A rate that comes from rounded times or a rounded length is a frame out at the end, and no more.
    if rate is None or (clock.is_steady and length * abs(clock.usual_rate / rate - 1) <= 1):
        return lambda number: max(round(number) - 1, 0)
    return lambda number: check_frame(target.frame_at((number - 1) / rate))


def _place_on_frames(
    reading: VideoReading,
    tracks: list[StudioTrack],
    filler: KeyframeFiller,
    notes: Notes,
    where: str,
    target: TargetVideo,
) -> None:
    rate, reading.video_rate = reading.video_rate, None  # it is not the video's rate, so need not match it
    if not tracks:
        return
    if target.size is None:
        raise InputError(f"Label Studio gives boxes in percent, so add the video '{reading.names[0]}' first")
    notes.add(NO_RATE_NOTE, rate is None)
    stated = max(track.value.frames_count or 0 for track in tracks)
    length = max(stated, *(track.value.sequence[-1].frame for track in tracks))
    frame_of = _frame_finder(rate, length, target)
    end = target.clock.frame_count if target.has_footage else frame_of(length) + 1
    try:
        for number, track in enumerate(tracks):
            # Of several keyframes that show one picture, the last says whether the box goes on.
            keys = {frame_of(key.frame): key for key in track.value.sequence}
            shapes = [
                FileKeyframe(at, _box_in_pixels(key, target.size), None, {}) for at, key in keys.items()
            ]
            for key, shape, towards in zip(keys.values(), shapes, [*shapes[1:], None], strict=True):
                between = (
                    range(shape.frame + 1, towards.frame if towards else end) if key.enabled else range(0)
                )
                filler.add(reading.rows, track.label, number, shape, between, towards)
                notes.add("Rotated boxes became the upright boxes around them", key.rotation != 0, "keyframe")
            reading.rows.add_track_attributes(number, track.attributes)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    tracks.clear()


def _box_in_pixels(key: StudioKeyframe, size: tuple[int, int]) -> list[float]:
    scale = np.divide(size, 100)
    corners = np.array([[0, 0], [key.width, 0], [key.width, key.height], [0, key.height]]) * scale
    cos, sin = math.cos(math.radians(key.rotation)), math.sin(math.radians(key.rotation))
    turned = corners @ [[cos, sin], [-sin, cos]] + scale * (key.x, key.y)
    return [round(value, 2) + 0.0 for value in bounding_box(turned).tolist()]


FORMAT = FileFormat(
    name="label-studio",
    title="Label Studio video JSON",
    summary="each user's boxes and tracks.",
    suffixes=(".json",),
    recognises=is_label_studio,
    read=read_label_studio,
)
