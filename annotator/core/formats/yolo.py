"""Ultralytics YOLO: data.yaml, and a text file for each frame with shapes as fractions of its size.

The paths in data.yaml are never followed: labels are looked for in its own folder.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path, PurePosixPath
from random import Random
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import shapely
import yaml
from PIL import Image, ImageOps

from annotator.core.annotation import Contour, Coverage, Ints, Marking
from annotator.core.errors import InputError
from annotator.core.formats import interface, jsonfile
from annotator.core.formats.export import UNIDENTIFIED, ExportObject, FormatFeature, iter_objects, note_losses
from annotator.core.formats.interface import (
    MAX_RATE,
    MIN_RATE,
    ExportClip,
    FileFormat,
    SourceFile,
    TargetVideo,
    VideoReading,
)
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME, SCORES_DROPPED_NOTE, ObjectRows
from annotator.core.formats.segmentation import FrameNumber, SideLength, read_contour
from annotator.core.geometry import masks
from annotator.core.geometry.boxes import bounding_box
from annotator.core.geometry.contours import box_to_contour
from annotator.core.splits import (
    NAMED_FISH_AND_EMPTY_VIDEO,
    SplitGroup,
    choose_test_groups,
    recording_from_name,
)

SETTINGS_FILE = "data.yaml"
MAX_SETTINGS_BYTES = 2 * 1024**2


class YoloVideo(msgspec.Struct):
    """Our addition to data.yaml, keyed by the start of the files' names.

    It lets labels be read without their pictures.
    """

    name: str
    width: SideLength
    height: SideLength
    frame_count: FrameNumber
    fps: Annotated[float, msgspec.Meta(ge=MIN_RATE, le=MAX_RATE)] | None = None


class YoloSettings(msgspec.Struct):
    names: dict[int, str] | list[str]
    videos: dict[str, YoloVideo] = {}
    kpt_shape: Any = None

    def classes(self) -> dict[str, str]:
        """Each class's name, keyed by its number as a label file writes it."""
        pairs = self.names.items() if isinstance(self.names, dict) else enumerate(self.names)
        return {str(number): name for number, name in pairs}


def load_settings(source: SourceFile) -> YoloSettings:
    if source.size() > MAX_SETTINGS_BYTES:
        raise source.error(f"the file is larger than {MAX_SETTINGS_BYTES // 1024**2} MB")
    try:
        values = yaml.load(source.text(), yaml.BaseLoader)  # values stay text, and no tag builds an object
        return msgspec.convert(values, YoloSettings, strict=False, str_keys=True)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it holds a control character"
        raise source.error(f"broken YAML: {cause}", f"line {mark.line + 1}" if mark else "") from error
    except msgspec.ValidationError as error:
        cause, record = jsonfile.explain_invalid(error)
        raise source.error(cause, record.lstrip(".")) from error
    except RecursionError as error:
        raise source.error(jsonfile.TOO_DEEP) from error


SUFFIXES = (".yaml", ".yml")
LABELS, IMAGES = "labels", "images"
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
MAX_FRACTION = 2  # frame widths: beyond this, the numbers are pixels
SAME_SHAPE = 0.01
_NAMES = re.compile(rb"^(\xef\xbb\xbf)?names\s*:", re.MULTILINE)
_LABEL_ROW = re.compile(rb"\s*\d+ +0?\.\d+( +[01](\.\d+)?(e-\d+)?){3,}\s")


class YoloImage(NamedTuple):
    path: PurePosixPath
    labels: SourceFile | None
    picture: SourceFile | None


def is_yolo(source: SourceFile, head: bytes) -> bool:
    """Whether this is a data.yaml or a label file.

    A label file on its own is recognised only so that it can be refused. It would otherwise be read as MOT.
    """
    return bool(_NAMES.search(head) or _LABEL_ROW.match(head + b"\n"))


def is_label_file(path: PurePosixPath) -> bool:
    """Whether a path within a data set's folder is a label file.

    Some labelling tools leave their list of classes, classes.txt, among the labels.
    """
    return path.suffix == ".txt" and LABELS in path.parts and path.name != "classes.txt"


