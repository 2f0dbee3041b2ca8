"""COCO instances, with the video and track fields that kwcoco, VIAME, DIVE and CVAT add to it."""

from dataclasses import replace
from functools import partial

from annotator.core.formats import jsonfile
from annotator.core.formats.base import Format, Source
from annotator.core.formats.coco.reader import read
from annotator.core.formats.coco.writer import write


def recognises(source: Source, head: bytes) -> bool:
    return jsonfile.is_object_with(head, "images", "annotations", "categories", "licenses", "videos")


FORMAT = Format(
    name="coco",
    title="COCO JSON",
    summary="one file, with boxes, contours, tracks and support.",
    suffixes=(".json",),
    recognises=recognises,
    read=read,
    write=write,
)
RUN_LENGTHS = replace(
    FORMAT,
    name="coco-rle",
    title="COCO RLE",
    summary="the same with each contour as a run-length mask.",
    write=partial(write, masks=True),
)
