"""What the networks are shown: whole frames with their motion, and close views of single fish."""

import cv2
import numpy as np

from annotator.core.annotation import Floats
from annotator.core.geometry.boxes import centres
from annotator.core.video.reader import RGB
from annotator.core.vision.detection.background import Foreground, Image

VIEW = 64  # pixels on a side
VIEW_SPAN = 1.15  # times a box's longer side
PATCH = 96  # a view with room round it, to be moved and turned in
_LEVELS = np.rint(46 * np.log1p(np.arange(256) / 4) * 4 / 3).clip(0, 255).astype(np.uint8)
_CHANGES = np.arange(-128, 128)
_SOFTENED = np.rint(128 + 30 * np.sign(_CHANGES) * np.log1p(np.abs(_CHANGES) / 3)).astype(np.uint8)


def motion(foreground: Foreground) -> Image:
    """An image of what moves, at half the working size.

    Three channels hold the change from the background in Y, Cr and Cb, with 128 for no change. The fourth
    holds how unusual that change is. All are on a logarithmic scale, so that faint and bold fish look alike.
    """
    change = cv2.addWeighted(foreground.picture, 1, foreground.expected, -1, 128)
    both = cv2.merge([cv2.LUT(change, _SOFTENED), cv2.LUT(foreground.strength, _LEVELS)])
    height, width = foreground.strength.shape
    return np.asarray(cv2.resize(both, (-(-width // 2), -(-height // 2)), interpolation=cv2.INTER_AREA))


def close_view(picture: RGB, box: Floats, side: int = VIEW) -> RGB:
    """A square picture centred on the box. A larger `side` adds margin, and the fish keeps its size."""
    span = max(2, round(box[2:].max() * VIEW_SPAN * side / VIEW))
    square = cv2.getRectSubPix(picture, (span, span), (centres(box) - 0.5).tolist())
    method = cv2.INTER_AREA if span > side else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(square, (side, side), interpolation=method))
