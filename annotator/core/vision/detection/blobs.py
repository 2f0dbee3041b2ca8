"""Outlines of what differs from the background, each cut at several strengths to choose from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.vision.detection.background import LEVELS_PER_NOISE, Foreground

Outline = NDArray[np.int32]  # every pixel round the edge, shape (k, 2)

# Each cut's threshold, in multiples of a pixel's usual change, and the least area of its blobs, in pixels of
# the working size. The faintest cut is mostly specks of noise, but keeps a large, slow fish in one piece.
CUTS = {1.5: 200, 2.4: 40, 3.9: 40, 6.5: 40, 11.0: 40}
MIN_LENGTH = (8 * min(CUTS.values())) ** 0.5  # pixels round a diamond of that area, which has the fewest
MAX_PER_CUT = 150  # the largest are kept, which bounds the work on a frame of noise
_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class Blobs:
    outlines: list[Outline]
    boxes: Ints
    areas: Floats
    cuts: Floats


def find_blobs(foreground: Foreground) -> Blobs:
    # Closing joins the parts of a striped fish.
    smooth = cv2.morphologyEx(cv2.GaussianBlur(foreground.strength, (5, 5), 0), cv2.MORPH_CLOSE, _BRIDGE)
    found = []
    x, y, (h, w) = 0, 0, smooth.shape
    for cut, least in CUTS.items():
        mask = (smooth[y : y + h, x : x + w] > round(cut * LEVELS_PER_NOISE)).view(np.uint8)
        rings = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE, offset=(x, y))[0]
        if not (long := [ring for ring in rings if len(ring) >= MIN_LENGTH]):
            break
        large = [(area, cut, ring[:, 0]) for ring in long if (area := cv2.contourArea(ring)) >= least]
        found += sorted(large, key=lambda each: -each[0])[:MAX_PER_CUT]
        x, y, w, h = cv2.boundingRect(np.concatenate(long))  # a stronger cut's blobs lie within these
    found = [each for each in found if not _is_lettering(each[2], foreground.background.lettering)]
    outlines = [np.asarray(ring, np.int32) for _, _, ring in found]
    boxes = np.array([cv2.boundingRect(ring) for ring in outlines], np.int64).reshape(-1, 4)
    return Blobs(
        outlines, boxes, np.array([each[0] for each in found]), np.array([each[1] for each in found])
    )


def _is_lettering(ring: NDArray, lettering: Bools) -> bool:
    """Whether the blob lies wholly within lettering. A fish that swims past a clock is thus kept."""
    return bool(lettering[ring[0, 1], ring[0, 0]] and lettering[ring[:, 1], ring[:, 0]].all())
