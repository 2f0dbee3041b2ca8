"""CVAT for video 1.1: tracks of shapes in XML, on the frames of the source video."""

from annotator.core.formats import xmlfile
from annotator.core.formats.base import Format, Source
from annotator.core.formats.cvat.reader import read
from annotator.core.formats.cvat.writer import TITLE, write


def recognises(source: Source, head: bytes) -> bool:
    return xmlfile.root_tag(source, head) == "annotations"


FORMAT = Format(
    name="cvat",
    title=TITLE,
    summary="a file for each video, with boxes, contours, clicks and tracks.",
    suffixes=(".xml",),
    recognises=recognises,
    read=read,
    write=write,
)
