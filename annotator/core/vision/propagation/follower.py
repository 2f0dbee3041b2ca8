"""One fish from frame to frame: find it by its look, outline it, and let the outline adjust the box."""

from dataclasses import dataclass

import cv2
import numpy as np

from annotator.core.annotation import Contour, Floats
from annotator.core.geometry.boxes import centres
from annotator.core.geometry.contours import of_box
from annotator.core.video import RGB
from annotator.core.vision.propagation import body
from annotator.core.vision.propagation.pixels import PixelModel
from annotator.core.vision.propagation.window import BOX, SIDE, Map, Window, shifted
from annotator.core.vision.tracing import trace

MIN_SIDE = 4.0  # pixels
MARGIN = 4  # cells round the box that belong to a template
MOMENTUM = 0.5
MOVE_COST = 0.3  # of a jump by the whole box
FIRST_LOOK = 0.3  # the weight of the look that the person marked, against the recent one
LOOK_RATE = 0.3
PIXEL_RATE = 0.1
SHAPE_RATE = 0.4
CENTRING = 0.5
RESIZING = 0.4
ANCHORING = 0.05
SHAPE_WEIGHT = 0.5
TEXTURE = 30.0
RAW = 0.3

_TEMPLATE = np.s_[BOX - MARGIN : 2 * BOX + MARGIN, BOX - MARGIN : 2 * BOX + MARGIN]
_MOVES = np.arange(MARGIN - BOX, BOX - MARGIN + 1)
_JUMPS = (_MOVES[:, None] ** 2 + _MOVES**2) / BOX**2


@dataclass(frozen=True, eq=False)
class Fix:
    """Where the fish is in one picture."""

    box: Floats
    window: Window
    mask: Map
    certainty: float

    @property
    def contour(self) -> Contour:
        traced = trace(self.mask)
        return of_box(self.box) if traced is None else self.window.to_picture(traced)


class Follower:
    def __init__(self, box: Floats, contour: Contour | None, picture: RGB, background: RGB) -> None:
        self._box = _box_at(centres(box), box[2:])
        self._first_size = self._box[2:]
        self._velocity = np.zeros(2)
        window = Window.around(self._box, picture, background)
        self._shape = body.in_box(window) if contour is None else body.filled(window.to_cells(contour))
        self._pixels = PixelModel(window, self._shape)
        chance = self._pixels.chance(window)
        found = body.segment(chance, self._shape)
        # How the body that we can see sits in the box. Keeping this keeps the looseness that was drawn.
        self._seat = body.extent(self._shape if found is None else found)
        self._first_look = self._look = _features(window, chance)[_TEMPLATE]
        self._first_mass = float((chance * self._shape).sum() / self._shape.sum())

    def step(self, picture: RGB, background: RGB) -> Fix:
        before = centres(self._box)
        window = Window.around(
            _box_at(before + MOMENTUM * self._velocity, self._box[2:]), picture, background
        )
        chance = self._pixels.chance(window)
        move, likeness = self._find(_features(window, chance))
        expected = shifted(self._shape, move)
        mask = body.segment(chance, expected)
        centre, size = SIDE / 2 + move, self._box[2:]
        mass = float((chance * expected).sum() / max(expected.sum(), 1)) / max(self._first_mass, 0.05)
        self.debug = (likeness, mass, mask is not None, self._first_mass)
        if mask is not None:
            seen = body.extent(mask)
            growth = seen[2:] / self._seat[2:]
            centre += CENTRING * (seen[:2] - (self._seat[:2] - SIDE / 2) * growth - centre)
            size = size * growth**RESIZING * (self._first_size / size) ** ANCHORING
        self._box = _box_at(window.to_picture(centre), size)
        self._velocity += 0.6 * (centres(self._box) - before - self._velocity)
        if mask is None:
            return Fix(self._box, window, (expected > expected.max() / 2).astype(np.float32), 0)
        self._learn(window, chance, mask)
        return Fix(self._box, window, mask, float(np.clip(likeness * min(mass, 1), 0, 1)))

    def _find(self, features: Map) -> tuple[Floats, float]:
        """The move, in cells, that best matches the fish's look, and how well it does."""
        look = FIRST_LOOK * self._first_look + (1 - FIRST_LOOK) * self._look
        likeness = cv2.matchTemplate(features, look, cv2.TM_CCOEFF_NORMED)
        row, column = np.unravel_index(np.argmax(likeness - MOVE_COST * _JUMPS), likeness.shape)
        return _MOVES[[column, row]].astype(np.float64), float(likeness[row, column])

    def _learn(self, window: Window, chance: Map, mask: Map) -> None:
        self._pixels.learn(window, mask, PIXEL_RATE)
        scale = self._box[2:] / BOX / window.cell
        corner = window.to_cells(self._box[:2] - self._box[2:])
        place = np.column_stack([np.diag(scale), corner + scale / 2 - 0.5])
        look, shape = (
            cv2.warpAffine(each, place, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
            for each in (_features(window, chance), mask)
        )
        self._look = self._look + LOOK_RATE * (look[_TEMPLATE] - self._look)
        self._shape = self._shape + SHAPE_RATE * (shape - self._shape)


def _features(window: Window, chance: Map) -> Map:
    """The silhouette, and the colours within it, so that the scene behind a fish does not hold it back."""
    colours = window.colours.astype(np.float32)
    colours -= np.array(cv2.mean(window.colours)[:3], np.float32)
    colours *= (RAW * window.seen + chance)[..., None] * (np.array([1, 2, 2], np.float32) / TEXTURE)
    return np.dstack([colours, SHAPE_WEIGHT * 4 * chance])


def _box_at(centre: Floats, size: Floats) -> Floats:
    size = np.maximum(size, MIN_SIDE)
    return np.concatenate([centre - size / 2, size])
