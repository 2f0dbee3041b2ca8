"""Numbers that tell a well-outlined fish from coral, light, and part of a fish."""

import cv2
import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.vision.detection.background import Foreground, Image
from annotator.core.vision.detection.blobs import Blobs, Outline

FEATURES = (
    "size",
    "large",
    "solid",
    "ragged",
    "tall",
    "thin",
    "at_edge",
    "cut",
    "core",
    "surround",
    "edge",
    "old_edge",
    "drop",
    "tint",
    "crowd",
)
SLENDER = np.log(2)  # only a box longer than this for its width is unlike a fish
USUAL_SIDE = 26  # pixels of the working size
SMALL_SIDE = 15  # being smaller than this is no further sign against a blob
GROWN = np.array([[-0.25], [0], [0.4]])  # a box's core, itself and its surround: shares added to each side
_ALONG = np.arange(32) / 32  # where an outline's edge is measured
_DOWN, _ACROSS = 0.3 + 0.1 * np.indices((5, 5)).reshape(2, -1, 1)


def describe(blobs: Blobs, foreground: Foreground) -> tuple[Floats, Floats]:
    """A row of `FEATURES` for each blob, most of them logarithms, and its colour (YCrCb)."""
    if not blobs.outlines:
        return np.empty((0, len(FEATURES))), np.empty((0, 3))
    height, width = foreground.strength.shape
    x, y, w, h = blobs.boxes.T
    lengths = np.array([len(each) for each in blobs.outlines])
    beside = _beside_edges(blobs.outlines, lengths, width, height)
    sums = cv2.integral(foreground.strength)
    (core, box, around), (core_area, box_area, around_area) = _totals(np.asarray(sums), blobs.boxes)
    middles = _middles(blobs.boxes, width)
    colour = _mean_colour(foreground.picture, middles)
    change = colour - _mean_colour(foreground.expected, middles)
    size, aspect = np.log(np.maximum(np.sqrt(w * h), SMALL_SIDE) / USUAL_SIDE), np.log(h / w)
    columns = {
        "size": size,
        "large": np.maximum(size, 0),
        "solid": np.log(blobs.areas / [cv2.contourArea(cv2.convexHull(each)) for each in blobs.outlines]),
        "ragged": np.log(lengths / (2 * (w + h))),
        "tall": np.maximum(aspect, 0),
        "thin": np.maximum(np.abs(aspect) - SLENDER, 0),
        "at_edge": (x == 0) | (y == 0) | (x + w == width) | (y + h == height),
        "cut": np.log(blobs.cuts),
        "core": np.log1p(core / core_area),
        "surround": np.log1p((around - box) / np.maximum(around_area - box_area, 1)),
        # A fish has an edge in the picture. A place that a fish has left has one only in the background.
        "edge": np.log(0.1 + _slope(foreground.picture, beside)),
        "old_edge": np.log(0.1 + _slope(foreground.expected, beside)),
        "drop": np.log1p(_slope(foreground.strength, beside)),
        "tint": np.log1p(np.hypot(change[:, 1], change[:, 2])),
        "crowd": np.full(len(x), np.log(sums[-1, -1] / (height * width) + 1)),
    }
    return np.column_stack([columns[name] for name in FEATURES]), colour


def _totals(sums: Ints, boxes: Ints) -> tuple[Ints, Ints]:
    """The sum and the count of pixels in each box, with a row for each of `GROWN`."""
    x, y, w, h = boxes.T
    across, down = (GROWN * w).astype(np.int64), (GROWN * h).astype(np.int64)
    left, right = np.maximum(x - across, 0), np.minimum(x + w + across, sums.shape[1] - 1)
    top, bottom = np.maximum(y - down, 0), np.minimum(y + h + down, sums.shape[0] - 1)
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return total, (right - left) * (bottom - top)


def _middles(boxes: Ints, width: int) -> Ints:
    """Flat indices of 25 pixels spread over the middle of each box, a column to a box."""
    x, y, w, h = boxes.T
    return (y + h * _DOWN).astype(np.int64) * width + (x + w * _ACROSS).astype(np.int64)


def _mean_colour(image: Image, pixels: Ints) -> Floats:
    return image.reshape(-1, 3).take(pixels, axis=0).sum(axis=0, dtype=np.uint16) / len(pixels)


def _beside_edges(outlines: list[Outline], lengths: Ints, width: int, height: int) -> Ints:
    """Flat indices of the pixels to the right, left, below and above points spread along each outline."""
    picked = (np.cumsum(lengths) - lengths)[:, None] + (lengths[:, None] * _ALONG).astype(np.int64)
    x, y = (column.take(picked) for column in np.concatenate(outlines).T)
    right, left = np.minimum(x + 2, width - 1), np.maximum(x - 2, 0)
    below, above = np.minimum(y + 2, height - 1), np.maximum(y - 2, 0)
    return np.array([y * width + right, y * width + left, below * width + x, above * width + x])


def _slope(image: Image, beside: Ints) -> Floats:
    """The mean steepness of the image's first channel along each outline."""
    right, left, below, above = image.take(beside * image[0, 0].size).astype(np.float32)
    return np.sqrt((right - left) ** 2 + (below - above) ** 2).mean(axis=1)
