"""Step 7 of fusion: makes one box or contour from several people's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import MAX_VERTICES, Contour, Floats, Ints
from annotator.core.consensus.arrays import first_in_group, group_sums, run_starts, weighted_medians
from annotator.core.geometry.boxes import bounding_box, iou

GRID_CELLS = (96, 512)  # the fewest and most cells along a contour's longer side when its area is voted on
OUTLIER_SHARE = 0.3  # an edge that is this share of the box's side from the median gets no weight
TIE_MARGIN = 0.1  # two people whose shares of the weight are this near a half meet half-way
HABIT_SHAPES = 10  # after this many boxes, half of a person's measured habit is believed
FIT_POWER = 4  # how sharply a contour loses weight as it departs from the majority's
_SUBPIXEL_BITS = 4
_COARSE_CELLS = 64  # cells along each side when two contours are compared
_PARTNERS = 3  # how many other boxes each is compared with, to see whether people agree


@dataclass(frozen=True, eq=False)
class FusedShapes:
    """The fused shapes, with one row for each candidate."""

    boxes: Floats
    contours: NDArray[np.object_]  # a Contour, or None
    overlap: Floats  # the mean IoU of the boxes that went in; NaN with fewer than two


def fuse_shapes(
    groups: Ints, boxes: Floats, rings: Sequence[Contour | None], weights: Floats, habits: Floats | None
) -> FusedShapes:
    """Fuses the shapes of each of the groups 0..n-1, whose rows must be in order of group.

    `habits` gives the habit of each row's author. Without it, the result is the plain majority's shape.
    """
    blend = habits is not None
    fused = fuse_boxes(
        groups, boxes if habits is None else _subtract_habits(habits, groups, boxes), weights, blend
    )
    contours = np.full(len(fused), None)
    outlined = np.flatnonzero([ring is not None for ring in rings])
    for members in np.split(outlined, np.flatnonzero(run_starts(groups[outlined])))[1:]:
        given = [ring for row in members.tolist() if (ring := rings[row]) is not None]
        number = groups[members[0]]
        contours[number] = ring = fuse_contours(given, weights[members].tolist(), blend)
        fused[number] = boxes[members[0]] if ring is given[0] else bounding_box(ring)
    return FusedShapes(fused, contours, _mean_overlap(groups, boxes, len(fused)))


def _mean_overlap(groups: Ints, boxes: Floats, count: int) -> Floats:
    drawn = boxes[:, 2] > 0  # a click has no shape
    groups, boxes = groups[drawn], boxes[drawn]
    first = np.searchsorted(groups, groups)
    size = np.bincount(groups)[groups]
    total, pairs = np.zeros(count), np.zeros(count)
    for step in range(1, _PARTNERS + 1):
        rows = np.flatnonzero(size > step)
        partners = first[rows] + np.mod(rows - first[rows] + step, size[rows])
        total += group_sums(groups[rows], iou(boxes[rows], boxes[partners]), count)
        pairs += np.bincount(groups[rows], minlength=count)
    return total / np.where(pairs > 0, pairs, np.nan)


def fuse_boxes(groups: Ints, boxes: Floats, weights: Floats, blend: bool) -> Floats:
    """The weighted median of each edge, for the groups 0..n-1. A click counts only where nobody drew.

    With `blend`, each edge then moves to the weighted mean of the edges near it. That mean can be better than
    the best person's edge.
    """
    drawn = boxes[:, 2] + boxes[:, 3] > 0
    kept = drawn | (group_sums(groups, drawn)[groups] == 0)
    groups, boxes, weights = groups[kept], boxes[kept], weights[kept]
    edges = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    fused = np.column_stack([weighted_medians(groups, edge, weights) for edge in edges.T])
    if blend:
        # An error in pixels grows with the box, so loose boxes get less weight in the mean. They do not in
        # the median, because in a crowd whose sizes vary widely that would choose the smallest boxes.
        weights = weights / np.maximum(boxes[:, 2] * boxes[:, 3], 1)
        reach = np.maximum(OUTLIER_SHARE * (fused[:, 2:] - fused[:, :2]), 1e-9)
        for side, edge in enumerate(edges.T):
            offset = edge - fused[groups, side]
            near_weights = weights * np.maximum(1 - (offset / reach[groups, side % 2]) ** 2, 0)
            fused[:, side] += (
                group_sums(groups, near_weights * offset)
                / np.maximum(group_sums(groups, near_weights), 1e-300)
            ).round(9)
    # (x + w) - x is not always w, and a box that nobody disputes must come back to the last bit.
    first = first_in_group(groups)
    unmoved = (fused == edges[first]).all(axis=1, keepdims=True)
    return np.where(unmoved, boxes[first], np.hstack([fused[:, :2], fused[:, 2:] - fused[:, :2]]))


def measure_edge_habits(groups: Ints, boxes: Floats, weights: Floats, person: Ints, people: int) -> Floats:
    """Each person's habit: how far they put each edge from the fused one, where three or more drew a box."""
    drawn = (boxes[:, 2] > 0) & (boxes[:, 3] > 0)
    shown = drawn & (group_sums(groups, drawn)[groups] >= 3)
    if not shown.any():
        return np.zeros((people, 4))
    fused = fuse_boxes(groups, boxes, weights, blend=True)[groups]
    offset = boxes - fused
    offset[:, 2:] += offset[:, :2]
    offset = (offset / np.maximum(np.tile(fused[:, 2:], 2), 1e-9)).clip(-0.5, 0.5) * shown[:, None]
    seen = group_sums(person, shown, people) + HABIT_SHAPES
    return np.column_stack([group_sums(person, edge, people) / seen for edge in offset.T])