def read_yolo(source: SourceFile, notes: Notes) -> list[VideoReading]:
    found = _pair_files(source.within)
    if not any(still.labels for still in found):
        needed = f"{SETTINGS_FILE} with its {LABELS} folder"
        raise source.error(f"YOLO needs {needed}; import the whole folder, or its zip")
    described = load_settings(source)
    if described.kpt_shape:
        notes.add("Keypoints and skeletons were skipped")
    videos: dict[str, list[tuple[int | None, YoloImage]]] = defaultdict(list)
    for still in found:
        ours, _, number = still.path.stem.rpartition("_")
        is_ours = ours in described.videos and re.fullmatch("[0-9]{1,8}", number)
        name, frame = (ours, int(number)) if is_ours else interface.parse_image_name(str(still.path))
        videos[name].append((frame, still))

    classes, readings = described.classes(), []
    for name, numbered in videos.items():
        video = described.videos.get(name)
        reading = _reading_from_yaml(video) if video else _reading_from_names(source, name, numbered, notes)
        frames = [place if frame is None else frame for place, (frame, _) in enumerate(numbered)]
        notes.add(interface.MERGED_IMAGES_NOTE, len(frames) - len(set(frames)), "image")
        for frame, (_, still) in zip(frames, numbered, strict=True):
            if frame > MAX_FRAME:
                raise source.error(f"the number in {still.path} is too large for a frame")
            if still.labels:
                _add_label_file(still.labels, frame, classes, bool(described.kpt_shape), reading.rows, notes)
        reading.coverage, reading.marking = Coverage.of_frames(frames), Marking.PICTURES
        reading.place = partial(_scale_to_pixels, reading, notes)
        readings.append(reading)
    return readings


def _pair_files(files: Mapping[PurePosixPath, SourceFile]) -> list[YoloImage]:
    """Every picture and label file, paired. A picture with no label file counts: to YOLO it has no fish."""
    labels = {path: file for path, file in files.items() if is_label_file(path)}
    pictures = {
        PurePosixPath(*(LABELS if part == IMAGES else part for part in path.parts)).with_suffix(".txt"): file
        for path, file in files.items()
        if path.suffix.lower() in PICTURE_SUFFIXES and IMAGES in path.parts
    }
    return [
        YoloImage(path, labels.get(path), pictures.get(path)) for path in sorted(labels | pictures, key=str)
    ]


def _reading_from_yaml(video: YoloVideo) -> VideoReading:
    size = (video.width, video.height) if video.width and video.height else None
    return VideoReading((video.name,), size=size, frame_count=video.frame_count, video_rate=video.fps)


def _reading_from_names(
    source: SourceFile, name: str, numbered: list[tuple[int | None, YoloImage]], notes: Notes
) -> VideoReading:
    unknown = sum(frame is None for frame, _ in numbered)
    notes.add("Frames were numbered by image name, counting from 0", len(numbered) - unknown, "image")
    notes.add(interface.UNNUMBERED_IMAGES_NOTE, unknown, "image")
    picture = next((still.picture for _, still in numbered if still.picture), None)
    names = (name, PurePosixPath(name).stem) if name else (source.home or source.stem,)
    return VideoReading(tuple(dict.fromkeys(names)), size=_picture_size(picture) if picture else None)


def _picture_size(picture: SourceFile) -> tuple[int, int]:
    with picture.open() as file:
        try:
            with Image.open(file, formats=("JPEG", "PNG", "BMP", "TIFF", "WEBP")) as image:
                return ImageOps.exif_transpose(image).size
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise picture.error("this picture cannot be read") from error


def _add_label_file(
    file: SourceFile, frame: int, classes: dict[str, str], pose: bool, rows: ObjectRows, notes: Notes
) -> None:
    for number, line in enumerate(file.text().splitlines(), 1):
        if cells := line.split():
            try:
                _add_row(cells[:5] if pose else cells, frame, classes, rows, notes)
            except InputError as error:
                raise file.error(str(error), f"line {number}") from error


def _add_row(cells: list[str], frame: int, classes: dict[str, str], rows: ObjectRows, notes: Notes) -> None:
    if (label := classes.get(cells[0].removesuffix(".0"))) is None:
        raise InputError(f"class '{cells[0][:40]}' is not among the names in {SETTINGS_FILE}")
    try:
        values = list(map(float, cells[1:]))
    except ValueError:
        values = [math.nan]
    if not math.isfinite(sum(values)) or len(values) < 4:
        raise InputError("expected a class and 4 numbers for a box, or 6 or more for a polygon, such as 0.25")
    last = values.pop() if len(values) % 2 else math.nan  # a prediction ends in its confidence
    if max(map(abs, values)) > MAX_FRACTION:
        raise InputError("YOLO's numbers are fractions of the frame, from 0 to 1, and these look like pixels")
    notes.add(SCORES_DROPPED_NOTE, last < 0 or last > 1, "object")
    if len(values) == 4:
        x, y, w, h = values
        box, contour = [x - w / 2, y - h / 2, w, h], None
    elif (contour := read_contour([values], notes, "")) is None:
        return
    else:
        extent = bounding_box(contour)
        is_box = len(contour) == 4 and np.abs(contour - box_to_contour(extent)).max() < 1e-9
        box, contour = extent.tolist(), None if is_box else contour
    rows.add(frame, box, label, contour=contour, certainty=last if 0 <= last <= 1 else math.nan)


