"""What transcoding will cost, measured by transcoding a little of the footage on this machine."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.video import playback
from annotator.core.video.probe import probe
from annotator.core.video.source import open_source

_SAMPLED_FILES = 4
_SAMPLED_PIXELS = 50_000_000
_MOST_GROUPS = 10


@dataclass(frozen=True)
class Estimate:
    footage_seconds: float
    work_seconds: float
    playback_bytes: float


def estimate(paths: Sequence[Path]) -> Estimate | None:
    """Estimate the cost of transcoding these files, from a few of them, scaled up by file size.

    Returns None if none of those few states its length.
    """
    count = min(len(paths), _SAMPLED_FILES)
    chosen = [paths[(2 * place + 1) * len(paths) // (2 * count)] for place in range(count)]
    trials = {path: trial for path in chosen if (trial := _trial(path))}
    if not trials:
        return None
    scale = sum(path.stat().st_size for path in paths) / sum(path.stat().st_size for path in trials)
    return Estimate(
        footage_seconds=scale * sum(each.footage_seconds for each in trials.values()),
        work_seconds=scale * sum(each.work_seconds for each in trials.values()),
        playback_bytes=scale * sum(each.playback_bytes for each in trials.values()),
    )


def _trial(path: Path) -> Estimate | None:
    try:
        found = probe(path)
    except InputError:
        return None
    if not found.seconds or not found.expected_frames:
        return None
    picture = found.picture
    groups = min(_MOST_GROUPS, max(1, _SAMPLED_PIXELS // (picture.width * picture.height * playback.GOP)))
    started = time.monotonic()
    with open_source(path) as source:
        decoded = enumerate(each.frame for each in islice(source.decode(), groups * playback.GOP))
        packets = playback.encode(picture.upright(decoded), picture, found.nominal_rate)
        sizes = [len(packet) for packet in packets]
    scale = found.expected_frames / len(sizes)
    return Estimate(found.seconds, (time.monotonic() - started) * scale, sum(sizes) * scale)
