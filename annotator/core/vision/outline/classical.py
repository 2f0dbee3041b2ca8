"""Outlines with no model: by colour, edges, and the guess that a fish is roughly an ellipse."""

from collections.abc import Hashable

import cv2
import numpy as np

from annotator.core.annotation import Contour
from annotator.core.geometry.boxes import bounds
from annotator.core.video.reader import RGB
from annotator.core.vision.outline.rays import Ellipse, Fit, fit
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Outline, Prompt

FILL = 0.85  # the share of a drawn box's width and height that the fish's body is expected to span
SLANT = 1.2
SIZES = (0.05, 0.09, 0.16, 0.28, 0.5)  # first guesses for a click, as shares of the picture's shorter side
SHARPNESS = 0.3
LARGER = 0.05
ROUNDS = 2
MASK_SIDE = 128


class ClassicalOutliner:
    """Takes milliseconds, so it keeps nothing between calls and ignores `key`."""

    def outline(self, picture: RGB, prompt: Prompt, key: Hashable | None = None) -> Outline | None:
        if (asked := prompt.within(picture)) is None:
            return None
        found = _from_clicks(picture, asked) if asked.box is None else _from_box(picture, asked)
        contour = _editable(picture, found.contour)
        return None if contour is None else Outline(contour, found.contrast)


def _from_box(picture: RGB, prompt: Prompt) -> Fit:
    box = bounds(np.concatenate([prompt.corners, prompt.inside]))
    centre, size, slant = box[:2] + box[2:] / 2, FILL * box[2:], 0.0
    for _ in range(3):
        found = fit(picture, Ellipse.spanning(centre, size, slant), prompt)
        shape = Ellipse.like(found.contour)
        centre, slant = shape.centre, float(np.clip(SLANT * shape.slant, -0.9, 0.9))
    return found


def _from_clicks(picture: RGB, prompt: Prompt) -> Fit:
    """A click says nothing of size, so several are tried and the one that stands out most is kept."""
    span = bounds(prompt.inside)
    fits = []
    for share in SIZES:
        size = span[2:] + max(8, share * min(picture.shape[:2]))
        found = fit(picture, Ellipse.spanning(span[:2] + span[2:] / 2, size), prompt)
        for _ in range(ROUNDS):
            found = fit(picture, Ellipse.like(found.contour), prompt)
        fits.append(found)
    return max(fits, key=_merit)


def _merit(found: Fit) -> float:
    return found.contrast + SHARPNESS * found.sharpness + LARGER * np.log(Ellipse.like(found.contour).size.prod())


def _editable(picture: RGB, contour: Contour) -> Contour | None:
    """Traced again from its mask, which leaves vertices only where the edge turns."""
    box = bounds(contour)
    region = Region.around(picture, box[:2] + box[2:] / 2, box[2:] + 2)
    ring = np.round(region.unit(contour) * MASK_SIDE - 0.5).astype(np.int32)
    mask = cv2.fillPoly(np.zeros((MASK_SIDE, MASK_SIDE), np.float32), [ring], (1,))
    return region.contour(cv2.GaussianBlur(mask, (0, 0), 2) > 0.5)
