"""What can be told of a video file without decoding it."""

import hashlib
from pathlib import Path

_BLOCKS, _BLOCK_BYTES = 256, 64 * 1024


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