def _subtract_habits(habits: Floats, groups: Ints, boxes: Floats) -> Floats:
    """The boxes with their authors' habits taken out, except where everybody drew the same box."""
    drawn = (boxes[:, 2] > 0) & (boxes[:, 3] > 0)
    sides = np.column_stack([group_sums(groups, side * drawn) for side in boxes[:, 2:].T])
    shift = habits * np.tile(sides / np.maximum(group_sums(groups, drawn), 1)[:, None], 2)[groups]
    shift[:, 2:] -= shift[:, :2]
    first_drawn = boxes[first_in_group(groups, ~drawn)][groups]
    disputed = group_sums(groups, drawn & (boxes != first_drawn).any(axis=1))[groups] > 0
    moved = disputed & drawn & (boxes[:, 2:] > shift[:, 2:]).all(axis=1)
    return np.where(moved[:, None], boxes - shift, boxes)


def fuse_contours(contours: Sequence[Contour], weights: Sequence[float], blend: bool = False) -> Contour:
    """The outline of the area that most of the weight calls fish, or the first contour if there is none.

    With `blend`, the vote is held again, with less weight for the contours that were far from the majority's.
    """
    if all(np.array_equal(contour, contours[0]) for contour in contours[1:]):
        return contours[0]
    points = np.concatenate(contours)
    low = points.min(axis=0)
    extent = points.max(axis=0) - low
    longer = max(float(extent.max()), 1e-6)
    scale = min(max(longer, GRID_CELLS[0]), GRID_CELLS[1]) / longer
    low = low - 2 / scale  # a margin, so that there is an outside all the way round
    width, height = (int(side * scale) + 5 for side in extent)
    cells = np.rint((points - low) * (scale * 2**_SUBPIXEL_BITS)).astype(np.int32)

    polygons = np.split(cells, np.cumsum([len(contour) for contour in contours[:-1]]))

    def areas() -> Iterator[NDArray[np.uint8]]:
        for polygon in polygons:
            area = np.zeros((height, width), np.uint8)
            cv2.fillPoly(area, [polygon], 1, shift=_SUBPIXEL_BITS)
            yield area

    def vote(vote_weights: Sequence[float]) -> NDArray[np.uint8]:
        votes, total = np.zeros((height, width), np.float32), sum(vote_weights)
        for area, weight in zip(areas(), vote_weights, strict=True):
            votes += area * np.float32(weight / total)
        return _majority_mask(votes, TIE_MARGIN if len(vote_weights) == 2 else 1e-4)

    fish = vote(weights)
    if blend and len(contours) > 2 and fish.any():
        fits = (_mask_iou(area, fish) ** FIT_POWER for area in areas())
        fish = vote([weight * fit for weight, fit in zip(weights, fits, strict=True)])

    rings, _ = cv2.findContours(fish, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not rings:
        return contours[0]
    ring = cv2.approxPolyDP(max(rings, key=cv2.contourArea), 0.8, closed=True)[:, 0]
    return ring / scale + low if 3 <= len(ring) <= MAX_VERTICES else contours[0]


def contour_overlap(a: Contour, b: Contour) -> float:
    """IoU on a coarse grid, which is quick and does not mind a contour that crosses itself."""
    points = np.concatenate([a, b])
    low = points.min(axis=0)
    scale = (_COARSE_CELLS - 1) * 2**_SUBPIXEL_BITS / np.maximum(points.max(axis=0) - low, 1e-6)
    one, other = areas = np.zeros((2, _COARSE_CELLS, _COARSE_CELLS), np.uint8)
    for area, contour in zip(areas, (a, b), strict=True):
        cv2.fillPoly(area, [np.rint((contour - low) * scale).astype(np.int32)], 1, shift=_SUBPIXEL_BITS)
    return _mask_iou(one, other)


def _mask_iou(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> float:
    return cv2.countNonZero(one & other) / max(cv2.countNonZero(one | other), 1)


def _majority_mask(votes: NDArray[np.float32], tie: float) -> NDArray[np.uint8]:
    """The cells that won the vote.

    A tied cell goes to the nearer side, so two outlines give the line between them and not their union.
    """
    won, not_lost = votes > 0.5 + tie, votes > 0.5 - tie
    if not won.any() or np.array_equal(won, not_lost):
        return won.view(np.uint8)
    to_fish = cv2.distanceTransform((~won).view(np.uint8), cv2.DIST_L2, 3)
    to_water = cv2.distanceTransform(not_lost.view(np.uint8), cv2.DIST_L2, 3)
    return (to_fish <= to_water).view(np.uint8)
