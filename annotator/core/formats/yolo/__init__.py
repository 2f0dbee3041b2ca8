"""YOLO: a list of classes, and a text file for each picture with shapes as fractions of its size."""

from dataclasses import replace
from functools import partial

from annotator.core.formats.interface import FileFormat
from annotator.core.formats.yolo.reader import is_yolo, own_files, read_yolo
from annotator.core.formats.yolo.settings import CLASS_LIST_SUFFIX, SUFFIXES, find_settings, is_class_list
from annotator.core.formats.yolo.writer import image_path, write_yolo

__all__ = ["FORMAT", "SEGMENT_FORMAT", "find_settings", "is_class_list", "own_files"]

FORMAT = FileFormat(
    name="yolo",
    title="YOLO",
    summary="a training set of boxes and species.",
    suffixes=(*SUFFIXES, CLASS_LIST_SUFFIX),
    recognises=is_yolo,
    read=read_yolo,
    write=write_yolo,
    image_path=image_path,
    unit="data set",
    needs_frames=True,
    lists_pictures=True,
    flat_pictures=True,
    needs_split=True,
)
SEGMENT_FORMAT = replace(
    FORMAT,
    name="yolo-segment",
    title="YOLO segmentation",
    summary="the same with contours.",
    write=partial(write_yolo, segment=True),
)
