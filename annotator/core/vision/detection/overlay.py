"""Finds burnt-in clocks and captions, wherever they are."""

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools

STROKE_CONTRAST = 70  # grey levels between a stroke and what lies on both sides of it
LETTER_GAP = 13  # pixels
LINE_LENGTH = 41
MARGIN = (9, 25)  # wide, because the digit that changes fastest leaves no trace in the background


def lettering(background: NDArray[np.uint8]) -> Bools:
    """Where thin, sharp strokes stand in a level row. `background` is YCrCb."""
    luma, across = np.ascontiguousarray(background[..., 0]), np.ones((1, 7), np.uint8)
    light, dark = (cv2.morphologyEx(luma, kind, across) for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    strokes = (np.maximum(light, dark) > STROKE_CONTRAST).view(np.uint8)
    words = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, LETTER_GAP), np.uint8))
    lines = cv2.morphologyEx(words, cv2.MORPH_OPEN, np.ones((3, LINE_LENGTH), np.uint8))
    return cv2.dilate(lines, np.ones(MARGIN, np.uint8)) > 0
