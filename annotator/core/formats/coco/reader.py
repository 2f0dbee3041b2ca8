"""Reads COCO. The records below are the parts of a file that are read. Anything else in it is ignored."""

import math
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct

from annotator.core.annotation import MAX_COUNT, Coverage, Marking, Scope
from annotator.core.errors import InputError
from annotator.core.formats import jsonfile
from annotator.core.formats.datasets import OWN_EXPORT, Place, folder_of, split_from_name, split_from_path
from annotator.core.formats.interface import ListedPicture, SourceFile, VideoReading
from annotator.core.formats.notes import Notes
from annotator.core.formats.pictures import PictureName
from annotator.core.formats.rows import ROTATION_DROPPED_NOTE, SCORES_DROPPED_NOTE, ObjectRows
from annotator.core.formats.segmentation import FrameNumber, RunLengthMask, SideLength, read_contour
from annotator.core.geometry.boxes import bounding_box
from annotator.core.stills import FootageKind

Id = int | str
Rate = Annotated[float, Meta(ge=0, le=10_000)]


class CocoVideo(Struct):
    id: Id
    name: str = ""
    file_name: str = ""
    kind: Any = None  # in our exports of stills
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
    split: Any = None
    partly_marked: Any = None

    @property
    def frame(self) -> int | None:
        return self.frame_id if self.frame_index is None else self.frame_index

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None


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
    info: Any = None

    @property
    def is_own_export(self) -> bool:
        return isinstance(self.info, dict) and self.info.get("description") == OWN_EXPORT


def _place_images(
    source: SourceFile, document: CocoDocument, notes: Notes
) -> tuple[list[VideoReading], dict[str, Place]]:
    """The readings, and where the objects of each image go, by its id.

    Images that give their frame are placed on it. Stills, and any others, are only listed.
    """
    videos = {str(video.id): video for video in document.videos or ()}
    groups = _group_images(source, document.images, videos)
    may_count_from_1 = all(map(_repeats_its_name, document.images))
    readings, places = [], {}
    for (video_id, name), images in groups.items():
        video = videos.get(video_id or "", CocoVideo(id=""))
        reading = _start_reading(video, name, source.stem, alone=len(groups) == 1)
        frames = [image.frame for image in images if image.frame is not None]
        if document.is_own_export and video.kind in (FootageKind.SEQUENCE, FootageKind.SET):
            reading.kind, reading.frame_count, reading.is_own_export = video.kind, None, True
        if reading.kind or len(frames) < len(images) or may_count_from_1:
            split = split_from_name(source.stem) or split_from_name(source.home)
            reading.pictures = [_list_picture(image, split, reading.is_own_export) for image in images]
            frames = list(range(len(images)))
        else:
            reading.size = images[0].size
            notes.add("Images that show the same frame were merged", len(frames) - len(set(frames)), "image")
        in_full = [n for n, image in zip(frames, images, strict=True) if image.partly_marked is not True]
        reading.coverage, reading.marking = Coverage.of_frames(in_full), Marking.PICTURES
        for image, frame in zip(images, frames, strict=True):
            places[str(image.id)] = Place(reading.rows, frame)
        readings.append(reading)
    return readings, places


def _repeats_its_name(image: CocoImage) -> bool:
    """Whether its frame_id is just the number in its name, and not 0.

    Trackers' converters differ on where frame_id starts, so then the import settles that as for any pictures.
    """
    given = image.frame_id if image.frame_index is None else None
    return bool(given) and given == PictureName.parse(image.file_name).number


def _group_images(
    source: SourceFile, images: list[CocoImage], videos: dict[str, CocoVideo]
) -> dict[tuple[str | None, str], list[CocoImage]]:
    """The images by their video's id, and by the video's name as their own names give it."""
    groups: dict[tuple[str | None, str], list[CocoImage]] = defaultdict(list)
    seen = set()
    for index, image in enumerate(images):
        if str(image.id) in seen:
            raise source.error(f"another image also has the id {image.id}", f"images[{index}]")
        seen.add(str(image.id))
        if image.video_id is not None:
            if videos and str(image.video_id) not in videos:
                raise source.error(f"no video has the id {image.video_id}", f"images[{index}]")
            groups[str(image.video_id), ""].append(image)
        elif len(videos) == 1:
            groups[next(iter(videos)), ""].append(image)
        else:
            groups[None, "" if image.frame is None else _video_name(image)].append(image)
    return {
        (key, name if key is None else _video_name(each[0])): each for (key, name), each in groups.items()
    }


def _video_name(image: CocoImage) -> str:
    return PictureName.parse(image.file_name).clip


def _start_reading(video: CocoVideo, from_images: str, file_stem: str, *, alone: bool) -> VideoReading:
    given = video.name or video.file_name.replace("\\", "/").rpartition("/")[2]
    name = given or from_images
    # A file that names its video is never put on another one for the sake of its own name.
    names = (name, PurePosixPath(name).stem, file_stem if not name or (alone and not given) else "")
    return VideoReading(
        names=tuple(dict.fromkeys(filter(None, names))),
        scope=video.scope,
        scope_taxa=video.scope_taxa,
        frame_count=video.frame_count,
        video_rate=video.fps,
        annotation_rate=video.annotation_fps,
        metadata={
            key: str(value) for key, value in (("site", video.site), ("camera", video.camera)) if value
        },
    )


def _list_picture(image: CocoImage, file_split: str, is_own: bool) -> ListedPicture:
    name = image.file_name.replace("\\", "/") or str(image.id)
    split = split_from_name(image.split) if isinstance(image.split, str) else ""
    if not (split or is_own):
        split = file_split or split_from_path(folder_of(name))
    return ListedPicture(name, image.size, split)


MAX_RECORD_BYTES = 4 * 1024**2
_INSTANCE_DECODER = msgspec.json.Decoder(CocoInstance, strict=False)


def read_coco(source: SourceFile, notes: Notes) -> list[VideoReading]:
    document = jsonfile.load_json(source, CocoDocument)
    readings, places = _place_images(source, document, notes)
    labels: dict[str, str] = {}
    for index, category in enumerate(document.categories):
        if labels.setdefault(str(category.id), category.name) != category.name:
            raise source.error(f"another category also has the id {category.id}", f"categories[{index}]")
    described = {str(track.id): track.attributes for track in document.tracks or () if track.attributes}
    with jsonfile.locate_errors(source, "tracks"):
        jsonfile.check_storable(described)
    for index, raw in enumerate(document.annotations):
        where = f"annotations[{index}]"
        try:
            if len(raw) > MAX_RECORD_BYTES:
                raise InputError(f"one annotation is larger than {MAX_RECORD_BYTES // 1024**2} MB")
            instance = _INSTANCE_DECODER.decode(raw)
            if (place := places.get(str(instance.image_id))) is None:
                raise InputError(f"no image has the id {instance.image_id}")
            label = "" if instance.category_id is None else labels.get(str(instance.category_id))
            if label is None:
                raise InputError(f"no category has the id {instance.category_id}")
            _add_instance(place.rows, place.frame, label, instance, notes, where)
            if described and (attributes := described.get(str(instance.track_id))):
                place.rows.add_track_attributes(str(instance.track_id), attributes)
        except Exception:
            with jsonfile.locate_errors(source, where):  # entering it for every record is a fifth of the time
                raise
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