def _scale_to_pixels(reading: VideoReading, notes: Notes, target: TargetVideo) -> None:
    """Scale the fractions to pixels. They hold at any size, so the video's own size is preferred."""
    if (size := target.size or reading.size) is None:
        raise InputError(
            f"YOLO's numbers are fractions of the frame, and the size of '{reading.names[0]}' is unknown. "
            f"Add that video first, or include the {IMAGES} folder"
        )
    width, height = reading.size or size
    if not math.isclose(width / height, size[0] / size[1], rel_tol=SAME_SHAPE):
        notes.add(
            f"The pictures are {width}×{height}, another shape than the video's {size[0]}×{size[1]}. "
            "Cropped or padded pictures misplace the fish"
        )
    reading.size = size
    reading.rows.scale_to_pixels(*size)


TRAIN, VAL = "train", "val"
VAL_SHARE = 0.2
# Edges lie on this grid, so a centre and a half-width are exact in 6 decimals, and add up to at most 1.
GRID_STEPS = 500_000
LOST_FEATURES = (
    FormatFeature.TRACKS,
    FormatFeature.OCCLUSION,
    FormatFeature.CONFIDENCE,
    FormatFeature.COUNTS,
    FormatFeature.ATTRIBUTES,
)


class YoloWrittenVideo(NamedTuple):
    prefix: str
    recording: str
    frames: Ints
    species: frozenset[str]


def _file_prefix(clip: ExportClip) -> str:
    return clip.path.replace("/", "--").lstrip(".") or "_"  # a hidden file would be passed over


def _frame_path(kind: str, side: str, prefix: str, frame: int) -> str:
    return f"{kind}/{side}/{prefix}_{frame:06d}.{'jpg' if kind == IMAGES else 'txt'}"


def image_path(clip: ExportClip, frame: int) -> str:
    """Where a frame's picture is written. All go to training first, and some are moved later."""
    return _frame_path(IMAGES, TRAIN, _file_prefix(clip), frame)


def write_yolo(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes, *, segment: bool = False
) -> Iterator[Path]:
    classes = {name: number for number, name in enumerate(dict.fromkeys(species))}
    videos, written, clicked = {}, [], []
    (folder / LABELS / TRAIN).mkdir(parents=True, exist_ok=True)
    for clip in clips:
        prefix, unusable = _file_prefix(clip), _clicked_frames(clip)
        frames = np.setdiff1d(clip.frames(), unusable)
        _write_labels(clip, frames, classes, folder, notes, segment)
        notes.add("YOLO cannot hold clicks, so their frames were left out", len(unusable), "frame")
        clicked.append((prefix, unusable))
        lost = LOST_FEATURES if segment else (*LOST_FEATURES, FormatFeature.CONTOURS)
        note_losses(clip, "YOLO", notes, *lost, lists_frames=True)
        videos[prefix] = YoloVideo(clip.full_name, clip.width, clip.height, clip.frame_count, clip.rate)
        present = frozenset(track.taxon or UNIDENTIFIED for track in clip.annotation.tracks)
        written.append(YoloWrittenVideo(prefix, recording_from_name(clip.name) or prefix, frames, present))

    for prefix, frames in clicked:  # a picture with no labels would pass for empty water
        for frame in frames.tolist():
            (folder / _frame_path(IMAGES, TRAIN, prefix, frame)).unlink(missing_ok=True)
    held_out = _choose_val_videos(written, notes)
    for video in written:
        _move_to_side(video, folder, video.prefix in held_out)
    described: dict[str, Any] = {
        TRAIN: f"{IMAGES}/{TRAIN}",
        VAL: f"{IMAGES}/{VAL if held_out else TRAIN}",
        "names": dict(enumerate(classes)),
        "videos": {
            prefix: {key: value for key, value in fields.items() if value is not None}
            for prefix, fields in msgspec.to_builtins(videos).items()
        },
    }
    text = yaml.safe_dump(described, sort_keys=False, allow_unicode=True)
    (folder / SETTINGS_FILE).write_text(text, encoding="utf-8")
    yield folder / SETTINGS_FILE


def _clicked_frames(clip: ExportClip) -> Ints:
    frames = (track.frames[~track.boxes[:, 2:].any(axis=1)] for track in clip.annotation.tracks)
    return np.unique(np.concatenate([np.empty(0, np.int64), *frames]))


