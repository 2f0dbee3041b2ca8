"""Describes the fish in the middle of a crop by its colours, texture and shape, with no model."""

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.video.reader import RGB

FeatureRows = NDArray[np.float32]  # one row for each crop


def distance_from_middle(side: int) -> NDArray[np.float32]:
    """Each cell's distance from the middle of a square grid, in sides of that square."""
    along = (np.arange(side, dtype=np.float32) + 0.5) / side - 0.5
    return np.hypot(along[:, None], along)


def middle_weights(side: int, spread: float) -> NDArray[np.float32]:
    """Weights that favour the middle of a crop, where the fish is, over the scene around it."""
    return np.exp(-0.5 * (distance_from_middle(side) / spread) ** 2)


def unit_rows(rows: FeatureRows) -> FeatureRows:
    """The rows, each scaled to length 1."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


Plane = NDArray[np.float32]

DESCRIPTOR_SIDE = 64
INNER = np.s_[8:-8, 8:-8]
CORE, BODY = middle_weights(DESCRIPTOR_SIDE, 0.13), middle_weights(DESCRIPTOR_SIDE, 0.17)
MIDDLE, RIM = (
    distance_from_middle(DESCRIPTOR_SIDE) < 0.13,
    (distance_from_middle(DESCRIPTOR_SIDE) > 0.36).astype(np.float32),
)
LEVELS = 6  # levels of red, of green and of blue
TONES = 12  # four levels of lightness by three of warmth
RADII, STEPS = (1, 2, 4), (0, 4, -4)  # of local binary patterns, in pixels and grey levels
ANGLES = np.arange(8, dtype=np.float32) * np.float32(np.pi / 4)
EDGE_CELLS, THUMBNAIL_CELLS = (5, 3, 3), (10, 5, 5)  # along a side, for each of L, a and b

# A pattern with one run of set bits is known by that run's length, and the others share a bin.
_BITS = np.arange(256)[:, None] >> np.arange(8) & 1
PATTERNS = np.where((np.roll(_BITS, 1, axis=1) != _BITS).sum(axis=1) <= 2, _BITS.sum(axis=1), 9)

ASPECT_WIDTHS = (
    LEVELS**3,
    2 * 45,
    TONES * (TONES + 1),
    len(RADII) * len(STEPS) * 10,
    sum(cells**2 for cells in EDGE_CELLS) * len(ANGLES),
    sum(cells**2 for cells in THUMBNAIL_CELLS),
)
DESCRIPTOR_WIDTH = sum(ASPECT_WIDTHS)


def describe_crop(image: RGB) -> Plane:
    """Describes the fish in the middle of a crop by its colours, texture and shape."""
    small = cv2.resize(image, (DESCRIPTOR_SIDE, DESCRIPTOR_SIDE), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2LAB).astype(np.float32)
    colour = np.dot(small.astype(np.int64) * LEVELS // 256, [LEVELS**2, LEVELS, 1])
    inside, outside = _bin_shares(colour, CORE, LEVELS**3), _bin_shares(colour, RIM, LEVELS**3)
    # A colour that is commoner in the middle than at the rim is probably the fish's.
    fish_weights = (
        cv2.GaussianBlur((inside / (inside + outside + 1e-9))[colour], (0, 0), 1) ** 2 * BODY + 1e-9
    )
    # Measuring from the fish's own mean and contrast takes out the water's tint and haze.
    relative = lab - np.tensordot(fish_weights, lab, 2) / fish_weights.sum()
    contrast = np.sqrt(np.average(relative[..., 0] ** 2, weights=fish_weights)) + 4
    parts = (
        np.sqrt(inside),
        _markings(relative, contrast, fish_weights),
        _adjacent_tones(relative, contrast, fish_weights),
        _texture(lab[..., 0]),
        _edges(lab),
        _thumbnail(relative / contrast),
    )
    return np.concatenate(parts, dtype=np.float32)


def split_aspects(features: FeatureRows) -> list[FeatureRows]:
    """Splits the classical features into their kinds.

    The two kinds that describe shape come a second time, in a form that is the same whichever way the fish
    faces.
    """
    *plain, edges, thumbnail = np.split(features, np.cumsum(ASPECT_WIDTHS)[:-1], axis=1)
    turned = (len(ANGLES) // 2 - np.arange(len(ANGLES))) % len(ANGLES)
    return [
        *plain,
        edges,
        thumbnail,
        edges + edges[:, _mirrored_columns(EDGE_CELLS, turned)],
        thumbnail + thumbnail[:, _mirrored_columns(THUMBNAIL_CELLS, np.arange(1))],
    ]


def _mirrored_columns(sides: tuple[int, ...], within_cell: NDArray) -> NDArray:
    """The order of columns that swaps left and right in grids laid end to end."""
    order: list[int] = []
    for side in sides:
        grid = np.arange(side * side * len(within_cell)).reshape(side, side, -1)
        order.extend(len(order) + grid[:, ::-1, within_cell].ravel())
    return np.array(order)


def _bin_shares(bins: NDArray, weight: NDArray, count: int) -> Plane:
    return (np.bincount(bins.ravel(), weight.ravel(), count) / weight.sum()).astype(np.float32)


def _markings(own: NDArray, contrast: float, fish: NDArray) -> Plane:
    """How the colours of the body's middle, and of its outskirts, depart from its mean."""
    lightness = np.digitize(own[..., 0] / contrast, [-1.2, -0.4, 0.4, 1.2])
    bins = lightness * 9 + np.digitize(own[..., 1:], [-4, 4]) @ [3, 1]
    return np.sqrt(np.concatenate([_bin_shares(bins, fish * part, 45) for part in (MIDDLE, ~MIDDLE)]))


