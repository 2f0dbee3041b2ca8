"""Annotation file formats. To add one, write a module with a `FORMAT` and list it here."""

import codecs

from annotator.core.errors import InputError
from annotator.core.formats import coco, cvat, dive, lifeclef, mot, tidy, viame
from annotator.core.formats.base import HEAD_BYTES, Format, Source

_READ = (coco.FORMAT, lifeclef.FORMAT, tidy.FORMAT, cvat.FORMAT, viame.FORMAT, dive.FORMAT, mot.FORMAT)
_ONLY_WRITTEN = (mot.SINGLE_CLASS,)
FORMATS = {each.name: each for each in _READ}  # the first that recognises a file reads it
WRITABLE = {each.name: each for each in (*_READ, *_ONLY_WRITTEN) if each.write}
SUFFIXES = sorted({suffix for each in FORMATS.values() for suffix in each.suffixes})
COMPANIONS = [name for each in FORMATS.values() for name in each.companions]
FOLDERS = [name for each in FORMATS.values() for name in each.folders]


def named(name: str, among: dict[str, Format] = FORMATS) -> Format:
    if name.lower() not in among:
        raise InputError(f"There is no format called {name!r}. Choose from: {', '.join(among)}.")
    return among[name.lower()]


def titles() -> str:
    *others, last = (each.title for each in FORMATS.values())
    return f"{', '.join(others)} or {last}"


def recognise(source: Source) -> Format:
    """The format that a file's content shows, whatever the file is called."""
    with source.open() as file:
        head = file.read(HEAD_BYTES)
    for each in FORMATS.values():
        if each.recognises(source, head):
            return each
    if not head.strip():
        raise source.error("the file is empty")
    if head.startswith(b"PK\x03\x04"):
        raise source.error("this is a zip archive; unzip it and import the files inside")
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise source.error("the text is UTF-16; save the file as UTF-8")
    raise source.error(f"this is not {titles()}", "line 1")
