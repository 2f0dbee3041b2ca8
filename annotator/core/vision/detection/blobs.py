"""Finds the blobs that differ from the background, each cut at several strengths to choose from.

Each is described by numbers that tell a well-outlined fish from coral, light, and part of a fish.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.vision.detection.background import LEVELS_PER_NOISE, Foreground, Image

BlobOutline = NDArray[np.int32]  # every pixel round the edge, shape (k, 2)

# Each cut's threshold, in multiples of a pixel's usual change, and the least area of its blobs, in pixels of
# the working size. The faintest cut is mostly specks of noise, but keeps a large, slow fish in one piece.
CUTS = {1.5: 200, 2.4: 40, 3.9: 40, 6.5: 40, 11.0: 40}
MIN_LENGTH = (8 * min(CUTS.values())) ** 0.5  # pixels round a diamond of that area, which has the fewest
MAX_PER_CUT = 150  # the largest are kept, which bounds the work on a frame of noise
_BRIDGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


@dataclass(frozen=True)
class Blobs:
    outlines: list[BlobOutline]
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


BLOB_FEATURES = (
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


def describe_blobs(blobs: Blobs, foreground: Foreground) -> tuple[Floats, Floats]:
    """A row of `BLOB_FEATURES` for each blob, most of them logarithms, and its colour (YCrCb)."""
    if not blobs.outlines:
        return np.empty((0, len(BLOB_FEATURES))), np.empty((0, 3))
    height, width = foreground.strength.shape
    x, y, w, h = blobs.boxes.T
    lengths = np.array([len(each) for each in blobs.outlines])
    beside = _beside_edges(blobs.outlines, lengths, width, height)
    sums = cv2.integral(foreground.strength)
    (core, box, around), (core_area, box_area, around_area) = _box_totals(np.asarray(sums), blobs.boxes)
    middles = _middle_pixels(blobs.boxes, width)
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
        "edge": np.log(0.1 + _edge_steepness(foreground.picture, beside)),
        "old_edge": np.log(0.1 + _edge_steepness(foreground.expected, beside)),
        "drop": np.log1p(_edge_steepness(foreground.strength, beside)),
        "tint": np.log1p(np.hypot(change[:, 1], change[:, 2])),
        "crowd": np.full(len(x), np.log(sums[-1, -1] / (height * width) + 1)),
    }
    return np.column_stack([columns[name] for name in BLOB_FEATURES]), colour


def _box_totals(sums: Ints, boxes: Ints) -> tuple[Ints, Ints]:
    """The sum and the count of pixels in each box, with a row for each of `GROWN`."""
    x, y, w, h = boxes.T
    across, down = (GROWN * w).astype(np.int64), (GROWN * h).astype(np.int64)
    left, right = np.maximum(x - across, 0), np.minimum(x + w + across, sums.shape[1] - 1)
    top, bottom = np.maximum(y - down, 0), np.minimum(y + h + down, sums.shape[0] - 1)
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return total, (right - left) * (bottom - top)


def _middle_pixels(boxes: Ints, width: int) -> Ints:
    """Flat indices of 25 pixels spread over the middle of each box, a column to a box."""
    x, y, w, h = boxes.T
    return (y + h * _DOWN).astype(np.int64) * width + (x + w * _ACROSS).astype(np.int64)


def _mean_colour(image: Image, pixels: Ints) -> Floats:
    return image.reshape(-1, 3).take(pixels, axis=0).sum(axis=0, dtype=np.uint16) / len(pixels)


def _beside_edges(outlines: list[BlobOutline], lengths: Ints, width: int, height: int) -> Ints:
    """Flat indices of the pixels to the right, left, below and above points spread along each outline."""
    picked = (np.cumsum(lengths) - lengths)[:, None] + (lengths[:, None] * _ALONG).astype(np.int64)
    x, y = (column.take(picked) for column in np.concatenate(outlines).T)
    right, left = np.minimum(x + 2, width - 1), np.maximum(x - 2, 0)
    below, above = np.minimum(y + 2, height - 1), np.maximum(y - 2, 0)
    return np.array([y * width + right, y * width + left, below * width + x, above * width + x])


def _edge_steepness(image: Image, beside: Ints) -> Floats:
    """The mean steepness of the image's first channel along each outline."""
    right, left, below, above = image.take(beside * image[0, 0].size).astype(np.float32)
    return np.sqrt((right - left) ** 2 + (below - above) ** 2).mean(axis=1)
