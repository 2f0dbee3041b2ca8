import math
import re
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from annotator.core.annotation import Marking
from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.formats import stills
from annotator.core.formats.base import Reading, Source, Target
from annotator.core.formats.coco.shapes import contour_of
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import MAX_FRAME, SCORES_DROPPED_NOTE, Rows
from annotator.core.formats.yolo import settings
from annotator.core.geometry.boxes import bounds
from annotator.core.geometry.contours import of_box

SUFFIXES = (".yaml", ".yml")
LABELS, IMAGES = "labels", "images"
PICTURES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
FURTHEST = 2  # frame widths: beyond this, the numbers are pixels
SAME_SHAPE = 0.01
_NAMES = re.compile(rb"^(\xef\xbb\xbf)?names\s*:", re.MULTILINE)
_LABEL_ROW = re.compile(rb"\s*\d+ +0?\.\d+( +[01](\.\d+)?(e-\d+)?){3,}\s")


class Still(NamedTuple):
    path: PurePosixPath
    labels: Source | None
    picture: Source | None


def recognises(source: Source, head: bytes) -> bool:
    """Whether this is a data.yaml or a label file.

    A label file on its own is recognised only so that it can be refused. It would otherwise be read as MOT.
    """
    return bool(_NAMES.search(head) or _LABEL_ROW.match(head + b"\n"))


def is_label(path: PurePosixPath) -> bool:
    """Whether a path within a data set's folder is a label file.

    Some labelling tools leave their list of classes, classes.txt, among the labels.
    """
    return path.suffix == ".txt" and LABELS in path.parts and path.name != "classes.txt"


def read(source: Source, notes: Notes) -> list[Reading]:
    found = _stills(source.within)
    if not any(still.labels for still in found):
        needed = f"{settings.FILE_NAME} with its {LABELS} folder"
        raise source.error(f"YOLO needs {needed}; import the whole folder, or its zip")
    described = settings.load(source)
    if described.kpt_shape:
        notes.add("Keypoints and skeletons were skipped")
    videos: dict[str, list[tuple[int | None, Still]]] = defaultdict(list)
    for still in found:
        ours, _, number = still.path.stem.rpartition("_")
        is_ours = ours in described.videos and re.fullmatch("[0-9]{1,8}", number)
        name, frame = (ours, int(number)) if is_ours else stills.split_name(str(still.path))
        videos[name].append((frame, still))

    classes, readings = described.classes(), []
    for name, numbered in videos.items():
        video = described.videos.get(name)
        reading = _described(video) if video else _guessed(source, name, numbered, notes)
        frames = [place if frame is None else frame for place, (frame, _) in enumerate(numbered)]
        notes.add(stills.MERGED, len(frames) - len(set(frames)), "image")
        for frame, (_, still) in zip(frames, numbered, strict=True):
            if frame > MAX_FRAME:
                raise source.error(f"the number in {still.path} is too large for a frame")
            if still.labels:
                _add(still.labels, frame, classes, bool(described.kpt_shape), reading.rows, notes)
        reading.coverage, reading.marking = Coverage.of_frames(frames), Marking.PICTURES
        reading.place = partial(_in_pixels, reading, notes)
        readings.append(reading)
    return readings


def _stills(files: Mapping[PurePosixPath, Source]) -> list[Still]:
    """Every picture and label file, paired. A picture with no label file counts: to YOLO it has no fish."""
    labels = {path: file for path, file in files.items() if is_label(path)}
    pictures = {
        PurePosixPath(*(LABELS if part == IMAGES else part for part in path.parts)).with_suffix(".txt"): file
        for path, file in files.items()
        if path.suffix.lower() in PICTURES and IMAGES in path.parts
    }
    return [Still(path, labels.get(path), pictures.get(path)) for path in sorted(labels | pictures, key=str)]


def _described(video: settings.Video) -> Reading:
    size = (video.width, video.height) if video.width and video.height else None
    return Reading((video.name,), size=size, frame_count=video.frame_count, video_rate=video.fps)


def _guessed(source: Source, name: str, numbered: list[tuple[int | None, Still]], notes: Notes) -> Reading:
    unknown = sum(frame is None for frame, _ in numbered)
    notes.add("Frames were numbered by image name, counting from 0", len(numbered) - unknown, "image")
    notes.add(stills.UNNUMBERED, unknown, "image")
    picture = next((still.picture for _, still in numbered if still.picture), None)
    names = (name, PurePosixPath(name).stem) if name else (source.home or source.stem,)
    return Reading(tuple(dict.fromkeys(names)), size=_size(picture) if picture else None)


def _size(picture: Source) -> tuple[int, int]:
    with picture.open() as file:
        try:
            with Image.open(file, formats=("JPEG", "PNG", "BMP", "TIFF", "WEBP")) as image:
                return ImageOps.exif_transpose(image).size
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise picture.error("this picture cannot be read") from error


def _add(file: Source, frame: int, classes: dict[str, str], pose: bool, rows: Rows, notes: Notes) -> None:
    for number, line in enumerate(file.text().splitlines(), 1):
        if cells := line.split():
            try:
                _add_row(cells[:5] if pose else cells, frame, classes, rows, notes)
            except InputError as error:
                raise file.error(str(error), f"line {number}") from error


def _add_row(cells: list[str], frame: int, classes: dict[str, str], rows: Rows, notes: Notes) -> None:
    if (label := classes.get(cells[0].removesuffix(".0"))) is None:
        raise InputError(f"class '{cells[0][:40]}' is not among the names in {settings.FILE_NAME}")
    try:
        values = list(map(float, cells[1:]))
    except ValueError:
        values = [math.nan]
    if not math.isfinite(sum(values)) or len(values) < 4:
        raise InputError("expected a class and 4 numbers for a box, or 6 or more for a polygon, such as 0.25")
    last = values.pop() if len(values) % 2 else math.nan  # a prediction ends in its confidence
    if max(map(abs, values)) > FURTHEST:
        raise InputError("YOLO's numbers are fractions of the frame, from 0 to 1, and these look like pixels")
    notes.add(SCORES_DROPPED_NOTE, last < 0 or last > 1, "object")
    if len(values) == 4:
        x, y, w, h = values
        box, contour = [x - w / 2, y - h / 2, w, h], None
    elif (contour := contour_of([values], notes, "")) is None:
        return
    else:
        extent = bounds(contour)
        is_box = len(contour) == 4 and np.abs(contour - of_box(extent)).max() < 1e-9
        box, contour = extent.tolist(), None if is_box else contour
    rows.add(frame, box, label, contour=contour, certainty=last if 0 <= last <= 1 else math.nan)


def _in_pixels(reading: Reading, notes: Notes, target: Target) -> None:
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
