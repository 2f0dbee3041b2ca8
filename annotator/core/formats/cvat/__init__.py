"""CVAT's XML 1.1. "For video" holds tracks of shapes, and "for images" holds each picture's shapes."""

from dataclasses import replace

from annotator.core.formats import xmlfile
from annotator.core.formats.cvat.reader import read_cvat
from annotator.core.formats.cvat.writer import image_path, write_images, write_tracks
from annotator.core.formats.interface import FileFormat, SourceFile

__all__ = ["FORMAT", "IMAGES_FORMAT", "read_cvat"]


def is_cvat(source: SourceFile, head: bytes) -> bool:
    return xmlfile.root_tag(source, head) == "annotations"


def is_cvat_for_images(source: SourceFile, head: bytes) -> bool:
    return b"<image " in head and is_cvat(source, head)


FORMAT = FileFormat(
    name="cvat",
    title="CVAT for video",
    summary="a file for each video, with boxes, contours, dots and tracks.",
    suffixes=(".xml",),
    recognises=is_cvat,
    read=read_cvat,
    write=write_tracks,
)
IMAGES_FORMAT = replace(
    FORMAT,
    name="cvat-images",
    title="CVAT for images",
    summary="a file for each image set or video, with each picture's boxes, contours and dots.",
    recognises=is_cvat_for_images,
    write=write_images,
    image_path=image_path,
    lists_pictures=True,
)
