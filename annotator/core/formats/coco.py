"""COCO instances, with the video and track fields that kwcoco, VIAME, DIVE and CVAT add to it.

The records below are the parts of a file that are read. Anything else in it is ignored.
"""

import math
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from annotator.core.annotation import MAX_COUNT, Contour, Coverage, Marking, Scope, Track
from annotator.core.errors import InputError
from annotator.core.formats import export, interface, jsonfile
from annotator.core.formats.export import UNIDENTIFIED
from annotator.core.formats.interface import (
    ExportClip,
    FileFormat,
    SourceFile,
    VideoReading,
    image_name,
    plain_number,
)
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import ROTATION_DROPPED_NOTE, SCORES_DROPPED_NOTE, ObjectRows
from annotator.core.formats.segmentation import (
    FrameNumber,
    RunLengthMask,
    SideLength,
    pack_runs,
    read_contour,
)
from annotator.core.geometry.boxes import bounding_box
from annotator.core.geometry.contours import contour_area
from annotator.core.geometry.masks import ring_to_runs

Id = int | str
Rate = Annotated[float, Meta(ge=0, le=10_000)]


class CocoVideo(Struct):
    id: Id
    name: str = ""
    file_name: str = ""
    frame_count: FrameNumber | None = None
    fps: Rate | None = None
    annotation_fps: Rate | None = None
    site: str | None = None
    camera: Id | None = None
    scope: Scope = Scope.ALL
    scope_taxa: frozenset[str] = frozenset()


class CocoImage(Struct, gc=False):
    id: Id
    file_name: str = ""
    width: SideLength | None = None
    height: SideLength | None = None
    video_id: Id | None = None
    frame_index: FrameNumber | None = None
    frame_id: FrameNumber | None = None


class CocoCategory(Struct):
    id: Id
    name: str


