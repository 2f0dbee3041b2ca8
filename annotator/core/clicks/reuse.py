"""Which tracks of points can keep the shapes that they were given before."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Track
from annotator.core.coverage import Coverage
from annotator.core.same_fish import SAME_PLACE_OVERLAP, box_overlap

MIN_SIDE = 8.0  # pixels: a smaller shape is compared at this size, so that a move of 2 pixels never counts
# This share of a track's frames may have moved, or go without a shape, before all its shapes are redone.
GROWTH = 0.05


class Shaped(NamedTuple):
    points: Track  # as they were when the shapes were made, so that small moves cannot add up
    shapes: Track


def reuse(tracks: Sequence[Track], earlier: Sequence[Shaped]) -> tuple[list[Shaped], list[Track]]:
    """Divides the tracks into those that keep their earlier shapes and those that need shaping.

    Those that keep their shapes get their new keys and certainty.
    """
    kept, changed, free = [], [], list(earlier)
    for track in tracks:
        at = next((i for i, each in enumerate(free) if _is_same(track, each)), None)
        if at is None:
            changed.append(track)
            continue
        points, shapes = free.pop(at)
        span = Coverage.span(track.frames[0], track.frames[-1] + 1)
        points, shapes = points.clip(span), shapes.clip(span)
        certainty = np.interp(shapes.frames, track.frames, track.certainty)
        kept.append(
            Shaped(replace(points, key=track.key), replace(shapes, key=track.key, certainty=certainty))
        )
    return kept, changed


def _is_same(track: Track, earlier: Shaped) -> bool:
    """Whether nearly every new point is in the same place as the old one, for a fish of this size."""
    points, shapes = earlier
    if track.frames[0] > shapes.frames[-1] or shapes.frames[0] > track.frames[-1]:
        return False
    frames, now, then = np.intersect1d(track.frames, points.frames, assume_unique=True, return_indices=True)
    if len(frames) < (1 - GROWTH) * len(track) or not np.isin(frames, shapes.frames).any():
        return False
    sides = np.column_stack([np.interp(frames, shapes.frames, side) for side in shapes.boxes[:, 2:].T])
    sides = sides.clip(MIN_SIDE)
    overlaps = box_overlap(track.boxes[now], np.hstack([points.boxes[then, :2] - sides / 2, sides]))
    return bool((overlaps < SAME_PLACE_OVERLAP).mean() <= GROWTH)
