"""COCO instances, with the video and track fields that kwcoco, VIAME, DIVE and CVAT add to it."""

from dataclasses import replace
from functools import partial

from annotator.core.formats import jsonfile
from annotator.core.formats.coco.reader import read_coco
from annotator.core.formats.coco.writer import FILE_NAME, find_parts, write_coco
from annotator.core.formats.interface import FileFormat, SourceFile

__all__ = ["FILE_NAME", "FORMAT", "RLE_FORMAT", "find_parts", "read_coco"]


def is_coco(source: SourceFile, head: bytes) -> bool:
    return jsonfile.is_json_object_with(head, "images", "annotations", "categories", "licenses", "videos")


FORMAT = FileFormat(
    name="coco",
    title="COCO JSON",
    summary="boxes, contours, tracks and support, for video or stills.",
    suffixes=(".json",),
    recognises=is_coco,
    read=read_coco,
    write=write_coco,
    lists_pictures=True,
)
RLE_FORMAT = replace(
    FORMAT,
    name="coco-rle",
    title="COCO RLE",
    summary="the same with each contour as a run-length mask.",
    write=partial(write_coco, masks=True),
)
