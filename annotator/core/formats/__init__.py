"""Annotation file formats. To add one, write a module with a `FORMAT` and list it here."""

import codecs

from annotator.core.errors import InputError
from annotator.core.formats import coco, lifeclef, mot
from annotator.core.formats.base import Format, Source

FORMATS = {each.name: each for each in (coco.FORMAT, lifeclef.FORMAT, mot.FORMAT)}
WRITABLE = {name: each for name, each in FORMATS.items() if each.write}
SUFFIXES = sorted({suffix for each in FORMATS.values() for suffix in each.suffixes})
COMPANIONS = [name for each in FORMATS.values() for name in each.companions]
FOLDERS = [name for each in FORMATS.values() for name in each.folders]
HEAD_BYTES = 256 * 1024


def named(name: str, among: dict[str, Format] = FORMATS) -> Format:
    if name.lower() not in among:
        raise InputError(f"There is no format called {name!r}. Choose from: {', '.join(among)}.")
    return among[name.lower()]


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
    raise source.error(f"this is not {' or '.join(each.title for each in FORMATS.values())}", "line 1")
