"""XML as a stream of elements, with line numbers in errors and no entities."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat
from xml.sax.saxutils import escape

from annotator.core.errors import InputError
from annotator.core.formats.interface import MAX_DEPTH, SourceFile

Visitor = Callable[[list[str], dict[str, str], int], None]
"""Takes the tags from the root down to an element, the element's attributes, and its line."""

CHUNK_BYTES = 1024**2
MAX_SIDE = 65_535
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class _RootFound(Exception):
    pass


def walk_xml(
    source: SourceFile, visit: Visitor, leave: Callable[[list[str], str], None] | None = None
) -> None:
    """Visit each element in order. An InputError from the visitor gets the file's name and line.

    `leave` is called at each element's end, with the text that came since the tag before.
    """
    parser = expat.ParserCreate()
    path: list[str] = []
    text: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag)
        if len(path) > MAX_DEPTH:
            raise InputError(f"elements are nested more than {MAX_DEPTH} deep")
        visit(path, attributes, parser.CurrentLineNumber)
        text.clear()

    def end(tag: str) -> None:
        if leave:
            leave(path, "".join(text))
            text.clear()
        path.pop()

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    if leave:
        parser.buffer_text = True
        parser.CharacterDataHandler = text.append
    parser.StartDoctypeDeclHandler = _refuse_definitions
    with source.open() as file:
        try:
            while chunk := file.read(CHUNK_BYTES):
                parser.Parse(chunk)
                if max(file.tell() - parser.CurrentByteIndex, sum(map(len, text))) > 2 * CHUNK_BYTES:
                    raise InputError("a single tag is longer than 2 MB")
            parser.Parse(b"", True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            if path and not chunk:
                cause = f"the file ends before </{path[-1]}>"
            raise source.error(f"broken XML: {cause}", f"line {error.lineno}") from error
        except (ValueError, LookupError) as error:  # ours, or an encoding that expat lacks
            raise source.error(str(error), f"line {parser.CurrentLineNumber}") from error


def parse_xml(source: SourceFile, text: str) -> Element:
    """A small file's text as a tree. It is many times quicker than walking it."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    parser.StartDoctypeDeclHandler = _refuse_definitions
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        cause = f"broken XML: {expat.ErrorString(error.code)}"
        raise source.error(cause, f"line {error.lineno}") from error
    except ValueError as error:
        raise source.error(str(error), f"line {parser.CurrentLineNumber}") from error
    return builder.close()


def _refuse_definitions(name: str, system_id: str | None, public_id: str | None, has_subset: int) -> None:
    if system_id or has_subset:
        raise InputError("XML entities and DTDs are not accepted; remove the <!DOCTYPE> declaration")


def root_tag(source: SourceFile, head: bytes) -> str | None:
    """The first element's tag, or None for a file that is not XML."""
    tags: list[str] = []

    def stop(path: list[str], attributes: dict[str, str], line: int) -> None:
        tags.append(path[0])
        raise _RootFound

    if head.lstrip().startswith(b"<"):
        with suppress(_RootFound):
            walk_xml(source, stop)
    return tags[0] if tags else None


def number_attribute(attributes: dict[str, str], name: str, tag: str) -> float:
    try:
        return float(attributes[name])
    except KeyError:
        raise InputError(f"<{tag}> has no {name}") from None
    except ValueError:
        raise InputError(f'{name}="{attributes[name][:40]}" is not a number such as 12 or 12.5') from None


def side_length(text: str, name: str) -> int:
    """A width or a height in pixels. Empty text is 0."""
    with suppress(ValueError):
        if 0 <= (value := float(text.strip() or 0)) <= MAX_SIDE:
            return round(value)
    raise InputError(f"{name} must be a number of pixels from 0 to {MAX_SIDE:,}, not '{text[:40]}'")


@lru_cache(maxsize=4096)  # labels and attributes' names repeat on every object
def quote_xml(text: str) -> str:
    """Any text as the value of an XML attribute, including the quotes."""
    return f'"{escape_xml(text)}"'


def escape_xml(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text), {'"': "&quot;"})
