"""The exact tracks of generated fish, worked out from their poses with no frame rendered."""

from collections.abc import Sequence

import cv2
import numpy as np

from annotator.core.annotation import Bools, Contour, Floats, Track
from annotator.core.demo.swimming import Swimmer
from annotator.core.geometry.boxes import bounds, iou

IN_VIEW = 0.1  # a fish is present while this share of it is inside the frame
OCCLUDED = 0.15  # and occluded while nearer fish hide this share of that
_MASK = 48


def tracks_of(swimmers: Sequence[Swimmer], size: tuple[int, int]) -> tuple[Track, ...]:
    """Tracks in order of appearance, from swimmers given farthest first.

    A contour stops at the frame's edge, but goes on behind another fish.
    """
    tracks = [track for swimmer in swimmers if len(track := _in_view(swimmer, size))]
    hidden = [_occluded(track, tracks[place + 1 :]) for place, track in enumerate(tracks)]
    ordered = sorted(zip(tracks, hidden, strict=True), key=lambda pair: pair[0].frames[0])
    return tuple(
        Track.of(
            track.frames, track.boxes, track.contours, occluded=flags, taxon=track.taxon, key=f"fish-{number}"
        )
        for number, (track, flags) in enumerate(ordered, start=1)
    )


def _area(contour: Contour) -> float:
    return cv2.contourArea(contour.astype(np.float32)) if len(contour) else 0


def _clipped(contour: Contour, size: tuple[int, int]) -> Contour:
    """Sutherland-Hodgman clipping, by each edge of the frame in turn."""
    for axis, edge, inward in ((0, 0, 1), (0, size[0], -1), (1, 0, 1), (1, size[1], -1)):
        inside = (contour[:, axis] - edge) * inward >= 0
        if inside.all():
            continue
        step = np.roll(contour, -1, axis=0) - contour
        crosses = inside != np.roll(inside, -1)
        cuts = contour + step * ((edge - contour[:, axis]) / np.where(crosses, step[:, axis], 1))[:, None]
        cuts[:, axis] = edge
        contour = np.stack([contour, cuts], axis=1)[np.column_stack([inside, crosses])]
    return contour


def _in_view(swimmer: Swimmer, size: tuple[int, int]) -> Track:
    outlines = swimmer.outlines()
    low, high = outlines.min(axis=1), outlines.max(axis=1)
    boxes, contours = np.hstack([low, high - low]), list(outlines)
    present = ((high > 0) & (low < size)).all(axis=1)
    for row in np.flatnonzero(present & ((low < 0) | (high > size)).any(axis=1)):
        contours[row] = _clipped(outlines[row], size)
        present[row] = _area(contours[row]) >= IN_VIEW * _area(outlines[row])
        if present[row]:
            boxes[row] = bounds(contours[row])
    return Track.of(swimmer.frames, boxes, contours, taxon=swimmer.species.name).take(present)


def _occluded(track: Track, nearer: Sequence[Track]) -> Bools:
    covers: dict[int, list[Contour | None]] = {}
    for other in nearer:
        if other.frames[0] <= track.frames[-1] and track.frames[0] <= other.frames[-1]:
            _, rows, theirs = np.intersect1d(
                track.frames, other.frames, assume_unique=True, return_indices=True
            )
            touching = iou(track.boxes[rows], other.boxes[theirs]) > 0.02
            for row, their_row in zip(rows[touching].tolist(), theirs[touching].tolist(), strict=True):
                covers.setdefault(row, []).append(other.contours[their_row])
    flags = np.zeros(len(track), dtype=bool)
    for row, contours in covers.items():
        mask = np.zeros((_MASK, _MASK), np.uint8)
        whole = _fill(mask, track.boxes[row], [track.contours[row]], 1)
        flags[row] = _fill(mask, track.boxes[row], contours, 0) <= (1 - OCCLUDED) * whole
    return flags


def _fill(mask: np.ndarray, box: Floats, contours: Sequence[Contour | None], value: int) -> int:
    """Paint contours on a mask that spans `box`, and count what is left set."""
    for contour in contours:
        if contour is not None:
            cv2.fillPoly(mask, [((contour - box[:2]) * (_MASK / box[2:])).astype(np.int32)], value)
    return cv2.countNonZero(mask)
