"""Writes an Ultralytics data set: data.yaml, and a label file for each surveyed picture."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import shapely
import yaml

from annotator.core.annotation import Contour
from annotator.core.formats import datasets
from annotator.core.formats.datasets import SIDES, TEST, TRAIN, VAL, flat_picture_name
from annotator.core.formats.export import UNIDENTIFIED, ExportObject, FormatFeature, note_losses
from annotator.core.formats.interface import ExportClip
from annotator.core.formats.notes import Notes
from annotator.core.formats.yolo.settings import IMAGES, LABELS, SETTINGS_FILE, YoloStills, YoloVideo
from annotator.core.geometry import masks
from annotator.core.stills import FootageKind

STILLS_FOLDER = "stills"
# Edges lie on this grid, so a centre and a half-width are exact in 6 decimals, and add up to at most 1.
GRID_STEPS = 500_000
PARTLY_MARKED_NOTE = (
    "YOLO would teach that unmarked fish are water, so frames not marked in full were left out"
)
LOST_FEATURES = (
    FormatFeature.TRACKS,
    FormatFeature.OCCLUSION,
    FormatFeature.CONFIDENCE,
    FormatFeature.COUNTS,
    FormatFeature.ATTRIBUTES,
)


def image_path(clip: ExportClip, frame: int) -> str:
    return f"{IMAGES}/{clip.split_at(frame) or TRAIN}/{flat_picture_name(clip, frame)}"


def write_yolo(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes, *, segment: bool = False
) -> Iterator[Path]:
    writer = _YoloWriter(species, folder, notes, segment=segment)
    for clip in clips:
        writer.add_clip(clip)
    yield writer.finish()


class _YoloWriter:
    def __init__(self, species: Sequence[str], folder: Path, notes: Notes, *, segment: bool) -> None:
        self._classes = {name: number for number, name in enumerate(dict.fromkeys(species))}
        self._folder, self._notes, self._segment = folder, notes, segment
        self._earlier_sides = [side for side in SIDES if (folder / LABELS / side).is_dir()]
        self._sides: dict[str, Path] = {}  # the folders of labels
        self._videos: dict[str, YoloVideo] = {}
        self._stills: dict[str, YoloStills] = {}
        self._left_out: list[str] = []
        self._written: set[tuple[str, str]] = set()  # two sides may have a picture of one name

    def add_clip(self, clip: ExportClip) -> None:
        names = []
        for frame, objects in datasets.objects_by_picture(clip):
            name = flat_picture_name(clip, frame)
            file_name = f"{datasets.without_suffix(name)}.txt"
            for side in self._earlier_sides:  # an earlier export into this folder may be split otherwise
                if (side, file_name) not in self._written:
                    (self._folder / LABELS / side / file_name).unlink(missing_ok=True)
            if clip.partly_marked and clip.partly_marked.contains(frame):
                self._notes.add(PARTLY_MARKED_NOTE, 1, "frame")
                self._left_out.append(image_path(clip, frame))
            elif all(each.box[2] or each.box[3] for each in objects):
                size = clip.size_at(frame)
                text = "".join(self._label_line(each, size) for each in objects)
                self._save_labels(clip.split_at(frame) or TRAIN, file_name, text)
                names.append(name)
            else:
                self._notes.add("YOLO cannot hold dots, so their frames were left out", 1, "frame")
                self._left_out.append(image_path(clip, frame))
        lost = LOST_FEATURES if self._segment else (*LOST_FEATURES, FormatFeature.CONTOURS)
        note_losses(clip, "YOLO", self._notes, *lost)
        self._describe(clip, names)

    def _save_labels(self, side: str, file_name: str, text: str) -> None:
        if side not in self._sides:
            self._sides[side] = self._folder / LABELS / side
            self._sides[side].mkdir(parents=True, exist_ok=True)
        self._sides[side].joinpath(file_name).write_bytes(text.encode())
        self._written.add((side, file_name))

    def _describe(self, clip: ExportClip, names: list[str]) -> None:
        prefix = datasets.flat_prefix(clip)
        if not clip.pictures:
            self._videos[prefix] = YoloVideo(
                clip.full_name, clip.width, clip.height, clip.frame_count, clip.rate
            )
            return
        listing = f"{STILLS_FOLDER}/{prefix}.list"
        self._stills[listing] = YoloStills(clip.full_name, FootageKind(clip.kind))
        (self._folder / STILLS_FOLDER).mkdir(exist_ok=True)
        (self._folder / listing).write_bytes("".join(f"{name}\n" for name in names).encode())

    def finish(self) -> Path:
        for picture in self._left_out:  # with no labels, it would pass for empty water
            (self._folder / picture).unlink(missing_ok=True)
        sides = [TRAIN, VAL, *({TEST} & self._sides.keys())]  # Ultralytics insists on the first two
        described: dict[str, Any] = {side: f"{IMAGES}/{side}" for side in sides}
        described["names"] = dict(enumerate(self._classes))
        for key, entries in (("videos", self._videos), ("stills", self._stills)):
            if entries:
                described[key] = msgspec.to_builtins(entries)
        path = self._folder / SETTINGS_FILE
        path.write_text(yaml.safe_dump(described, sort_keys=False, allow_unicode=True), encoding="utf-8")
        return path

    def _label_line(self, each: ExportObject, size: tuple[int, int]) -> str:
        edges = [round(value / side * GRID_STEPS) for value, side in zip(each.corners, size * 2, strict=True)]
        if min(edges) < 0 or max(edges) > GRID_STEPS:
            edges = [min(max(edge, 0), GRID_STEPS) for edge in edges]
            self._notes.add(
                "YOLO cannot hold what lies past the frame's edge, so shapes were cut there", 1, "object"
            )
        left, top, right, bottom = [edge / GRID_STEPS for edge in edges]
        if left == right or top == bottom:
            self._notes.add("Objects with no area inside the frame were left out", 1, "object")
            return ""
        if not self._segment:
            values = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
        elif each.contour is not None and (ring := _clip_to_frame(each.contour / size)) is not None:
            values = ring.ravel().tolist()
        else:
            values = [left, top, right, top, right, bottom, left, bottom]
            self._notes.add("Boxes with no contour were written as rectangles", 1, "object")
        kind = self._classes.setdefault(each.track.taxon or UNIDENTIFIED, len(self._classes))
        return f"{kind}{' %.6f' * len(values) % tuple(values)}\n"


def _clip_to_frame(ring: Contour) -> Contour | None:
    if ring.min() >= 0 and ring.max() <= 1:
        return ring
    cut = shapely.make_valid(shapely.Polygon(ring), method="structure").intersection(shapely.box(0, 0, 1, 1))
    return masks.enclosing_ring([cut])
