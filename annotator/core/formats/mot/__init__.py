"""MOTChallenge text: a box on each line, with frames and pixels counted from 1."""

from dataclasses import replace
from functools import partial

from annotator.core.formats.base import Format
from annotator.core.formats.mot.reader import FOLDERS, INFO, LABELS, read, recognises
from annotator.core.formats.mot.writer import TITLE, image_path, write

FORMAT = Format(
    name="mot",
    title=TITLE,
    summary="a folder for each video, with boxes, tracks and species.",
    suffixes=(".txt",),
    recognises=recognises,
    read=read,
    write=write,
    companions=(INFO, LABELS),
    folders=FOLDERS,
    image_path=image_path,
)
SINGLE_CLASS = replace(
    FORMAT,
    name="mot-single",
    title="Single-class MOTChallenge",
    summary="the same with every fish in class 1, the only one that TrackEval scores.",
    write=partial(write, single_class=True),
)
