"""Annotation file formats. To add one, write a module with a `FORMAT` and list it here."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import TypeVar

from annotator.core.errors import InputError
from annotator.core.formats import (
    archives,
    biigle,
    coco,
    cvat,
    dive,
    eventmeasure,
    label_studio,
    lifeclef,
    mot,
    tidy,
    viame,
    voc,
    yolo,
)
from annotator.core.formats.interface import FileFormat, SourceFile

_READABLE = (
    *(coco.FORMAT, lifeclef.FORMAT, biigle.FORMAT, eventmeasure.FORMAT, tidy.FORMAT, cvat.IMAGES_FORMAT),
    *(cvat.FORMAT, voc.FORMAT, yolo.FORMAT, viame.FORMAT, dive.FORMAT, mot.FORMAT, label_studio.FORMAT),
)
_VARIANTS = {"coco": [coco.RLE_FORMAT], "yolo": [yolo.SEGMENT_FORMAT], "mot": [mot.SINGLE_CLASS_FORMAT]}
FORMATS = {each.name: each for each in _READABLE}  # the first that recognises a file reads it
WRITABLE = {
    each.name: each for main in _READABLE for each in (main, *_VARIANTS.get(main.name, ())) if each.write
}
SUFFIXES = sorted({archives.SUFFIX, *(suffix for each in FORMATS.values() for suffix in each.suffixes)})
COMPANIONS = [name for each in FORMATS.values() for name in each.companions]
FOLDERS = [name for each in FORMATS.values() for name in each.folders]

Choice = TypeVar("Choice")


def find_format(name: str, among: Mapping[str, Choice]) -> Choice:
    """Look up a format by name, whatever its capitals. An unknown name raises InputError."""
    if name.lower() not in among:
        raise InputError(f"There is no format called {name!r}. Choose from: {', '.join(among)}.")
    return among[name.lower()]


def may_be_companion(name: str) -> bool:
    """Whether a file with this lower-case name may be one that a reader looks for beside its own."""
    return name in COMPANIONS or name.endswith(
        (*eventmeasure.COMPANION_ENDINGS, *eventmeasure.FURTHER_ENDINGS)
    )


def is_companion(source: SourceFile) -> bool:
    """Whether the file only describes another annotation file, and is not to be imported itself."""
    name = PurePath(source.name).name.lower()
    return name in COMPANIONS or (may_be_companion(name) and eventmeasure.is_companion_table(source))


def list_format_titles() -> str:
    *others, last = (each.title for each in FORMATS.values())
    return f"{', '.join(others)} or {last}"


def detect_format(source: SourceFile) -> FileFormat:
    """Tell a file's format from its content. The file's name is not used."""
    if archives.is_archive(source):
        raise source.error("this is a zip archive; give it a name that ends in .zip")
    head = source.head()
    for each in FORMATS.values():
        if each.recognises(source, head):
            return each
    if eventmeasure.has_opcodes(head):
        raise source.error("import this table of EventMeasure's together with its export's Points file")
    if not head.strip():
        raise source.error("the file is empty")
    raise source.error(f"this is not {list_format_titles()}", "line 1")
