"""MOTA, IDF1 and HOTA, species aside, by trackeval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.metrics.comparison import Objects, likeness

# trackeval's memory grows with the square of the number of tracks, so a long video is scored in stretches.
TRACKS_AT_ONCE = 300
MAX_TRACKS = 4000

Stretch = list[dict[str, Any]]
"""What each of trackeval's metrics found on frames that no track leads into or out of."""


@dataclass(frozen=True)
class Tracking:
    mota: float
    idf1: float
    hota: float
    switches: int


@cache
def _metrics() -> list[Any]:
    from trackeval.metrics import CLEAR, HOTA, Identity  # slow to import, and most callers never need it

    return [CLEAR({"PRINT_CONFIG": False}), Identity({"PRINT_CONFIG": False}), HOTA()]


def follow(truth: Objects, run: Objects) -> list[Stretch] | None:
    """None if more than MAX_TRACKS tracks pass without a moment in which none is under way."""
    stretches = []
    for start, stop in _stretches(truth, run):
        data = _sequence(
            *(side.take(np.arange(*side.frames.searchsorted([start, stop]))) for side in (truth, run))
        )
        if data["num_gt_ids"] + data["num_tracker_ids"] > MAX_TRACKS:
            return None
        stretches.append([metric.eval_sequence(data) for metric in _metrics()])
    return stretches


def combine(videos: Sequence[list[Stretch] | None]) -> Tracking | None:
    """None if any video could not be followed, or the truth has no fish to follow."""
    stretches = [stretch for video in videos for stretch in video or ()]
    if None in videos or not stretches:
        return None
    clear, identity, hota = (
        metric.combine_sequences(dict(enumerate(results)))
        for metric, results in zip(_metrics(), zip(*stretches, strict=True), strict=True)
    )
    if not clear["CLR_TP"] + clear["CLR_FN"]:
        return None
    return Tracking(
        float(clear["MOTA"]), float(identity["IDF1"]), float(hota["HOTA"].mean()), int(clear["IDSW"])
    )


def _stretches(truth: Objects, run: Objects) -> Iterator[tuple[int, int]]:
    start = stop = tracks = 0
    for first, last in sorted([*_spans(truth), *_spans(run)]):
        if first >= stop and tracks >= TRACKS_AT_ONCE:
            yield start, stop
            start, tracks = stop, 0
        stop, tracks = max(stop, last + 1), tracks + 1
    if tracks:
        yield start, stop


def _spans(objects: Objects) -> Iterator[tuple[int, int]]:
    first, last = (
        objects.frames[::way][np.unique(objects.tracks[::way], return_index=True)[1]] for way in (1, -1)
    )
    return zip(first.tolist(), last.tolist(), strict=True)


def _sequence(truth: Objects, run: Objects) -> dict[str, Any]:
    """Frames on which neither has a box change no score, and are left out."""
    frames = np.union1d(truth.frames, run.frames)

    def rows(side: Objects) -> list[Ints]:
        return np.split(np.arange(len(side)), side.frames.searchsorted(frames[1:]))

    true_rows, given_rows = rows(truth), rows(run)
    data: dict[str, Any] = {
        "num_timesteps": len(frames),
        "similarity_scores": [
            likeness(truth.boxes[a], run.boxes[b]) for a, b in zip(true_rows, given_rows, strict=True)
        ],
    }
    for name, side, by_frame in (("gt", truth, true_rows), ("tracker", run, given_rows)):
        tracks, ids = np.unique(side.tracks, return_inverse=True)
        data[f"{name}_ids"] = [ids[each] for each in by_frame]
        data[f"num_{name}_ids"], data[f"num_{name}_dets"] = len(tracks), len(side)
    return data
