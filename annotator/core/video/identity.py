"""What can be told of a video file without decoding it."""

import hashlib
import re
from datetime import datetime
from pathlib import Path

_BLOCKS, _BLOCK_BYTES = 256, 64 * 1024
_LIFECLEF_NAME = re.compile(r"(?:sub_)?[0-9a-f]+#(\d{12})(?!\d)", re.IGNORECASE)


def file_fingerprint(path: Path) -> str:
    """SHA-256 of the size and of 16 MB spread over the file: all of a small one, and quick for any."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        if size <= _BLOCKS * _BLOCK_BYTES:
            digest.update(file.read())
        else:
            for block in range(_BLOCKS):
                file.seek((size - _BLOCK_BYTES) * block // (_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()


def time_in_name(name: str) -> datetime | None:
    """The camera's clock in a LifeCLEF name, `[sub_]<hash>#YYYYMMDDhhmm...`."""
    match = _LIFECLEF_NAME.match(name)
    try:
        return datetime.strptime(match[1], "%Y%m%d%H%M") if match else None
    except ValueError:
        return None