class CocoInstance(Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: list[float] | None = None
    segmentation: list[list[float] | float] | RunLengthMask | None = None
    keypoints: Any = None
    iscrowd: int | bool | None = 0
    score: float | None = None
    track_id: Id | None = None
    attributes: dict[str, Any] | None = None


class CocoTrack(Struct):
    id: Id | None = None
    attributes: dict[str, Any] | None = None


class CocoDocument(Struct):
    images: list[CocoImage]
    annotations: list[Raw]  # decoded one at a time: as Python lists, polygons take ten times the memory
    categories: list[CocoCategory] = []
    videos: list[CocoVideo] | None = None
    tracks: list[CocoTrack] | None = None


def place_images(
    source: SourceFile, document: CocoDocument, notes: Notes
) -> tuple[list[VideoReading], dict[str, tuple[VideoReading, int]]]:
    """A reading for each video, and a map from each image's id to its reading and frame."""
    videos = {str(video.id): video for video in document.videos or ()}
    grouped: dict[tuple[str | None, str], list[CocoImage]] = defaultdict(list)
    seen = set()
    for index, image in enumerate(document.images):
        if str(image.id) in seen:
            raise source.error(f"another image also has the id {image.id}", f"images[{index}]")
        seen.add(str(image.id))
        if image.video_id is not None:
            if videos and str(image.video_id) not in videos:
                raise source.error(f"no video has the id {image.video_id}", f"images[{index}]")
            grouped[str(image.video_id), ""].append(image)
        elif len(videos) == 1:
            grouped[next(iter(videos)), ""].append(image)
        else:
            grouped[None, interface.parse_image_name(image.file_name)[0]].append(image)

    readings, places = [], {}
    for (video_id, _), images in grouped.items():
        video = videos.get(video_id or "", CocoVideo(id=""))
        reading = _start_reading(video, images[0], source.stem if len(grouped) == 1 else "")
        reading.names = reading.names or (source.stem,)
        frames = _frame_numbers(images, notes)
        reading.coverage, reading.marking = Coverage.of_frames(frames), Marking.PICTURES
        places.update({str(image.id): (reading, frame) for image, frame in zip(images, frames, strict=True)})
        readings.append(reading)
    return readings, places


def _start_reading(video: CocoVideo, image: CocoImage, file_stem: str) -> VideoReading:
    given = video.name or video.file_name.replace("\\", "/").rpartition("/")[2]
    name = given or interface.parse_image_name(image.file_name)[0]
    # A file that names its video is never put on another one for the sake of its own name.
    names = (name, PurePosixPath(name).stem, "" if given else file_stem)
    return VideoReading(
        names=tuple(dict.fromkeys(filter(None, names))),
        scope=video.scope,
        scope_taxa=video.scope_taxa,
        size=(image.width, image.height) if image.width and image.height else None,
        frame_count=video.frame_count,
        video_rate=video.fps,
        annotation_rate=video.annotation_fps,
        metadata={
            key: str(value) for key, value in (("site", video.site), ("camera", video.camera)) if value
        },
    )


def _frame_numbers(images: list[CocoImage], notes: Notes) -> list[int]:
    stated = [image.frame_id if image.frame_index is None else image.frame_index for image in images]
    if None in stated:
        notes.add(
            "With no frame_index, frames were numbered by image name, counting from 0",
            stated.count(None),
            "image",
        )
    frames = [
        interface.parse_image_name(image.file_name)[1] if n is None else n
        for image, n in zip(images, stated, strict=True)
    ]
    unknown = frames.count(None)
    notes.add(interface.UNNUMBERED_IMAGES_NOTE, unknown, "image")
    numbered = [position if frame is None else frame for position, frame in enumerate(frames)]
    notes.add(interface.MERGED_IMAGES_NOTE, len(numbered) - len(set(numbered)), "image")
    return numbered


MAX_RECORD_BYTES = 4 * 1024**2
_INSTANCE_DECODER = msgspec.json.Decoder(CocoInstance, strict=False)


def read_coco(source: SourceFile, notes: Notes) -> list[VideoReading]:
    document = jsonfile.load_json(source, CocoDocument)
    readings, places = place_images(source, document, notes)
    labels: dict[str, str] = {}
    for index, category in enumerate(document.categories):
        if labels.setdefault(str(category.id), category.name) != category.name:
            raise source.error(f"another category also has the id {category.id}", f"categories[{index}]")
    described = {str(track.id): track.attributes for track in document.tracks or () if track.attributes}
    with jsonfile.locate_errors(source, "tracks"):
        jsonfile.check_storable(described)
    for index, raw in enumerate(document.annotations):
        where = f"annotations[{index}]"
        with jsonfile.locate_errors(source, where):
            if len(raw) > MAX_RECORD_BYTES:
                raise InputError(f"one annotation is larger than {MAX_RECORD_BYTES // 1024**2} MB")
            instance = _INSTANCE_DECODER.decode(raw)
            if (place := places.get(str(instance.image_id))) is None:
                raise InputError(f"no image has the id {instance.image_id}")
            label = "" if instance.category_id is None else labels.get(str(instance.category_id))
            if label is None:
                raise InputError(f"no category has the id {instance.category_id}")
            _add_instance(place[0].rows, place[1], label, instance, notes, where)
            if described and (attributes := described.get(str(instance.track_id))):
                place[0].rows.add_track_attributes(str(instance.track_id), attributes)
    return readings


def _add_instance(
    rows: ObjectRows, frame: int, label: str, instance: CocoInstance, notes: Notes, where: str
) -> None:
    contour = read_contour(instance.segmentation, notes, where) if instance.segmentation else None
    box = instance.bbox or (None if contour is None else bounding_box(contour).tolist())
    if instance.keypoints:
        notes.add("Keypoints and skeletons were skipped", 1, "object", where)
    if box is None:
        notes.add("Annotations with neither a box nor a polygon were skipped", 1, "annotation", where)
        return
    if len(box) != 4:
        raise InputError(f"bbox must be 4 numbers (x, y, width, height), but has {len(box)}")

    attributes = instance.attributes or {}
    track = attributes.pop("track_id", None)
    track = track if instance.track_id is None else instance.track_id
    attributes.pop("keyframe", None)
    occluded = attributes.pop("occluded", False) in (True, "true", "True")
    if attributes.pop("rotation", 0):
        notes.add(ROTATION_DROPPED_NOTE, 1, "object", where)
    count = attributes.get("count")
    count = attributes.pop("count") if type(count) is int and 1 <= count <= MAX_COUNT else 1
    if instance.iscrowd:
        attributes["iscrowd"] = 1
    jsonfile.check_storable(attributes)
    score = instance.score
    if score is not None and not 0 <= score <= 1:
        notes.add(SCORES_DROPPED_NOTE, 1, "object", where)
        score = None
    rows.add(
        frame,
        box,
        label,
        track=None if track in (None, -1, "-1", "") else str(track),  # trackers write -1 for no track
        contour=contour,
        occluded=occluded,
        certainty=math.nan if score is None else score,
        count=count,
        attributes=attributes,
    )


FILE_NAME = "annotations.json"
SECTIONS = ("categories", "videos", "tracks", "images", "annotations", "events")


class _CocoSection:
    """One of the file's lists. It is kept on disk, so that only one video is in memory at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.count = 0

    def add(self, **record: Any) -> int:
        self.count += 1
        self.file.write(b",\n" if self.count > 1 else b"\n")
        self.file.write(msgspec.json.encode({"id": self.count, **record}))
        return self.count


def write_coco(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes, *, masks: bool = False
) -> Iterator[Path]:
    with ExitStack() as stack:
        sections = {name: _CocoSection(stack.enter_context(TemporaryFile(dir=folder))) for name in SECTIONS}
        categories = {name: sections["categories"].add(name=name, supercategory="fish") for name in species}
        for clip in clips:
            video_id = sections["videos"].add(**_video_record(clip))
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
            for record in _event_records(clip, sections["tracks"].count):
                sections["events"].add(video_id=video_id, **record)
            for track in clip.tracks_in_order():
                name = track.taxon or UNIDENTIFIED
                if name not in categories:
                    categories[name] = sections["categories"].add(name=name, supercategory="fish")
                own = {"attributes": dict(track.attributes)} if track.attributes else {}
                track_id = sections["tracks"].add(
                    name=str(sections["tracks"].count + 1), video_id=video_id, **own
                )
                records = _annotation_records(
                    track, track_id, partial(_area_and_segmentation, clip, masks, notes)
                )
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
        "width": clip.width,
        "height": clip.height,
        "frame_count": clip.frame_count,
        "scope": clip.annotation.scope.value,
        **{key: value for key, value in optional.items() if value},
    }


def _area_and_segmentation(
    clip: ExportClip, masks: bool, notes: Notes, contour: Contour, is_crowd: bool
) -> tuple[float, Any]:
    """A contour's area and segmentation. COCO lists a crowd's runs, and compresses a single object's."""
    if masks or is_crowd:
        if clip.width and clip.height:
            runs = ring_to_runs(contour, clip.height, clip.width).tolist()
            notes.add("Masks cannot hold fractions of a pixel, or what lies past the edge", masks, "object")
            counts = runs if is_crowd else pack_runs(runs)
            return sum(runs[1::2]), {"size": [clip.height, clip.width], "counts": counts}
        notes.add("Masks need the frame size, so polygons were written in their place", 1, "object")
    return contour_area(contour), [contour.ravel().tolist()]


def _annotation_records(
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


def is_coco(source: SourceFile, head: bytes) -> bool:
    return jsonfile.is_json_object_with(head, "images", "annotations", "categories", "licenses", "videos")


FORMAT = FileFormat(
    name="coco",
    title="COCO JSON",
    summary="one file, with boxes, contours, tracks and support.",
    suffixes=(".json",),
    recognises=is_coco,
    read=read_coco,
    write=write_coco,
)
RLE_FORMAT = replace(
    FORMAT,
    name="coco-rle",
    title="COCO RLE",
    summary="the same with each contour as a run-length mask.",
    write=partial(write_coco, masks=True),
)