def _write_labels(
    clip: ExportClip, frames: Ints, classes: dict[str, int], folder: Path, notes: Notes, segment: bool
) -> None:
    prefix, empty = _file_prefix(clip), set(frames.tolist())
    for frame, objects in groupby(iter_objects(clip, 0, by_frame=True), lambda each: each.frame):
        if frame in empty:
            empty.remove(frame)
            text = "".join(_label_line(each, clip, classes, notes, segment) for each in objects)
            (folder / _frame_path(LABELS, TRAIN, prefix, frame)).write_bytes(text.encode())
    for frame in empty:
        (folder / _frame_path(LABELS, TRAIN, prefix, frame)).write_bytes(b"")


def _label_line(
    each: ExportObject, clip: ExportClip, classes: dict[str, int], notes: Notes, segment: bool
) -> str:
    sides = (clip.width, clip.height) * 2
    edges = [round(value / side * GRID_STEPS) for value, side in zip(each.corners, sides, strict=True)]
    if min(edges) < 0 or max(edges) > GRID_STEPS:
        edges = [min(max(edge, 0), GRID_STEPS) for edge in edges]
        notes.add("YOLO cannot hold what lies past the frame's edge, so shapes were cut there", 1, "object")
    left, top, right, bottom = (edge / GRID_STEPS for edge in edges)
    if left == right or top == bottom:
        notes.add("Objects with no area inside the frame were left out", 1, "object")
        return ""
    if not segment:
        values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    elif each.contour is not None and (ring := _clip_to_frame(each.contour / sides[:2])) is not None:
        values = ring.ravel().tolist()
    else:
        values = [left, top, right, top, right, bottom, left, bottom]
        notes.add("Boxes with no contour were written as rectangles", 1, "object")
    kind = classes.setdefault(each.track.taxon or UNIDENTIFIED, len(classes))
    return f"{kind}{' %.6f' * len(values) % tuple(values)}\n"


def _clip_to_frame(ring: Contour) -> Contour | None:
    if ring.min() >= 0 and ring.max() <= 1:
        return ring
    cut = shapely.make_valid(shapely.Polygon(ring), method="structure").intersection(shapely.box(0, 0, 1, 1))
    return masks.enclosing_ring([cut])


def _choose_val_videos(videos: list[YoloWrittenVideo], notes: Notes) -> set[str]:
    """The prefixes of the videos to validate on.

    Neighbouring frames are nearly the same, so each video goes whole to one side, along with the other videos
    of its recording.
    """
    by_recording: dict[str, list[YoloWrittenVideo]] = {}
    for video in videos:
        if len(video.frames):
            by_recording.setdefault(video.recording, []).append(video)
    members = list(by_recording.values())
    groups = [
        SplitGroup(
            size=sum(len(video.frames) for video in group),
            labels=frozenset().union(*(video.species for video in group)),
        )
        for group in members
    ]
    chosen = choose_test_groups(groups, VAL_SHARE, Random(0), needs=NAMED_FISH_AND_EMPTY_VIDEO)
    if not chosen:
        notes.add("One recording cannot be split, so val is the training set and its scores will be too high")
    trained = {name for number, group in enumerate(groups) if number not in chosen for name in group.labels}
    if unseen := sorted({name for number in chosen for name in groups[number].labels} - trained):
        notes.add(f"Some species are only in the validation videos: {', '.join(unseen[:10])}")
    return {video.prefix for number in chosen for video in members[number]}


def _move_to_side(video: YoloWrittenVideo, folder: Path, is_val: bool) -> None:
    for kind in (LABELS, IMAGES):
        if is_val and (folder / kind).exists():
            (folder / kind / VAL).mkdir(exist_ok=True)
        if not (folder / kind / VAL).exists():
            continue
        for frame in video.frames.tolist():
            train, val = (folder / _frame_path(kind, side, video.prefix, frame) for side in (TRAIN, VAL))
            if not is_val:
                val.unlink(missing_ok=True)  # an earlier export may have split otherwise
            elif train.exists():
                train.replace(val)


FORMAT = FileFormat(
    name="yolo",
    title="YOLO",
    summary="a training set of boxes and species, split by video.",
    suffixes=SUFFIXES,
    recognises=is_yolo,
    read=read_yolo,
    write=write_yolo,
    image_path=image_path,
    unit="data set",
    needs_frames=True,
)
SEGMENT_FORMAT = replace(
    FORMAT,
    name="yolo-segment",
    title="YOLO segmentation",
    summary="the same with contours.",
    write=partial(write_yolo, segment=True),
)
