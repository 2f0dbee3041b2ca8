"""Writes COCO: one file of everything and, when there is a split, one more for each side to train from."""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from annotator.core.formats import export
from annotator.core.formats.datasets import OWN_EXPORT, SIDES, folder_of
from annotator.core.formats.export import UNIDENTIFIED, ExportObject
from annotator.core.formats.interface import ExportClip, SourceFile, plain_number
from annotator.core.formats.notes import Notes
from annotator.core.formats.segmentation import pack_runs
from annotator.core.geometry.contours import contour_area
from annotator.core.geometry.masks import ring_to_runs
from annotator.core.stills import FootageKind

FILE_NAME = "annotations.json"
PART_NAMES = {side: f"instances_{side}.json" for side in SIDES}
_PART_OF = "part_of"
_SHARED_SECTIONS = ("categories", "videos", "tracks")
_SIDED_SECTIONS = ("images", "annotations")
_encode = msgspec.json.Encoder().encode


def find_parts(files: Mapping[str, SourceFile]) -> list[str]:
    """The files for each side of our own exports, where the whole that they repeat lies beside them."""
    names = tuple(PART_NAMES.values())
    return [
        path
        for path in files
        if path.endswith(names)
        and f"{folder_of(path)}/{FILE_NAME}".lstrip("/") in files
        and _is_part(files[path])
    ]


def _is_part(source: SourceFile) -> bool:
    return _encode(_PART_OF) in source.head().partition(b"\n")[0]


