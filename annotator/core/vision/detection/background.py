"""Models the scene with no fish, and measures how far a frame differs from it.

It also finds what such a model cannot follow: a camera that moves, and burnt-in clocks and captions.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats
from annotator.core.video.reader import RGB, Footage

Grey = NDArray[np.uint8]

FLOW_GRID = 8  # points each way: evenly spread, so that no fish or clock has many of them
MIN_TEXTURE = 1e-3  # OpenCV's least eigenvalue, under which a point is in open water
MIN_POINTS = 8
MIN_SHIFT = 1.5  # pixels of the working size
MIN_AGREEING = 0.6  # of the points, for the scene to have moved as one
CHECK_EVERY = 12  # pictures
ANCHOR_CHECKS = 8  # how long one view is kept, for slow drift to add up against it


def camera_moved(before: Grey, after: Grey) -> bool | None:
    """Whether most of the scene has shifted, turned or zoomed together. None if that cannot be told."""
    spread = (np.indices((FLOW_GRID, FLOW_GRID)).reshape(2, -1).T + 0.5) / FLOW_GRID
    points = (spread * before.shape[::-1]).astype(np.float32)
    found, followed, _ = cv2.calcOpticalFlowPyrLK(
        before, after, points, points.copy(), winSize=(15, 15), minEigThreshold=MIN_TEXTURE
    )
    points, found = points[followed[:, 0] > 0], found[followed[:, 0] > 0]
    shifted = np.hypot(*(found - points).T) > MIN_SHIFT
    if len(points) < MIN_POINTS:
        return None
    if shifted.mean() < MIN_AGREEING:
        return False if (~shifted).mean() >= MIN_AGREEING else None
    _, agree = cv2.estimateAffinePartial2D(points, found, ransacReprojThreshold=2)
    return True if (shifted & (agree[:, 0] > 0)).mean() >= MIN_AGREEING else None


class CameraWatch:
    """Gathers the ranges of frames in which the camera moved. Show it the pictures in order."""

    def __init__(self) -> None:
        self.moves: list[tuple[int, int]] = []
        self._anchor: Grey | None = None
        self._previous: Grey | None = None
        self._checked = self._shown = 0

    def show(self, frame: int, picture: Grey) -> None:
        checks, between = divmod(self._shown, CHECK_EVERY)
        if not between:
            # A quick pan is too far from the anchor to be followed, but not from the picture before.
            verdicts = (
                camera_moved(view, picture) for view in (self._anchor, self._previous) if view is not None
            )
            moved = next((verdict for verdict in verdicts if verdict is not None), False)
            if moved:
                self.moves.append((self._checked, frame + 1))
            if moved or checks % ANCHOR_CHECKS == 0:
                self._anchor = picture
            self._checked = frame
        self._previous = picture
        self._shown += 1


STROKE_CONTRAST = 30  # grey levels between a stroke and what lies on both sides of it
LETTERING_LINE = (61, 7)  # width and height in pixels, of a run of letters
MIN_INK = 0.3  # the least share of a line that is strokes
CLEARANCE = 13  # pixels from the middle of a line to the clear rows above and below it
LETTERING_MARGIN = (61, 15)  # wide, because the digit that changes fastest leaves no trace in the background


def find_lettering(background: NDArray[np.uint8]) -> Bools:
    """A mask of burnt-in text: the places where thin strokes crowd in a level row.

    Coral has such strokes too, but it also has them above and below.
    """
    luma, across = np.ascontiguousarray(background[..., 0]), np.ones((1, 7), np.uint8)
    light, dark = (cv2.morphologyEx(luma, kind, across) for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT))
    ink = cv2.blur((np.maximum(light, dark) > STROKE_CONTRAST).astype(np.float32), LETTERING_LINE)
    padded = np.pad(ink, ((CLEARANCE, CLEARANCE), (0, 0)))
    beside = np.maximum(padded[: -2 * CLEARANCE], padded[2 * CLEARANCE :])
    lines = (ink > MIN_INK) & (beside < ink / 4)
    return cv2.dilate(lines.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_RECT, LETTERING_MARGIN)) > 0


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
        pictures = [_blurred_ycrcb(each) for each in samples]
        median = _pixel_quantile(pictures, 0.5)
        light = _cell_colours(median)
        changes = [
            np.asarray(cv2.absdiff(each, _relight(median, light, each)), np.uint8) for each in pictures
        ]
        noise = cv2.GaussianBlur(_pixel_quantile(changes, NOISE_QUANTILE).astype(np.float32), (0, 0), 1.5)
        weight = np.rint(WEIGHT_STEPS * LEVELS_PER_NOISE / (noise + NOISE_FLOOR)).astype(np.uint8)
        return cls(median, light, weight, find_lettering(median))

    def compare(self, frame: RGB) -> Foreground:
        picture = _blurred_ycrcb(frame)
        expected = _relight(self.median, self.light, picture)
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


class Backgrounds:
    """The background of the time around each frame, which is made from the window of samples there.

    `read_sample` gives a frame at the working size. While frames rise, it is asked only once for each.
    """

    def __init__(self, footage: Footage, read_sample: Callable[[int], RGB]) -> None:
        step = max(1, min(round(footage.rate * WINDOW_SECONDS), len(footage)) // SAMPLES)
        self._grid = range(0, len(footage), step)
        self._read_sample = read_sample
        self._samples: dict[int, RGB] = {}
        self._loaded = self._modelled = range(0)
        self._views: list[range] = []
        self._background: Background | None = None

    def window(self, number: int) -> range:
        """The frames that are sampled for this frame's background."""
        grid = self._grid
        if len(grid) < SAMPLES + RENEWED_AFTER:
            return grid
        first = number // grid.step // RENEWED_AFTER * RENEWED_AFTER + (RENEWED_AFTER - SAMPLES) // 2
        return grid[max(0, min(first, len(grid) - SAMPLES)) :][:SAMPLES]

    def compare(self, number: int, frame: RGB) -> Foreground:
        window, step = self.window(number), self._grid.step
        if window != self._loaded:
            known = self._samples
            self._samples = {n: known[n] if n in known else self._read_sample(n) for n in window}
            self._loaded, self._views = window, _still_views(window, self._samples)
        view = next((each for each in self._views if each[0] - step / 2 <= number < each[-1] + step), window)
        if self._background is None or view != self._modelled:
            self._modelled, self._background = view, Background.from_samples([self._samples[n] for n in view])
        return self._background.compare(frame)


