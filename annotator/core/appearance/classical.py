"""Describes the fish in the middle of a crop by its colours, texture and shape."""

import cv2
import numpy as np

from annotator.core.appearance.values import Rows
from annotator.core.video.reader import RGB

SIDE = 48
WIDTHS = (216, 192)


def describe(image: RGB) -> Rows:
    small = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)[12:-12, 12:-12]
    colour = cv2.calcHist([small], [0, 1, 2], None, [6] * 3, [0, 256] * 3).ravel()
    thumbnail = cv2.resize(small, (8, 8), interpolation=cv2.INTER_AREA).ravel() / 255
    return np.concatenate([np.sqrt(colour), thumbnail], dtype=np.float32)
