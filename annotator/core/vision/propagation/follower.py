"""One fish from frame to frame: find it by its look, outline it, and let the outline adjust the box."""

from dataclasses import dataclass

import cv2
import numpy as np

from annotator.core.annotation import Contour, Floats
from annotator.core.geometry.boxes import box_centres
from annotator.core.geometry.contours import box_to_contour
from annotator.core.video import RGB
from annotator.core.vision.propagation import masks
from annotator.core.vision.propagation.masks import BOX, SIDE, CellMap, PixelModel, SearchWindow, shift_map
from annotator.core.vision.tracing import trace_mask

MIN_SIDE = 4.0  # pixels
MARGIN = 4  # cells round the box that belong to a template
MOMENTUM = 0.5  # the share of its velocity that a fish is expected to keep
MOVE_COST = 0.3  # in likeness, of a jump by the whole box
FIRST_LOOK = 0.3  # the weight of the look that the person marked, against the recent one
COLOUR_SCALE = np.array([1, 2, 2], np.float32) / 60  # luma and chromas, against a silhouette of 1
BOLDEST = 0.5  # on that scale, so that a bright rod beside a dull fish does not become its look
SURROUNDINGS = 0.3  # the weight of colours that do not seem to be the fish's

# How strongly each new frame updates what is known of the fish.
LOOK_RATE = 0.3
PIXEL_RATE = 0.1
SHAPE_RATE = 0.3
VELOCITY_RATE = 0.6
CENTRING = 0.5  # of the box, toward the mask
RESIZING = 0.4
ANCHORING = 0.1  # of its size, back toward the one that was drawn

# Certainties.
DOUBTFUL = 0.55
CONVINCING = 0.35  # enough to learn from, and to go on after a miss
MISSED = 0.2
CLEAR_CHANGE = 2.5  # times a window's usual change: no fish need differ more from the background
STEADY_AREA = 0.85  # a mask that grows or shrinks by more has probably met another fish

_TEMPLATE = np.s_[BOX - MARGIN : 2 * BOX + MARGIN, BOX - MARGIN : 2 * BOX + MARGIN]
_MOVES = np.arange(MARGIN - BOX, BOX - MARGIN + 1)
_JUMPS = (_MOVES[:, None] ** 2 + _MOVES**2) / BOX**2


@dataclass(frozen=True, eq=False)
class FollowedPosition:
    """Where the fish is in one picture."""

    box: Floats
    window: SearchWindow
    mask: CellMap
    certainty: float
    seen: bool  # if not, the box is a guess

    @property
    def contour(self) -> Contour:
        traced = trace_mask(self.mask)
        return box_to_contour(self.box) if traced is None else self.window.to_picture(traced)


