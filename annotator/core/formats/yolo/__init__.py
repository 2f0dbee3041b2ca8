"""Ultralytics YOLO: data.yaml, and a text file for each frame with shapes as fractions of its size."""

from dataclasses import replace
from functools import partial

from annotator.core.formats.base import Format
from annotator.core.formats.yolo.reader import SUFFIXES, read, recognises
from annotator.core.formats.yolo.writer import image_path, write

FORMAT = Format(
    name="yolo",
    title="YOLO",
    summary="a training set of boxes and species, split by video.",
    suffixes=SUFFIXES,
    recognises=recognises,
    read=read,
    write=write,
    image_path=image_path,
    unit="data set",
    needs_frames=True,
)
SEGMENT = replace(
    FORMAT,
    name="yolo-segment",
    title="YOLO segmentation",
    summary="the same with contours.",
    write=partial(write, segment=True),
)
