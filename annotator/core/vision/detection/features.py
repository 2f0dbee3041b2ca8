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


def describe(blobs: Blobs, seen: Foreground) -> tuple[Floats, Floats]:
    """A row of FEATURES for each blob, most of them logarithms, and its colour (YCrCb)."""
    if not blobs.outlines:
        return np.empty((0, len(FEATURES))), np.empty((0, 3))
    height, width = seen.strength.shape
    x, y, w, h = blobs.boxes.T
    lengths = np.array([len(each) for each in blobs.outlines])
    firsts = np.cumsum(lengths) - lengths
    points = np.concatenate(blobs.outlines)

    def along(values: Floats) -> Floats:
        return np.add.reduceat(values, firsts, dtype=np.float64) / lengths

    sums = cv2.integral(seen.strength)
    core, box, around = (_totals(np.asarray(sums), blobs.boxes, grown) for grown in (-0.25, 0, 0.4))
    middles = _middles(blobs.boxes)
    colour = seen.picture[middles].mean(axis=1)
    change = colour - seen.expected[middles].mean(axis=1)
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
        "core": np.log1p(core[0] / core[1]),
        "surround": np.log1p((around[0] - box[0]) / np.maximum(around[1] - box[1], 1)),
        # A fish brings its edge with it; the place that one has left has it only in the background.
        "edge": np.log(0.1 + along(_slope(seen.picture[..., 0], points))),
        "old_edge": np.log(0.1 + along(_slope(seen.expected[..., 0], points))),
        "drop": np.log1p(along(_slope(seen.strength, points))),
        "tint": np.log1p(np.hypot(change[:, 1], change[:, 2])),
        "crowd": np.full(len(x), np.log(sums[-1, -1] / (height * width) + 1)),
    }
    return np.column_stack([columns[name] for name in FEATURES]), colour


def _totals(sums: Ints, boxes: Ints, grown: float) -> tuple[Ints, Ints]:
    """The sum and the count of pixels in each box, grown on every side by a share of its size."""
    margin = (boxes[:, 2:] * grown).astype(np.int64)
    left, top = np.maximum(boxes[:, :2] - margin, 0).T
    right, bottom = np.minimum(boxes[:, :2] + boxes[:, 2:] + margin, np.array(sums.shape[::-1]) - 1).T
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return total, (right - left) * (bottom - top)


def _middles(boxes: Ints) -> tuple[Ints, Ints]:
    """Rows and columns of 25 pixels spread over the middle of each box."""
    down, across = 0.3 + 0.1 * np.array(np.divmod(np.arange(25), 5))
    x, y, w, h = boxes.T[..., None]
    return (y + h * down).astype(np.int64), (x + w * across).astype(np.int64)


def _slope(image: Image, points: Outline) -> Floats:
    x, y = points.T
    height, width = image.shape
    across = image[y, np.minimum(x + 2, width - 1)].astype(np.float32) - image[y, np.maximum(x - 2, 0)]
    down = image[np.minimum(y + 2, height - 1), x].astype(np.float32) - image[np.maximum(y - 2, 0), x]
    return np.hypot(across, down)
