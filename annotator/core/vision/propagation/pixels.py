"""Which cells of a window are this fish, by their colour and by how far they are from the background.

Both cues are learned from the fish and its surroundings, so one that does not tell them apart, such as
the background under a moving camera, counts for nothing.
"""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from annotator.core.vision.propagation.window import Map, Window

LEVELS = 16  # of each colour channel
CHROMA_STEP = 6  # water tints everything, so chroma levels are narrow and centred on the scene's
CHANGE_LEVELS = 12
SURE = 3.0  # log odds are cut here before blurring, or a plain fish would spread over its edge
BIAS = -0.5  # log odds: most of a window is not the fish
RARE_COLOUR, RARE_CHANGE = 3e-4, 0.01  # shares below which a bin says little


class PixelModel:
    """Histograms of colour and of change, for the fish and for its surroundings."""

    def __init__(self, window: Window, mask: Map) -> None:
        usual = np.median(window.colours[::4, ::4, 1:].reshape(-1, 2), axis=0)
        levels = np.arange(256)
        chromas = np.clip((levels[:, None] - usual) // CHROMA_STEP + LEVELS // 2, 0, LEVELS - 1)
        self._levels = np.column_stack([levels * LEVELS // 256, chromas]).astype(np.uint8)[None]
        self._colours, self._changes = self._histograms(window, mask)

    def learn(self, window: Window, mask: Map, rate: float) -> None:
        colours, changes = self._histograms(window, mask)
        self._colours += rate * (colours - self._colours)
        self._changes += rate * (changes - self._changes)

    def chance(self, window: Window) -> Map:
        """The probability that each cell of the window is part of the fish."""
        smooth = gaussian_filter(self._colours.reshape(2, LEVELS, LEVELS, LEVELS), (0, 0.6, 0.6, 0.6))
        fish, rest = np.log(smooth.reshape(2, -1) + RARE_COLOUR)
        odds = (fish - rest)[self._colour_bins(window.colours)]
        fish, rest = np.log(self._changes + RARE_CHANGE)
        odds += np.maximum.accumulate(fish - rest)[_change_bins(window)]  # more change never counts against
        odds = cv2.GaussianBlur(odds.clip(-SURE, SURE).astype(np.float32), (5, 5), 0)
        return np.asarray(window.in_picture / (1 + np.exp(-odds - BIAS)), np.float32)

    def _histograms(self, window: Window, mask: Map) -> tuple[Map, Map]:
        """Of colour and of change, each with one row for the fish and one for the rest."""
        fish, rest = (
            mask * window.in_picture,
            (1 - cv2.dilate(mask, np.ones((5, 5), np.uint8))) * window.in_picture,
        )
        colours, changes = self._colour_bins(window.colours), _change_bins(window)
        return (
            np.stack([_shares(colours, weights, LEVELS**3) for weights in (fish, rest)]),
            np.stack([_shares(changes, weights, CHANGE_LEVELS) for weights in (fish, rest)]),
        )

    def _colour_bins(self, colours: NDArray[np.uint8]) -> NDArray[np.intp]:
        levels = cv2.LUT(colours, self._levels).astype(np.intp)
        return (levels[..., 0] * LEVELS + levels[..., 1]) * LEVELS + levels[..., 2]


def _change_bins(window: Window) -> NDArray[np.intp]:
    return np.minimum(3.5 * np.log2(1 + window.change), CHANGE_LEVELS - 1).astype(np.intp)


def _shares(bins: NDArray[np.intp], weights: Map, count: int) -> Map:
    counts = np.bincount(bins.ravel(), weights.ravel(), count)
    return np.asarray(counts / max(counts.sum(), 1), np.float32)
