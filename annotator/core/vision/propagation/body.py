"""The fish's mask in a window."""

import cv2
import numpy as np

from annotator.core.annotation import Contour, Floats
from annotator.core.vision.propagation.pixels import PixelModel
from annotator.core.vision.propagation.window import BOX, MIDDLE, SIDE, Map, Window

SOFTNESS = 3.0  # cells by which a body may differ from the one expected
LOW, HIGH = 0.1, 0.7  # the prior far outside the expected body, and deep inside it
NEAR = 0.1  # how near the expected body, from 0 to 1, a cell must be to join it
FEWEST_CELLS = 20
LESSER_PIECE = 0.3  # of the main one: a stripe can cut a fish in two

_ACROSS = (np.arange(SIDE) + 0.5 - SIDE / 2) / (BOX / 2)
OVAL: Map = (np.hypot(_ACROSS[:, None], _ACROSS) < 0.9).astype(np.float32)


def filled(contour: Contour) -> Map:
    """The mask of a contour that is given in cells."""
    mask = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(mask, [np.round((contour - 0.5) * 16).astype(np.int32)], 1, shift=4)
    return mask.astype(np.float32) if mask.sum() >= FEWEST_CELLS else OVAL


def in_box(window: Window) -> Map:
    """Find the fish's mask inside the window's box, before anything is known of how it looks."""
    mask, box = OVAL, np.zeros_like(OVAL)
    box[MIDDLE] = 1
    for _ in range(2):
        found = segment(PixelModel(window, mask).chance(window) * box, OVAL)
        if found is None:
            break
        mask = found
    return mask


def segment(chance: Map, expected: Map) -> Map | None:
    """The pieces that look like the fish and lie mostly where it is expected, or None if there are none."""
    near = cv2.GaussianBlur(expected, (0, 0), SOFTNESS)
    prior = LOW + (HIGH - LOW) * near
    likely = (chance * prior > (1 - chance) * (1 - prior)) & (near > NEAR)
    _, labels = cv2.connectedComponents(likely.astype(np.uint8))
    support = np.bincount(labels.ravel(), (near * likely).ravel())
    if support.max() < FEWEST_CELLS:
        return None
    return np.asarray((support >= LESSER_PIECE * support.max())[labels], np.float32)


def extent(mask: Map) -> Floats:
    """The centre and size of a mask, in cells. Moments are steadier than bounds, which a fin can move."""
    moments = cv2.moments(mask)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    return np.concatenate(
        [centre, 4 * np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"] + 0.1)]
    )
