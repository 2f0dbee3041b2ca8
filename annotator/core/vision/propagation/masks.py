"""Finds a fish's mask in a window around its box, by each cell's colour and its distance from the background.

The window is resampled, so that every fish has the same size and takes the same work.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from annotator.core.annotation import Contour, Floats
from annotator.core.video import RGB

CellMap = NDArray[np.float32]

BOX = 32  # cells across the box
SIDE = 3 * BOX  # cells across the window, which has the box at its middle
MIDDLE = np.s_[BOX : 2 * BOX, BOX : 2 * BOX]
NOISE_FLOOR = 4.0  # of 255


@dataclass(frozen=True, eq=False)
class SearchWindow:
    corner: Floats  # in the picture
    cell: Floats  # width and height of a cell, in the picture
    colours: NDArray[np.uint8]  # luma and two chromas
    change: CellMap  # how far each cell is from the background, over what is usual in this window
    in_picture: CellMap  # 1 inside the picture, 0 beyond its edge

    @classmethod
    def around(cls, box: Floats, picture: RGB, background: RGB) -> Self:
        corner, cell = box[:2] - box[2:], box[2:] / BOX
        colours, behind = (_cut_window(each, corner, cell) for each in (picture, background))
        x, y = (corner + cell * (np.arange(SIDE)[:, None] + 0.5)).T
        height, width = picture.shape[:2]
        in_picture = np.outer((y >= 0) & (y <= height), (x >= 0) & (x <= width)).astype(np.float32)
        difference = cv2.GaussianBlur(colours.astype(np.float32) - behind, (3, 3), 0)
        difference -= np.median(difference[::6, ::6].reshape(-1, 3), axis=0)  # flicker and exposure
        distance = np.sqrt(np.square(difference) @ np.array([1, 4, 4], np.float32))
        change = distance / np.float32(NOISE_FLOOR + np.median(distance[::6, ::6]))
        return cls(corner, cell, colours, change, in_picture)

    def to_picture(self, points: Floats) -> Floats:
        return self.corner + points * self.cell

    def to_cells(self, points: Floats) -> Floats:
        return (points - self.corner) / self.cell


def shift_map(values: CellMap, by: Floats) -> CellMap:
    move = np.column_stack([np.eye(2), by])
    return np.asarray(cv2.warpAffine(values, move, (SIDE, SIDE)), np.float32)


def _cut_window(picture: RGB, corner: Floats, cell: Floats) -> NDArray[np.uint8]:
    place = np.column_stack([np.diag(cell), corner + cell / 2 - 0.5])  # OpenCV counts from pixel centres
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(picture, place, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.cvtColor(cut, cv2.COLOR_RGB2YCrCb), np.uint8)


# Both cues are learned from the fish and its surroundings, so one that does not tell them apart, such as
# the background under a moving camera, counts for nothing.


LEVELS = 16  # of each colour channel
CHROMA_STEP = 6  # water tints everything, so chroma levels are narrow and centred on the scene's
CHANGE_LEVELS = 12
MAX_ODDS = 3.0  # log odds are cut here before blurring, or a plain fish would spread over its edge
BIAS = -0.5  # log odds: most of a window is not the fish
RARE_COLOUR, RARE_CHANGE = 3e-4, 0.01  # shares below which a bin says little
UNCHANGED = 1.5  # times a window's usual change, under which a cell shows the scenery
_BAR = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))  # a little wider than a bait arm, in cells


class PixelModel:
    """Histograms of colour and of change, for the fish and for its surroundings."""

    def __init__(self, window: SearchWindow, mask: CellMap) -> None:
        usual = np.median(window.colours[::4, ::4, 1:].reshape(-1, 2), axis=0)
        levels = np.arange(256)
        chromas = np.clip((levels[:, None] - usual) // CHROMA_STEP + LEVELS // 2, 0, LEVELS - 1)
        self._levels = np.column_stack([levels * LEVELS // 256, chromas]).astype(np.uint8)[None]
        self._colours, self._changes = self._histograms(window, mask)

    def learn(self, window: SearchWindow, mask: CellMap, rate: float) -> None:
        colours, changes = self._histograms(window, mask)
        self._colours += rate * (colours - self._colours)
        self._changes += rate * (changes - self._changes)

    def chance(self, window: SearchWindow) -> CellMap:
        """The probability that each cell of the window is part of the fish.

        A narrow strip of scenery between two likely parts is taken to be in front of the fish.
        """
        smooth = gaussian_filter(self._colours.reshape(2, LEVELS, LEVELS, LEVELS), (0, 0.6, 0.6, 0.6))
        fish, rest = np.log(smooth.reshape(2, -1) + RARE_COLOUR)
        odds = (fish - rest)[self._colour_bins(window.colours)]
        fish, rest = np.log(self._changes + RARE_CHANGE)
        odds += np.maximum.accumulate(fish - rest)[_change_bins(window)]  # more change never counts against
        odds = cv2.GaussianBlur(odds.clip(-MAX_ODDS, MAX_ODDS).astype(np.float32), (5, 5), 0)
        visible = np.asarray(window.in_picture / (1 + np.exp(-odds - BIAS)), np.float32)
        bridged = cv2.morphologyEx(visible, cv2.MORPH_CLOSE, _BAR) * window.in_picture
        return np.where(window.change < UNCHANGED, bridged, visible)

    def _histograms(self, window: SearchWindow, mask: CellMap) -> tuple[CellMap, CellMap]:
        """Of colour and of change, each with one row for the fish and one for the rest."""
        fish, rest = (
            mask * window.in_picture,
            (1 - cv2.dilate(mask, np.ones((5, 5), np.uint8))) * window.in_picture,
        )
        colours, changes = self._colour_bins(window.colours), _change_bins(window)
        return (
            np.stack([_bin_shares(colours, weights, LEVELS**3) for weights in (fish, rest)]),
            np.stack([_bin_shares(changes, weights, CHANGE_LEVELS) for weights in (fish, rest)]),
        )

    def _colour_bins(self, colours: NDArray[np.uint8]) -> NDArray[np.intp]:
        levels = cv2.LUT(colours, self._levels).astype(np.intp)
        return (levels[..., 0] * LEVELS + levels[..., 1]) * LEVELS + levels[..., 2]


def _change_bins(window: SearchWindow) -> NDArray[np.intp]:
    return np.minimum(3.5 * np.log2(1 + window.change), CHANGE_LEVELS - 1).astype(np.intp)


def _bin_shares(bins: NDArray[np.intp], weights: CellMap, count: int) -> CellMap:
    counts = np.bincount(bins.ravel(), weights.ravel(), count)
    return np.asarray(counts / max(counts.sum(), 1), np.float32)


SOFTNESS = 3.0  # cells by which a body may differ from the one expected
OUTSIDE_PRIOR, INSIDE_PRIOR = 0.1, 0.7  # the prior far outside the expected body, and deep inside it
NEAR = 0.1  # how near the expected body, from 0 to 1, a cell must be to join it
FEWEST_CELLS = 20
LESSER_PIECE = 0.3  # of the main one: a stripe can cut a fish in two

_ACROSS = (np.arange(SIDE) + 0.5 - SIDE / 2) / (BOX / 2)
OVAL: CellMap = (np.hypot(_ACROSS[:, None], _ACROSS) < 0.9).astype(np.float32)


def contour_mask(contour: Contour) -> CellMap:
    """The mask of a contour that is given in cells."""
    mask = np.zeros((SIDE, SIDE), np.uint8)
    cv2.fillPoly(mask, [np.round((contour - 0.5) * 16).astype(np.int32)], 1, shift=4)
    return mask.astype(np.float32) if mask.sum() >= FEWEST_CELLS else OVAL


def mask_in_box(window: SearchWindow) -> CellMap:
    """Find the fish's mask inside the window's box, before anything is known of how it looks."""
    mask, box = OVAL, np.zeros_like(OVAL)
    box[MIDDLE] = 1
    for _ in range(2):
        found = segment_fish(PixelModel(window, mask).chance(window) * box, OVAL)
        if found is None:
            break
        mask = found
    return mask


def segment_fish(chance: CellMap, expected: CellMap) -> CellMap | None:
    """The pieces that look like the fish and lie mostly where it is expected, or None if there are none."""
    near = cv2.GaussianBlur(expected, (0, 0), SOFTNESS)
    prior = OUTSIDE_PRIOR + (INSIDE_PRIOR - OUTSIDE_PRIOR) * near
    likely = (chance * prior > (1 - chance) * (1 - prior)) & (near > NEAR)
    _, labels = cv2.connectedComponents(likely.astype(np.uint8))
    support = np.bincount(labels.ravel(), (near * likely).ravel())
    if support.max() < FEWEST_CELLS:
        return None
    return np.asarray((support >= LESSER_PIECE * support.max())[labels], np.float32)


def mask_extent(mask: CellMap) -> Floats:
    """The centre and size of a mask, in cells. Moments are steadier than bounds, which a fin can move."""
    moments = cv2.moments(mask)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    return np.concatenate(
        [centre, 4 * np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"] + 0.1)]
    )
