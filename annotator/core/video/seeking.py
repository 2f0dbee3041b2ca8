"""Decoding from the middle of a file with the same result as decoding from its start.

Containers seek approximately, and timestamps may repeat or be absent, so neither is trusted. After a
seek, counting starts at a keyframe recognised by its byte offset and picture, and every frame from
there on must match the index. Failing that we go further back, in the end to the start of the file.
"""

from collections.abc import Generator, Iterator
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np

from annotator.core.video.index import Flag, FrameIndex
from annotator.core.video.source import Decoded, Source, open_source

_KEYFRAMES_BACK = (0, 1, 3, 15)


def decode_from(
    source: Source, path: Path, index: FrameIndex, start: int
) -> Generator[tuple[int, Decoded], None, None]:
    """Decode from frame `start` to the end of the file, which may lie past the end of a partial index."""
    for back in _KEYFRAMES_BACK:
        place = int(np.searchsorted(index.keyframes, start, side="right")) - 1 - back
        if place < 0 or index.keyframes[place] == 0:
            break
        for number, decoded in _after_seek(source, index, int(index.keyframes[place]), start):
            if number < len(index) and decoded.checksum != index.rows["checksum"][number]:
                break
            if number >= start:
                yield number, decoded
                start = number + 1
        else:
            if start >= len(index):
                return
    # Only a newly opened file is sure to be at its very start.
    with open_source(path) as fresh:
        yield from islice(enumerate(fresh.decode()), start, None)
        source.ended_badly = fresh.ended_badly


def _after_seek(source: Source, index: FrameIndex, key: int, start: int) -> Iterator[tuple[int, Decoded]]:
    """Numbered frames from a keyframe at or before `start`; nothing if the seek did not find one."""
    row = index.rows[key]
    try:
        source.seek(int(row["timestamp"]), int(row["position"]))
    except av.FFmpegError:
        return
    frames = source.decode()
    for decoded in frames:
        if Flag.KEY not in decoded.flags:
            continue
        number = index.keyframe_at(decoded.position, decoded.checksum)
        if number is not None and number <= start:
            yield from enumerate(chain([decoded], frames), number)
            return
        if decoded.position >= row["position"]:
            return