class _CocoSection:
    """One of the file's lists. It is kept on disk, so that only one video is in memory at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.count = 0

    def add(self, record: bytes) -> None:
        self._file.write(b",\n" + record if self.count else b"\n" + record)
        self.count += 1

    def copy_to(self, file: IO[bytes]) -> None:
        self._file.seek(0)
        shutil.copyfileobj(self._file, file)


class _CocoWriter:
    def __init__(self, new_file: Callable[[], IO[bytes]], notes: Notes, *, masks: bool) -> None:
        # By name and side. The side "" has all the records.
        self._sections: dict[tuple[str, str], _CocoSection] = defaultdict(lambda: _CocoSection(new_file()))
        self._categories: dict[str, int] = {}
        self._notes, self._masks = notes, masks

    def _add(self, name: str, record: dict[str, Any], side: str = "") -> int:
        """Add a record to a section, and return its id."""
        section = self._sections[name, ""]
        text = _encode({"id": section.count + 1, **record})
        section.add(text)
        if side:
            self._sections[name, side].add(text)
        return section.count

    def category_id(self, name: str) -> int:
        if name not in self._categories:
            self._categories[name] = self._add("categories", {"name": name, "supercategory": "fish"})
        return self._categories[name]

    def add_clip(self, clip: ExportClip, tracks_before: int) -> None:
        video_id = self._add("videos", _video_record(clip))
        images = {frame: self._add_image(clip, frame, video_id) for frame in clip.frames().tolist()}
        self._notes.add("The frame size is unknown, and was written as 0", not clip.width, "video")
        for record in _event_records(clip, tracks_before):
            self._add("events", {"video_id": video_id, **record})
        last_track = None
        for each in export.iter_objects(clip, tracks_before, by_frame=False):
            # CVAT would carry a track on to the next pictures, which in a set are unrelated.
            is_tracked = clip.kind != FootageKind.SET or bool(each.track.attributes)
            if is_tracked and each.number != last_track:
                last_track = each.number
                own = {"attributes": dict(each.track.attributes)} if each.track.attributes else {}
                self._add(
                    "tracks", {"id": each.number, "name": str(each.number), "video_id": video_id, **own}
                )
            image_id, side = images[each.frame]
            self._add("annotations", self._annotation_record(clip, each, image_id, is_tracked), side)

    def _add_image(self, clip: ExportClip, frame: int, video_id: int) -> tuple[int, str]:
        (width, height), side = clip.size_at(frame), clip.split_at(frame)
        record = {"file_name": clip.image_path(frame), "width": width, "height": height}
        record |= {"video_id": video_id, "frame_index": frame, **({"split": side} if side else {})}
        if clip.partly_marked and clip.partly_marked.contains(frame):  # no file to train from has it
            record["partly_marked"], side = True, ""
        return self._add("images", record, side), side

    def _annotation_record(
        self, clip: ExportClip, each: ExportObject, image_id: int, is_tracked: bool
    ) -> dict[str, Any]:
        record: dict[str, Any] = {"image_id": image_id}
        record["category_id"] = self.category_id(each.track.taxon or UNIDENTIFIED)
        attributes = dict(each.attributes or ())
        if is_tracked:  # CVAT builds a track only from attributes.track_id, and keeps only its keyframes
            record["track_id"] = attributes["track_id"] = each.number
            attributes["keyframe"] = True
        attributes["occluded"] = each.occluded
        if each.fish != 1:
            attributes["count"] = each.fish
        is_crowd = bool(attributes.pop("iscrowd", 0))
        record["bbox"] = list(map(plain_number, each.box))
        record["area"], record["segmentation"] = self._area_and_segmentation(clip, each, is_crowd)
        record["iscrowd"] = int(is_crowd)
        if not math.isnan(each.certainty):
            record["score"] = each.certainty
        record["attributes"] = attributes
        if not (each.box[2] or each.box[3]):
            self._notes.add("COCO cannot hold dots, which were written as boxes of no size", 1, "object")
        return record

    def _area_and_segmentation(
        self, clip: ExportClip, each: ExportObject, is_crowd: bool
    ) -> tuple[float, Any]:
        """COCO lists a crowd's runs, and compresses a single object's."""
        if each.contour is None:
            return each.box[2] * each.box[3], []
        if self._masks or is_crowd:
            width, height = clip.size_at(each.frame)
            if width and height:
                runs = ring_to_runs(each.contour, height, width).tolist()
                lost = "Masks cannot hold fractions of a pixel, or what lies past the edge"
                self._notes.add(lost, self._masks, "object")
                return sum(runs[1::2]), {
                    "size": [height, width],
                    "counts": runs if is_crowd else pack_runs(runs),
                }
            self._notes.add("Masks need the frame size, so polygons were written in their place", 1, "object")
        return contour_area(each.contour), [each.contour.ravel().tolist()]

    def save(self, folder: Path) -> Iterator[Path]:
        yield self._save_side(folder / FILE_NAME, "")
        for side, name in PART_NAMES.items():
            if 0 < self._sections["images", side].count < self._sections["images", ""].count:
                yield self._save_side(folder / name, side)
            elif (folder / name).is_file() and _is_part(SourceFile(name, folder / name)):
                (folder / name).unlink()  # an earlier export into this folder was split otherwise

    def _save_side(self, path: Path, side: str) -> Path:
        info = {"description": OWN_EXPORT, **({_PART_OF: FILE_NAME} if side else {})}
        keys = [(name, "") for name in _SHARED_SECTIONS] + [(name, side) for name in _SIDED_SECTIONS]
        if not side and ("events", "") in self._sections:  # it is no part of standard COCO
            keys.append(("events", ""))
        with path.open("wb") as file:
            file.write(b'{"info":%b,\n"licenses":[]' % _encode(info))
            for key in keys:
                file.write(f',\n"{key[0]}":['.encode())
                self._sections[key].copy_to(file)
                file.write(b"\n]")
            file.write(b"}\n")
        return path


def write_coco(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes, *, masks: bool = False
) -> Iterator[Path]:
    with ExitStack() as stack:
        writer = _CocoWriter(lambda: stack.enter_context(TemporaryFile(dir=folder)), notes, masks=masks)
        for name in species:
            writer.category_id(name)
        for clip, tracks_before in export.with_track_offsets(clips):
            writer.add_clip(clip, tracks_before)
        paths = list(writer.save(folder))
    yield from paths


def _event_records(clip: ExportClip, tracks_before: int) -> Iterator[dict[str, Any]]:
    for event, places in export.events_with_tracks(clip):
        yield {
            "label": event.label,
            "first_frame": event.start,
            "last_frame": event.stop - 1,
            "start_seconds": event.seconds[0],
            "end_seconds": event.seconds[1],
            "origin": event.origin,
            "author": event.author,
            **({} if event.score is None else {"score": event.score}),
            "fish": len(event.fish),
            "track_ids": export.exported_track_ids(places, tracks_before),
        }


def _video_record(clip: ExportClip) -> dict[str, Any]:
    optional = {"fps": clip.rate, "scope_taxa": sorted(clip.annotation.scope_taxa), **clip.metadata}
    return {
        "name": clip.full_name,
        **({"kind": clip.kind} if clip.pictures else {}),
        "width": clip.width,
        "height": clip.height,
        "frame_count": clip.frame_count,
        "scope": clip.annotation.scope.value,
        **{key: value for key, value in optional.items() if value},
    }
