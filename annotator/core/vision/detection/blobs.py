"""Outlines of what differs from the background, each cut at several strengths to choose from."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.vision.detection.background import LEVELS_PER_NOISE, Foreground

Outline = NDArray[np.int32]  # every pixel round the edge, shape (k, 2)

CUTS = (1.5, 2.2, 3.2, 4.7, 7.0, 11.0)  # times a pixel's usual change
MIN_AREA = 40  # pixels of the working size
MAX_PER_CUT = 150  # the largest are kept, which bounds the work on a frame of noise
_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class Blobs:
    outlines: list[Outline]
    boxes: Ints
    areas: Floats
    cuts: Floats


def find_blobs(seen: Foreground) -> Blobs:
    # Closing joins the parts of a striped fish.
    smooth = cv2.morphologyEx(cv2.GaussianBlur(seen.strength, (5, 5), 0), cv2.MORPH_CLOSE, _BRIDGE)
    found = []
    for cut in CUTS:
        mask = (smooth > round(cut * LEVELS_PER_NOISE)).view(np.uint8)
        rings = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        large = [(area, cut, ring[:, 0]) for ring in rings if (area := cv2.contourArea(ring)) >= MIN_AREA]
        found += sorted(large, key=lambda each: -each[0])[:MAX_PER_CUT]
    found = [each for each in found if not _is_lettering(each[2], seen.background.lettering)]
    outlines = [np.asarray(ring, np.int32) for _, _, ring in found]
    boxes = np.array([cv2.boundingRect(ring) for ring in outlines], np.int64).reshape(-1, 4)
    return Blobs(
        outlines, boxes, np.array([each[0] for each in found]), np.array([each[1] for each in found])
    )


def _is_lettering(ring: NDArray, lettering: Bools) -> bool:
    """Only what lies wholly inside counts, so that a fish may swim past a clock."""
    return bool(lettering[ring[0, 1], ring[0, 0]] and lettering[ring[:, 1], ring[:, 0]].all())
