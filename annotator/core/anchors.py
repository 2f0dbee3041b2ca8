"""A fish known by where it was, so that it is found again after any split, merge or rerun.

frontend/src/model/events.ts finds fish by the same rule.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from annotator.core.annotation import Floats, Track
from annotator.core.geometry.boxes import iou

MAX_SIGHTINGS = 300
MIN_OVERLAP = 0.3
PADDING = np.array([-1, -1, 2, 2])  # gives a click an area to overlap with

Anchor = Mapping[str, Any]
"""`frames`, with one of `boxes` (x, y, w, h) for each."""


def anchor_of(track: Track) -> dict[str, Any]:
    rows = np.linspace(0, len(track) - 1, min(len(track), MAX_SIGHTINGS)).round().astype(np.int64)
    return {"frames": track.frames[rows].tolist(), "boxes": track.boxes[rows].round(2).tolist()}


def find(anchor: Anchor, tracks: Sequence[Track]) -> list[int]:
    """Which tracks are this fish: the one that overlaps it most, then the same where that one is absent."""
    frames, boxes = np.array(anchor["frames"]), np.array(anchor["boxes"], dtype=np.float64)
    first, last = frames.min(), frames.max()
    overlaps = {
        index: _overlaps(track, frames, boxes)
        for index, track in enumerate(tracks)
        if len(track) and track.frames[0] <= last and track.frames[-1] >= first
    }
    found, unclaimed = [], np.ones(len(frames), dtype=np.bool_)
    while overlaps:
        totals = {index: np.nansum(each[unclaimed]) for index, each in overlaps.items()}
        best = max(totals, key=totals.__getitem__)
        if not totals[best]:
            break
        found.append(best)
        unclaimed &= np.isnan(overlaps.pop(best))
    return sorted(found)


def _overlaps(track: Track, frames: Floats, boxes: Floats) -> Floats:
    """For each sighting: NaN where the track is absent, and 0 where it is elsewhere."""
    rows = np.minimum(np.searchsorted(track.frames, frames), len(track) - 1)
    overlap = iou(track.boxes[rows] + PADDING, boxes + PADDING)
    return np.where(track.frames[rows] == frames, overlap * (overlap >= MIN_OVERLAP), np.nan)
