"""The one place where the bytes of people's files become text."""

import io
from typing import TextIO

import chardet

from annotator.core.errors import InputError

# What Excel and Notepad write. With more code pages on offer, short Western tables are often misread.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac-roman"),
    *("cp874", "cp932", "cp949", "cp950", "cp1253", "cp1254", "cp1256", "gb18030"),
)


def open_text(data: bytes) -> TextIO:
    """The text in these bytes, with its line ends as they are. They may stop in the middle of a character."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    if found["encoding"] is None:
        raise InputError("this is not text: it holds null bytes or other control characters")
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"], errors="replace", newline="")
