"""Finds burnt-in clocks and captions, wherever they are."""

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools

STROKE_CONTRAST = 30  # grey levels between a stroke and what lies on both sides of it
LINE = (61, 7)  # width and height in pixels, of a run of letters
INK = 0.3  # the least share of a line that is strokes
CLEARANCE = 13  # pixels from the middle of a line to the clear rows above and below it
MARGIN = (61, 15)  # wide, because the digit that changes fastest leaves no trace in the background


def lettering(background: NDArray[np.uint8]) -> Bools:
    """A mask of burnt-in text: the places where thin strokes crowd in a level row.

    Coral has such strokes too, but it also has them above and below.
    """
    luma, across = np.ascontiguousarray(background[..., 0]), np.ones((1, 7), np.uint8)
    light, dark = (cv2.morphologyEx(luma, kind, across) for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    ink = cv2.blur((np.maximum(light, dark) > STROKE_CONTRAST).astype(np.float32), LINE)
    padded = np.pad(ink, ((CLEARANCE, CLEARANCE), (0, 0)))
    beside = np.maximum(padded[: -2 * CLEARANCE], padded[2 * CLEARANCE :])
    lines = (ink > INK) & (beside < ink / 4)
    return cv2.dilate(lines.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_RECT, MARGIN)) > 0
