"""Estimates what adding some files will cost, by working on a little of the footage on this machine."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.video import playback
from annotator.core.video.decoder import open_video, probe_video
from annotator.core.video.pieces import PIECE_FRAMES

_SAMPLED_FILES = 4
_SAMPLED_PIXELS = 50_000_000
_MAX_SAMPLED_GOPS = 10


@dataclass(frozen=True)
class PreparationEstimate:
    footage_seconds: float
    work_seconds: float
    playback_bytes: float


def estimate_preparation(paths: Sequence[Path]) -> PreparationEstimate | None:
    """Estimate the cost of decoding these files and copying them for browsers, scaled up from a few of them.

    Returns None if none of those few states its length.
    """
    count = min(len(paths), _SAMPLED_FILES)
    chosen = [paths[(2 * place + 1) * len(paths) // (2 * count)] for place in range(count)]
    trials = {path: trial for path in chosen if (trial := _time_trial(path))}
    if not trials:
        return None
    scale = sum(path.stat().st_size for path in paths) / sum(path.stat().st_size for path in trials)
    return PreparationEstimate(
        footage_seconds=scale * sum(each.footage_seconds for each in trials.values()),
        work_seconds=scale * sum(each.work_seconds for each in trials.values()),
        playback_bytes=scale * sum(each.playback_bytes for each in trials.values()),
    )


def _time_trial(path: Path) -> PreparationEstimate | None:
    try:
        found = probe_video(path)
    except InputError:
        return None
    if not found.seconds or not found.expected_frames:
        return None
    picture = found.picture
    groups = min(
        _MAX_SAMPLED_GOPS, max(1, _SAMPLED_PIXELS // (picture.width * picture.height * playback.GOP_FRAMES))
    )
    needs_copy, started = not playback.suits_browsers(path), time.monotonic()
    with open_video(path) as source:
        decoded = enumerate(each.frame for each in islice(source.decode(), groups * playback.GOP_FRAMES))
        if needs_copy:
            pieces = groupby(picture.upright(decoded), lambda each: each[0] // PIECE_FRAMES)
            encoded = (playback.encode_h264(piece, picture, found.nominal_rate) for _, piece in pieces)
            sizes = [len(packet) for packets in encoded for packet in packets]
        else:
            sizes = [0 for _ in decoded]
    scale = found.expected_frames / len(sizes)
    return PreparationEstimate(found.seconds, (time.monotonic() - started) * scale, sum(sizes) * scale)
