"""JSON decoded straight into typed records, with errors that name a line or a record."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from annotator.core.errors import InputError
from annotator.core.formats.interface import MAX_DEPTH, SourceFile

T = TypeVar("T")
TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep"


def is_json_object_with(head: bytes, *keys: str) -> bool:
    """Whether a file starts as a JSON object and soon names one of these keys."""
    starts = head.lstrip().startswith(b"{")
    return starts and any(f'"{key}"'.encode() in head for key in keys)


def load_json(source: SourceFile, shape: type[T]) -> T:
    """Decode a whole file into `shape`. An error names the line or the record that is at fault."""
    data = source.text().encode()
    try:
        return msgspec.json.decode(data, type=shape, strict=False)
    except msgspec.ValidationError as error:
        cause, record = explain_invalid(error)
        raise source.error(cause, record.lstrip(".")) from error
    except msgspec.DecodeError as error:
        found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
        cause, offset = (found[1], int(found[2])) if found else ("the file ends too early", len(data))
        line = data.count(b"\n", 0, offset) + 1
        column = offset - data.rfind(b"\n", 0, offset)
        if data.startswith((b"NaN", b"Infinity"), offset):
            cause = "NaN and Infinity are not numbers that JSON allows"
        raise source.error(f"broken JSON: {cause}", f"line {line}, column {column}") from error
    except RecursionError as error:
        raise source.error(TOO_DEEP) from error


def decode_json_cell(column: str, text: str, shape: Any, example: str, *, strict: bool = True) -> Any:
    """Decode a table's cell that holds JSON. Unless `strict`, a number may be written as text."""
    try:
        return msgspec.json.decode(text, type=shape, strict=strict)
    except (msgspec.DecodeError, RecursionError):
        raise InputError(f"{column} must be JSON such as {example}") from None


@contextmanager
def locate_errors(source: SourceFile, where: str) -> Iterator[None]:
    """Add the file's name and the record `where` to any error from decoding or reading that record."""
    try:
        yield
    except msgspec.ValidationError as error:
        cause, path = explain_invalid(error)
        raise source.error(cause, where + path) from error
    except (InputError, msgspec.DecodeError) as error:
        raise source.error(str(error), where) from error
    except RecursionError as error:
        raise source.error(TOO_DEEP, where) from error


def explain_invalid(error: msgspec.ValidationError) -> tuple[str, str]:
    """The cause, and the path to the value within what was decoded, such as `.images[3].id`."""
    cause, _, path = str(error).partition(" - at `$")
    return cause[0].lower() + cause[1:200].replace("`", ""), path.rstrip("`")


def check_storable(value: Any, depth: int = 0) -> None:
    """Refuse a free-form value that the database cannot store: too deeply nested, or with a NUL."""
    if isinstance(value, str):
        if "\x00" in value:
            raise InputError("text cannot hold a null character")
    elif isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise InputError(TOO_DEEP)
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            check_storable(item, depth + 1)
