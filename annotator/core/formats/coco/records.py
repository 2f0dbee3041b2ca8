"""The parts of a COCO file that are read. Anything else in it is ignored."""

from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from annotator.core.annotation import Scope
from annotator.core.formats.rows import MAX_FRAME

Id = int | str
Frame = Annotated[int, Meta(ge=0, le=MAX_FRAME)]
Side = Annotated[int, Meta(ge=0, le=65_535)]
Rate = Annotated[float, Meta(ge=0, le=10_000)]


class Video(Struct):
    id: Id
    name: str = ""
    file_name: str = ""
    frame_count: Frame | None = None
    fps: Rate | None = None
    annotation_fps: Rate | None = None
    site: str | None = None
    camera: Id | None = None
    scope: Scope = Scope.ALL
    scope_taxa: frozenset[str] = frozenset()


class Image(Struct, gc=False):
    id: Id
    file_name: str = ""
    width: Side | None = None
    height: Side | None = None
    video_id: Id | None = None
    frame_index: Frame | None = None
    frame_id: Frame | None = None


class Category(Struct):
    id: Id
    name: str


class Mask(Struct):
    size: tuple[Side, Side]  # height, width
    counts: list[int] | str


class Instance(Struct, gc=False):
    image_id: Id
    category_id: Id | None = None
    bbox: list[float] | None = None
    segmentation: list[list[float] | float] | Mask | None = None
    keypoints: Any = None
    iscrowd: int | bool | None = 0
    score: float | None = None
    track_id: Id | None = None
    attributes: dict[str, Any] | None = None


class Track(Struct):
    id: Id | None = None
    attributes: dict[str, Any] | None = None


class Document(Struct):
    images: list[Image]
    annotations: list[Raw]  # decoded one at a time: as Python lists, polygons take ten times the memory
    categories: list[Category] = []
    videos: list[Video] | None = None
    tracks: list[Track] | None = None
