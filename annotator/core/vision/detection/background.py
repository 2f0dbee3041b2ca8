"""What the scene looks like with no fish, and how far a frame differs from that."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats
from annotator.core.video.footage import Footage
from annotator.core.video.reader import RGB, FrameReader
from annotator.core.vision.detection.camera import has_moved
from annotator.core.vision.detection.overlay import lettering

Image = NDArray[np.uint8]

SAMPLES = 40  # frames behind one background
WINDOW_SECONDS = 30  # the time that they span, so a fish may hover for half of it and still be seen
MIN_SAMPLES = 7
RENEWED_AFTER = 14  # samples
LEVELS_PER_NOISE = 8  # a strength of 8 is a pixel's usual change
NOISE_QUANTILE = 0.7
NOISE_FLOOR = (3.0, 1.5, 1.5)  # grey levels of Y, Cr and Cb
WEIGHT_STEPS = int(255 * min(NOISE_FLOOR) / LEVELS_PER_NOISE)  # as many as fit a byte
SPOILT_STRENGTH = 3 * LEVELS_PER_NOISE  # over half of a picture
LIGHT_CELLS = 15  # along the short side
LIGHT_SPAN = 11  # cells: wider than a fish, so that one is not taken for a shadow


@dataclass(frozen=True)
class Foreground:
    """One frame against its background, at the working size."""

    frame: RGB
    picture: Image  # YCrCb, a little blurred
    expected: Image  # the background in this frame's light, YCrCb
    strength: Image  # the difference over each pixel's usual change, in LEVELS_PER_NOISE
    background: "Background"

    @property
    def spoilt(self) -> bool:
        """Whether most of the picture is unlike the scene, as when it is corrupt or the lens is covered."""
        return 2 * int(np.count_nonzero(self.strength > SPOILT_STRENGTH)) > self.strength.size


@dataclass(frozen=True)
class Background:
    median: Image  # YCrCb
    light: Floats  # the median's broad colours
    weight: Image  # the strength of one grey level of change, in WEIGHT_STEPS
    lettering: Bools  # burnt-in clocks and captions

    @classmethod
    def from_samples(cls, samples: Sequence[RGB]) -> Self:
        pictures = [_prepared(each) for each in samples]
        median = _quantile(pictures, 0.5)
        light = _light(median)
        changes = [np.asarray(cv2.absdiff(each, _relit(median, light, each)), np.uint8) for each in pictures]
        noise = cv2.GaussianBlur(_quantile(changes, NOISE_QUANTILE).astype(np.float32), (0, 0), 1.5)
        weight = np.rint(WEIGHT_STEPS * LEVELS_PER_NOISE / (noise + NOISE_FLOOR)).astype(np.uint8)
        return cls(median, light, weight, lettering(median))

    def compare(self, frame: RGB) -> Foreground:
        picture = _prepared(frame)
        expected = _relit(self.median, self.light, picture)
        # In whole numbers, for speed. Whatever saturates on the way would be a strength of 255 anyway.
        levels = cv2.multiply(cv2.absdiff(picture, expected), self.weight, scale=1 / WEIGHT_STEPS)
        squares = cv2.transform(np.square(levels, dtype=np.uint16), np.ones((1, 3)))
        strength = cv2.convertScaleAbs(cv2.sqrt(squares.astype(np.float32)))
        return Foreground(frame, picture, expected, np.asarray(strength), self)


def working_size(size: tuple[int, int]) -> tuple[int, int]:
    """The size at which frames are searched.

    The short side is 240 pixels, rising to 360 for HD, where a fish can be a smaller part of the picture.
    """
    short = min(size)
    scale = min(1, float(np.clip(short / 3, 240, 360)) / short)
    return round(size[0] * scale), round(size[1] * scale)


def foregrounds(footage: Footage, frames: Iterable[int]) -> Iterator[tuple[int, Foreground]]:
    """Compare each frame with the background of the time around it.

    A frame's result does not depend on which other frames are asked for. Rising order is much the fastest.
    """
    size = working_size(footage.size)
    step = max(1, min(round(footage.index.rate * WINDOW_SECONDS), len(footage)) // SAMPLES)
    grid = range(0, len(footage), step)
    samples: dict[int, RGB] = {}
    loaded = modelled = range(0)
    with FrameReader(footage.path, footage.index, size) as ahead:
        for number, frame in footage.read(frames, size):
            if (window := _window(grid, number // step)) != loaded:
                samples = {n: samples[n] if n in samples else ahead.frame(n) for n in window}
                loaded, views = window, _still_views(window, samples)
            view = next((each for each in views if each[0] - step / 2 <= number < each[-1] + step), window)
            if view != modelled:
                modelled, background = view, Background.from_samples([samples[n] for n in view])
            yield number, background.compare(frame)


def _still_views(window: range, samples: dict[int, RGB]) -> list[range]:
    """The runs of samples between moves of the camera. A knock then spoils only the frames during it."""
    greys = (np.asarray(cv2.cvtColor(samples[n], cv2.COLOR_RGB2GRAY), np.uint8) for n in window)
    moves = [i for i, pair in enumerate(pairwise(greys), 1) if has_moved(*pair)]
    return [window[a:b] for a, b in pairwise([0, *moves, len(window)]) if b - a >= MIN_SAMPLES]


def _window(grid: range, position: int) -> range:
    if len(grid) < SAMPLES + RENEWED_AFTER:
        return grid
    first = position // RENEWED_AFTER * RENEWED_AFTER + (RENEWED_AFTER - SAMPLES) // 2
    return grid[max(0, min(first, len(grid) - SAMPLES)) :][:SAMPLES]


def _prepared(frame: RGB) -> Image:
    return np.asarray(cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb), (3, 3), 0))


def _light(picture: Image) -> Floats:
    """The colour of each cell, from 16 of its pixels."""
    height, width = picture.shape[:2]
    step = max(1, min(height, width) // LIGHT_CELLS // 4)
    sparse = cv2.resize(picture, (width // step, height // step), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(cv2.blur(sparse, (4, 4))[2::4, 2::4], np.float64) + 4


def _relit(median: Image, usual: Floats, picture: Image) -> Image:
    """The background, adjusted for the broad changes of light that flicker, cloud and exposure have made."""
    height, width = median.shape[:2]
    edge = LIGHT_SPAN // 2
    percent = cv2.convertScaleAbs(_light(picture) / usual, alpha=100)
    gain = cv2.copyMakeBorder(percent, edge, edge, edge, edge, cv2.BORDER_REFLECT)
    gain = cv2.resize(cv2.medianBlur(gain, LIGHT_SPAN)[edge:-edge, edge:-edge], (width, height))
    return np.asarray(cv2.multiply(median, gain, scale=1 / 100))


def _quantile(stack: Sequence[Image], share: float) -> Image:
    """Each pixel's quantile over the pictures. Finding it bit by bit is several times faster than sorting."""
    rank = int(share * len(stack))
    found = np.zeros(stack[0].shape, np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, below = found + bit, np.zeros_like(found)
        for picture in stack:  # one at a time, which keeps the work in the processor's cache
            below += (picture < trial).view(np.uint8)
        found += (below <= rank).view(np.uint8) * np.uint8(bit)
    return found