def _adjacent_tones(own: NDArray, contrast: float, fish: NDArray) -> Plane:
    """Which tones lie above and beside which: this tells bars from stripes from patches."""
    tone = np.digitize(own[..., 0] / contrast, [-0.7, 0, 0.7]) * 3
    tone += np.digitize(own[..., 1] + own[..., 2], [-5, 5])
    found, gap = [], 3
    for tones, weight in ((tone, fish), (tone.T, fish.T)):
        pairs = tones[gap:] * TONES + tones[:-gap]
        table = _bin_shares(pairs, np.minimum(weight[gap:], weight[:-gap]), TONES**2).reshape(TONES, TONES)
        found.append((table + table.T)[np.triu_indices(TONES)])
    return np.sqrt(np.concatenate(found))


def _texture(lightness: NDArray) -> Plane:
    """Histograms of local binary patterns."""
    found = []
    for radius in RADII:
        smooth = cv2.GaussianBlur(lightness, (0, 0), 0.4 * radius)
        padded = cv2.copyMakeBorder(smooth, radius, radius, radius, radius, cv2.BORDER_REPLICATE)
        corners = np.rint(radius * (1 + np.c_[np.sin(ANGLES), np.cos(ANGLES)])).astype(int)
        rise = (
            np.stack([padded[y : y + DESCRIPTOR_SIDE, x : x + DESCRIPTOR_SIDE] for y, x in corners]) - smooth
        )
        bits = 2 ** np.arange(8, dtype=np.uint8)[:, None, None]
        for step in STEPS:
            found.append(_bin_shares(PATTERNS[((rise > step) * bits).sum(axis=0, dtype=np.uint8)], CORE, 10))
    return np.sqrt(np.concatenate(found))


def _edges(lab: NDArray) -> Plane:
    """Histograms of oriented gradients, of lightness and more coarsely of colour."""
    across, down = (cv2.Sobel(lab, cv2.CV_32F, *order)[INNER] for order in ((1, 0), (0, 1)))
    found = []
    for channel, (cells, weight) in enumerate(zip(EDGE_CELLS, (1, 0.6, 0.6), strict=True)):
        x, y = across[..., channel, None], down[..., channel, None]
        strength = np.hypot(x, y) + 1e-6
        facing = np.maximum((x * np.cos(ANGLES) + y * np.sin(ANGLES)) / strength, 0)
        votes = np.square(np.square(facing)) * (np.sqrt(strength) * BODY[INNER][..., None])
        grid = _shrink(cv2.GaussianBlur(_shrink(votes, 12), (0, 0), 0.8), cells)
        found.append(weight * np.sqrt(grid / (grid.sum() + 1e-6)).ravel())
    return np.concatenate(found)


def _thumbnail(own: NDArray) -> Plane:
    lit = (own * BODY[..., None])[INNER]
    # A cell of colour covers four of lightness, and colour differs half as much.
    planes = zip(cv2.split(lit), THUMBNAIL_CELLS, (1, 4, 4), strict=True)
    return np.concatenate([weight * _shrink(plane, cells).ravel() for plane, cells, weight in planes])


def _shrink(planes: NDArray, side: int) -> NDArray:
    if planes.ndim == 3:  # OpenCV averages at most four channels at a time
        halves = np.split(planes, 2, axis=2)
        return np.dstack([cv2.resize(half, (side, side), interpolation=cv2.INTER_AREA) for half in halves])
    return cv2.resize(planes, (side, side), interpolation=cv2.INTER_AREA)