class FishFollower:
    def __init__(self, box: Floats, contour: Contour | None, picture: RGB, background: RGB) -> None:
        self._box = _box_at(box_centres(box), box[2:])
        self._first_size = self._box[2:]
        self._velocity = np.zeros(2)
        window = SearchWindow.around(self._box, picture, background)
        self._shape = (
            masks.mask_in_box(window) if contour is None else masks.contour_mask(window.to_cells(contour))
        )
        self._pixels = PixelModel(window, self._shape)
        chance = self._pixels.chance(window)
        found = masks.segment_fish(chance, self._shape)
        # Where the visible body lies in the box. Later boxes are then as loose as the one that was drawn.
        self._body_in_box = masks.mask_extent(self._shape if found is None else found)
        self._first_look = self._look = _template_features(window, chance)[_TEMPLATE]
        self._first_chance = max(_weighted_mean(chance, self._shape), 0.05)
        # A fish that has hovered for long is part of the background, and need not stand out from it.
        self._enough_change = float(
            np.clip(_weighted_mean(window.change, self._shape) / 2, 1e-6, CLEAR_CHANGE)
        )
        self._missing = False

    def step(self, picture: RGB, background: RGB) -> FollowedPosition:
        before, size = box_centres(self._box), self._box[2:]
        predicted = _box_at(before + MOMENTUM * self._velocity, size)
        window = SearchWindow.around(predicted, picture, background)
        chance = self._pixels.chance(window)
        features = _template_features(window, chance)
        move, likeness = self._match_template(features)
        expected = shift_map(self._shape, move)
        mask = masks.segment_fish(chance, expected)
        certainty = 0 if mask is None else likeness * self._presence(window, chance, expected)
        # Whatever turns up after a miss may be another fish, so it must be more convincing.
        self._missing = certainty < (CONVINCING if self._missing else MISSED)
        if mask is None or self._missing:
            self._box = predicted  # nothing is learned from a miss, or coral would come to look like the fish
            return FollowedPosition(
                predicted, window, (self._shape > 0.5).astype(np.float32), certainty, seen=False
            )

        found, centre = masks.mask_extent(mask), SIDE / 2 + move
        growth = found[2:] / self._body_in_box[2:]
        centre += CENTRING * (found[:2] - (self._body_in_box[:2] - SIDE / 2) * growth - centre)
        size = size * growth**RESIZING * (self._first_size / size) ** ANCHORING
        self._box = _box_at(window.to_picture(centre), size)
        self._velocity += VELOCITY_RATE * (box_centres(self._box) - before - self._velocity)
        if certainty >= CONVINCING:
            self._learn(window, features, mask)
        smaller, larger = sorted((float(mask.sum()), float(expected.sum())))
        return FollowedPosition(
            self._box, window, mask, certainty * min(smaller / larger / STEADY_AREA, 1), seen=True
        )

    def _presence(self, window: SearchWindow, chance: CellMap, shape: CellMap) -> float:
        """How sure it is, from 0 to 1, that a fish fills `shape` and that it is not just background."""
        filled = _weighted_mean(chance, shape) / self._first_chance
        standing_out = _weighted_mean(window.change, shape) / self._enough_change
        return min(filled, 1) * min(standing_out, 1) ** 2

    def _match_template(self, features: CellMap) -> tuple[Floats, float]:
        """The move, in cells, that best matches the fish's look, and how good that match is."""
        look = FIRST_LOOK * self._first_look + (1 - FIRST_LOOK) * self._look
        likeness = cv2.matchTemplate(features, look, cv2.TM_CCOEFF_NORMED)
        row, column = np.unravel_index(np.argmax(likeness - MOVE_COST * _JUMPS), likeness.shape)
        return _MOVES[[column, row]].astype(np.float64), float(np.clip(likeness[row, column], 0, 1))

    def _learn(self, window: SearchWindow, features: CellMap, mask: CellMap) -> None:
        self._pixels.learn(window, mask, PIXEL_RATE)
        # The look and the shape are kept as they would lie in a window round the new box.
        scale = self._box[2:] / BOX / window.cell
        corner = window.to_cells(self._box[:2] - self._box[2:])
        place = np.column_stack([np.diag(scale), corner + scale / 2 - 0.5])
        look, shape = (
            cv2.warpAffine(each, place, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            for each in (features, mask)
        )
        self._look = self._look + LOOK_RATE * (look[_TEMPLATE] - self._look)
        self._shape = self._shape + SHAPE_RATE * (shape - self._shape)


def _template_features(window: SearchWindow, chance: CellMap) -> CellMap:
    """What is matched from frame to frame: the silhouette, and mostly the colours within it.

    The colours around it count for little, so that the still scene does not hold the match back.
    """
    colours = window.colours.astype(np.float32)
    colours -= np.median(colours[::4, ::4].reshape(-1, 3), axis=0)
    colours = (colours * COLOUR_SCALE).clip(-BOLDEST, BOLDEST)
    colours *= (SURROUNDINGS * window.in_picture + chance)[..., None]
    return np.dstack([colours, chance])


def _weighted_mean(values: CellMap, weights: CellMap) -> float:
    return float((values * weights).sum() / max(weights.sum(), 1))


def _box_at(centre: Floats, size: Floats) -> Floats:
    size = np.maximum(size, MIN_SIDE)
    return np.concatenate([centre - size / 2, size])
