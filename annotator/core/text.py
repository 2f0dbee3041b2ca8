"""The one place where the bytes of people's files become text."""

import io
from typing import TextIO

import chardet

# What Excel and Notepad write. Left to choose from every encoding, a detector misreads a third of short
# tables. Other one-byte code pages are left out: with them on offer, it misreads French names.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac-roman", "cp932", "gb18030", "cp949"),
)


def open_text(data: bytes) -> TextIO:
    """The text in these bytes, with its line ends as they are and no byte-order mark."""
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS)
    # What is not text has no encoding. It is read all the same, for a reader to say what it expected.
    return io.TextIOWrapper(io.BytesIO(data), found["encoding"] or "utf-8", errors="replace", newline="")
