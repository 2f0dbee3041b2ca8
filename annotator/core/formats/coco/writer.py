import math
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from annotator.core.annotation import Contour, Track
from annotator.core.formats import events
from annotator.core.formats.base import Clip, image_name, plain_number
from annotator.core.formats.coco.shapes import pack
from annotator.core.formats.notes import Notes
from annotator.core.formats.objects import UNIDENTIFIED
from annotator.core.geometry.contours import area
from annotator.core.geometry.masks import ring_to_runs

FILE_NAME = "annotations.json"
SECTIONS = ("categories", "videos", "tracks", "images", "annotations", "events")


class _Section:
    """One of the file's lists. It is kept on disk, so that only one video is in memory at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.count = 0

    def add(self, **record: Any) -> int:
        self.count += 1
        self.file.write(b",\n" if self.count > 1 else b"\n")
        self.file.write(msgspec.json.encode({"id": self.count, **record}))
        return self.count


def write(
    clips: Iterable[Clip], species: Sequence[str], folder: Path, notes: Notes, *, masks: bool = False
) -> Iterator[Path]:
    with ExitStack() as stack:
        sections = {name: _Section(stack.enter_context(TemporaryFile(dir=folder))) for name in SECTIONS}
        categories = {name: sections["categories"].add(name=name, supercategory="fish") for name in species}
        for clip in clips:
            video_id = sections["videos"].add(**_video(clip))
            pictures = clip.image_folder()
            image_ids = {
                frame: sections["images"].add(
                    file_name=f"{pictures}/{image_name(frame)}",
                    width=clip.width,
                    height=clip.height,
                    video_id=video_id,
                    frame_index=frame,
                )
                for frame in clip.frames().tolist()
            }
            notes.add("The frame size is unknown, and was written as 0", not clip.width, "video")
            for record in _events(clip, sections["tracks"].count):
                sections["events"].add(video_id=video_id, **record)
            for track in clip.tracks_in_order():
                name = track.taxon or UNIDENTIFIED
                if name not in categories:
                    categories[name] = sections["categories"].add(name=name, supercategory="fish")
                own = {"attributes": dict(track.attributes)} if track.attributes else {}
                track_id = sections["tracks"].add(
                    name=str(sections["tracks"].count + 1), video_id=video_id, **own
                )
                records = _objects(track, track_id, partial(_shape, clip, masks, notes))
                for frame, record in zip(track.frames.tolist(), records, strict=True):
                    sections["annotations"].add(
                        image_id=image_ids[frame], category_id=categories[name], **record
                    )
                clicks = int((track.boxes[:, 2:] == 0).all(axis=1).sum())
                notes.add("COCO cannot hold clicks, which were written as boxes of no size", clicks, "object")

        if not sections["events"].count:
            del sections["events"]  # it is no part of standard COCO
        with (folder / FILE_NAME).open("wb") as file:
            file.write(b'{"info":{"description":"Exported from Shoalmark"},\n"licenses":[]')
            for name, section in sections.items():
                file.write(f',\n"{name}":['.encode())
                section.file.seek(0)
                shutil.copyfileobj(section.file, file)
                file.write(b"\n]")
            file.write(b"}\n")
    yield folder / FILE_NAME


def _events(clip: Clip, tracks_before: int) -> Iterator[dict[str, Any]]:
    for event, places in events.with_tracks(clip):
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
            "track_ids": events.track_ids(places, tracks_before),
        }


def _video(clip: Clip) -> dict[str, Any]:
    optional = {"fps": clip.rate, "scope_taxa": sorted(clip.annotation.scope_taxa), **clip.metadata}
    return {
        "name": clip.full_name,
        "width": clip.width,
        "height": clip.height,
        "frame_count": clip.frame_count,
        "scope": clip.annotation.scope.value,
        **{key: value for key, value in optional.items() if value},
    }


def _shape(clip: Clip, masks: bool, notes: Notes, contour: Contour, is_crowd: bool) -> tuple[float, Any]:
    """A contour's area and segmentation. COCO lists a crowd's runs, and compresses a single object's."""
    if masks or is_crowd:
        if clip.width and clip.height:
            runs = ring_to_runs(contour, clip.height, clip.width).tolist()
            notes.add("Masks cannot hold fractions of a pixel, or what lies past the edge", masks, "object")
            counts = runs if is_crowd else pack(runs)
            return sum(runs[1::2]), {"size": [clip.height, clip.width], "counts": counts}
        notes.add("Masks need the frame size, so polygons were written in their place", 1, "object")
    return area(contour), [contour.ravel().tolist()]


def _objects(
    track: Track, track_id: int, shape: Callable[[Contour, bool], tuple[float, Any]]
) -> Iterator[dict[str, Any]]:
    for box, contour, occluded, certainty, count, extra in zip(
        track.boxes.tolist(),
        track.contours,
        track.occluded.tolist(),
        track.certainty.tolist(),
        track.counts.tolist(),
        track.object_attributes,
        strict=True,
    ):
        # CVAT builds a track only from attributes.track_id, and keeps only its keyframes.
        attributes = {**(extra or {}), "track_id": track_id, "keyframe": True, "occluded": occluded}
        if count != 1:
            attributes["count"] = count
        is_crowd = bool(attributes.pop("iscrowd", 0))
        size, segmentation = (box[2] * box[3], []) if contour is None else shape(contour, is_crowd)
        yield {
            "track_id": track_id,
            "bbox": [plain_number(value) for value in box],
            "area": size,
            "segmentation": segmentation,
            "iscrowd": int(is_crowd),
            **({} if math.isnan(certainty) else {"score": certainty}),
            "attributes": attributes,
        }
