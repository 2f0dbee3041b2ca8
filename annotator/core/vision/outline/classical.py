"""Outlines with no model: by colour, edges, and the guess that a fish is roughly an ellipse."""

from collections.abc import Hashable

import cv2
import numpy as np

from annotator.core.annotation import Contour
from annotator.core.geometry.boxes import bounds, centres
from annotator.core.video.reader import RGB
from annotator.core.vision.outline.clicks import obedient_contour
from annotator.core.vision.outline.rays import Ellipse, Fit, fit
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Outline, Prompt

FILL = 0.8  # the share of a drawn box's width and height that a fish's body spans
SLANT = 1.2  # a fit slants less than the fish does, because the guess holds it back
SIZES = (0.05, 0.09, 0.16, 0.28, 0.5)  # first guesses for a click, as shares of the picture's shorter side
SHARP = 0.15  # what a sharp edge is worth beside contrast
ENCLOSED = 0.5  # at this enclosure even the weakest side is unlike the inside, so more earns nothing
ROUNDS = 3  # each fit is the guess for the next
MASK_SIDE = 160


class ClassicalOutliner:
    """An outliner that needs no model. It is fast enough to cache nothing, so it ignores `key`."""

    def outline(self, picture: RGB, prompt: Prompt, key: Hashable | None = None) -> Outline | None:
        if (clipped := prompt.clip_to(picture)) is None:
            return None
        found = (_from_click if clipped.box is None else _from_box)(picture, clipped.opening)
        if clipped != clipped.opening:
            hull = cv2.convexHull(np.concatenate([found.contour, clipped.inside]).astype(np.float32))
            found = fit(picture, Ellipse.from_contour(hull.reshape(-1, 2).astype(np.float64)), clipped)
        contour = _editable(picture, found.contour, clipped)
        return None if contour is None else Outline(contour, found.contrast)


def _from_box(picture: RGB, prompt: Prompt) -> Fit:
    box = bounds(prompt.corners)
    centre, size, slant = centres(box), np.maximum(FILL * box[2:], 1), 0.0
    for _ in range(ROUNDS):
        found = fit(picture, Ellipse.from_bounds(centre, size, slant), prompt)
        shape = Ellipse.from_contour(found.contour)
        centre, slant = shape.centre, float(np.clip(SLANT * shape.slant, -0.9, 0.9))
    return found


def _from_click(picture: RGB, prompt: Prompt) -> Fit:
    """Fit an edge around a click. The fish's size is unknown, so several are tried and the best is kept."""
    fits = []
    for share in SIZES:
        guess = Ellipse.from_bounds(prompt.inside[0], np.full(2, max(8, share * min(picture.shape[:2]))))
        for _ in range(ROUNDS):
            found = fit(picture, guess, prompt)
            guess = Ellipse.from_contour(found.contour)
        fits.append(found)
    return max(fits, key=_merit)


def _merit(found: Fit) -> float:
    """How fish-like a fit is. Open water stands out from a reef as a fish does, but not on every side."""
    return found.contrast + SHARP * found.sharpness + min(found.enclosure, ENCLOSED)


def _editable(picture: RGB, contour: Contour, prompt: Prompt) -> Contour | None:
    """Trace the contour again from its mask, which leaves vertices only where the edge turns."""
    box = bounds(np.concatenate([contour, prompt.inside]))
    region = Region.around(picture, centres(box), 1.2 * box[2:].max())
    ring = np.round(region.to_shares(contour) * MASK_SIDE - 0.5).astype(np.int32)
    mask = cv2.fillPoly(np.zeros((MASK_SIDE, MASK_SIDE), np.float32), [ring], (1,))
    return obedient_contour((cv2.GaussianBlur(mask, (0, 0), 2) > 0.5).astype(np.uint8), region, prompt)