def read_foregrounds(footage: Footage, frames: Iterable[int]) -> Iterator[tuple[int, Foreground]]:
    """Compare each frame with the background of the time around it.

    A frame's result does not depend on which other frames are asked for. Rising order is much the fastest.
    """
    size = working_size(footage.size)
    with footage.reader(size) as read_ahead:
        backgrounds = Backgrounds(footage, read_ahead)
        for number, frame in footage.read(frames, size):
            yield number, backgrounds.compare(number, frame)


def _still_views(window: range, samples: dict[int, RGB]) -> list[range]:
    """The runs of samples between moves of the camera. A knock then spoils only the frames during it."""
    greys = (np.asarray(cv2.cvtColor(samples[n], cv2.COLOR_RGB2GRAY), np.uint8) for n in window)
    moves = [i for i, pair in enumerate(pairwise(greys), 1) if camera_moved(*pair)]
    return [window[a:b] for a, b in pairwise([0, *moves, len(window)]) if b - a >= MIN_SAMPLES]


def _blurred_ycrcb(frame: RGB) -> Image:
    return np.asarray(cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb), (3, 3), 0))


def _cell_colours(picture: Image) -> Floats:
    """The colour of each cell, from 16 of its pixels."""
    height, width = picture.shape[:2]
    step = max(1, min(height, width) // LIGHT_CELLS // 4)
    sparse = cv2.resize(picture, (width // step, height // step), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(cv2.blur(sparse, (4, 4))[2::4, 2::4], np.float64) + 4


def _relight(median: Image, usual: Floats, picture: Image) -> Image:
    """The background, adjusted for the broad changes of light that flicker, cloud and exposure have made."""
    height, width = median.shape[:2]
    edge = LIGHT_SPAN // 2
    percent = cv2.convertScaleAbs(_cell_colours(picture) / usual, alpha=100)
    gain = cv2.copyMakeBorder(percent, edge, edge, edge, edge, cv2.BORDER_REFLECT)
    gain = cv2.resize(cv2.medianBlur(gain, LIGHT_SPAN)[edge:-edge, edge:-edge], (width, height))
    return np.asarray(cv2.multiply(median, gain, scale=1 / 100))


def _pixel_quantile(stack: Sequence[Image], share: float) -> Image:
    """Each pixel's quantile over the pictures. Finding it bit by bit is several times faster than sorting."""
    rank = int(share * len(stack))
    found = np.zeros(stack[0].shape, np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, below = found + bit, np.zeros_like(found)
        for picture in stack:  # one at a time, which keeps the work in the processor's cache
            below += (picture < trial).view(np.uint8)
        found += (below <= rank).view(np.uint8) * np.uint8(bit)
    return found
