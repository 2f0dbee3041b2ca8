"""VIAME CSV: a detection on each line, on frames counted at the annotation's own rate."""

from annotator.core.formats.base import Format
from annotator.core.formats.viame.reader import read, recognises
from annotator.core.formats.viame.writer import TITLE, write

FORMAT = Format(
    name="viame",
    title=TITLE,
    summary="a file for each video, with boxes, contours, tracks and scores.",
    suffixes=(".csv",),
    recognises=recognises,
    read=read,
    write=write,
)
