"""Reads the numbers in a MATLAB file of level 5, which is what `save -v6` and `-v7` write.

SciPy's reader unpacks a variable whole however large, and one damaged byte can crash its process.
"""

import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from annotator.core.errors import InputError

HEADER_BYTES = 128
MAX_VARIABLES = 20_000
_MATRIX, _COMPRESSED = 14, 15
_STORED_AS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_STRUCT_CLASS, _NUMERIC_CLASSES = 2, range(6, 16)

_Element = tuple[int, memoryview]  # its type and its data


def read_mat(content: bytes, most_bytes: int) -> dict[str, Any]:
    """Each numeric variable as a flat array, and each struct as a dict of those. Others are None."""
    if content[HEADER_BYTES - 2 : HEADER_BYTES] != b"IM":
        raise InputError("the file is damaged, or is from a big-endian computer. Save it again in MATLAB.")
    values = {}
    try:
        for kind, data in _elements(memoryview(content)[HEADER_BYTES:]):
            if kind == _COMPRESSED:
                unpacked = zlib.decompressobj().decompress(data, most_bytes + 1)
                if (most_bytes := most_bytes - len(unpacked)) < 0:
                    raise InputError("it unpacks to far more than such a file holds.")
                [(kind, data)] = islice(_elements(memoryview(unpacked)), 1)
            if kind == _MATRIX:
                name, value = _variable(data, may_be_struct=True)
                values[name] = value
    except InputError:
        raise
    except (ValueError, LookupError, struct.error, zlib.error) as error:
        raise InputError("the file is damaged, or was cut short.") from error
    return values


def _elements(data: memoryview) -> Iterator[_Element]:
    for _ in range(MAX_VARIABLES):
        if not data:
            return
        kind, length = struct.unpack_from("<II", data)
        if kind >> 16:  # a small element, whose data is inside its tag
            yield kind & 0xFFFF, data[4:8][: kind >> 16]
            data = data[8:]
            continue
        if 8 + length > len(data):
            raise ValueError
        yield kind, data[8 : 8 + length]
        data = data[8 + length + (0 if kind == _COMPRESSED else -length % 8) :]
    raise InputError(f"it has more than {MAX_VARIABLES:,} variables.")


def _variable(data: memoryview, *, may_be_struct: bool = False) -> tuple[str, Any]:
    if not data:
        return "", None
    parts = _elements(data)
    (_, flags), _, (_, name) = islice(parts, 3)
    value: Any = None
    if flags[0] in _NUMERIC_CLASSES:
        [(stored_as, numbers)] = islice(parts, 1)
        value = np.frombuffer(numbers, f"<{_STORED_AS[stored_as]}")
    elif flags[0] == _STRUCT_CLASS and may_be_struct:
        (_, width), (_, names) = islice(parts, 2)
        [step] = struct.unpack("<I", width)
        starts = range(0, len(names), step or 1)
        fields = zip(starts, parts, strict=False)
        value = {_text(names[start : start + step]): _variable(own)[1] for start, (_, own) in fields}
    return _text(name), value


def _text(data: memoryview) -> str:
    return bytes(data).split(b"\0")[0].decode("latin-1")
