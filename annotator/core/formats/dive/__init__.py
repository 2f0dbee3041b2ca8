"""DIVE JSON: tracks of keyframes, on frames counted at the annotation's own rate."""

import re

from annotator.core.formats import jsonfile
from annotator.core.formats.base import Format, Source
from annotator.core.formats.dive.reader import read
from annotator.core.formats.dive.writer import TITLE, write

# COCO may have tracks too, but as a list. Version 1 is a bare map of tracks.
_MAP_OF_TRACKS = re.compile(rb'"tracks"\s*:\s*\{|"confidencePairs"|\A\W{0,99}\d+"\s*:\s*\{')


def recognises(source: Source, head: bytes) -> bool:
    return jsonfile.is_object_with(head, "tracks", "features", "groups") and bool(_MAP_OF_TRACKS.search(head))


FORMAT = Format(
    name="dive",
    title=TITLE,
    summary="a file for each video, with whole-pixel boxes, contours, tracks and events.",
    suffixes=(".json",),
    recognises=recognises,
    read=read,
    write=write,
)
