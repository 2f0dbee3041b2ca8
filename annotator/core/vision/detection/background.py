"""Models the scene with no fish, and measures how far a frame differs from it.

For a camera that moves, the scene is a mosaic of aligned frames, and each frame is compared with the part of
it that is in view. Burnt-in clocks and captions are found and left out.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Floats
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection import camera
from annotator.core.vision.detection.camera import CameraPath, Grey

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
    def from_pictures(cls, pictures: Sequence[Image], gaps: Sequence[Image] = ()) -> Self:
        """Model blurred YCrCb pictures of one view. Their `gaps`, if any, are 255 where they show nothing."""
        median = _pixel_quantile(pictures, 0.5, gaps)
        if gaps:  # so that a gap is not taken for a change of light
            pictures = [(each & ~gap) | (median & gap) for each, gap in zip(pictures, gaps, strict=True)]
        light = _cell_colours(median)
        changes = [
            np.asarray(cv2.absdiff(each, _relight(median, light, each)), np.uint8) for each in pictures
        ]
        usual = _pixel_quantile(changes, NOISE_QUANTILE, gaps).astype(np.float32)
        noise = cv2.GaussianBlur(usual, (0, 0), 1.5)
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


MAX_SPREAD = 1.6  # pictures each way: the camera may roam over this much before it needs another mosaic
MAX_ZOOM = 1.2
MOSAIC_MARGIN = 0.06  # of a picture, for where the camera goes between samples
MIN_OVERLAP = 0.1  # of a sample, to be worth adding to a mosaic
MIN_LOOKS = 3  # samples that show a place, for its background to be known


class Mosaic:
    """The background of all that a moving camera sees between some of the samples on its path."""

    def __init__(self, path: CameraPath, frames: Sequence[int], samples: dict[int, RGB]) -> None:
        self._size = size = path.size
        middle = path.poses[frames[len(frames) // 2]]
        places = {frame: middle @ np.linalg.inv(pose) for frame, pose in path.poses.items()}
        corners = np.vstack([camera.moved_corners(places[frame], size) for frame in frames])
        margin = MOSAIC_MARGIN * np.array(size)
        low = np.floor(np.maximum(corners.min(axis=0) - margin, -np.array(size)))
        high = np.minimum(corners.max(axis=0) + margin, 2 * np.array(size))
        self._extent = tuple(int(side) for side in high - low)
        places = {frame: camera.translation(*-low) @ place for frame, place in places.items()}
        self._places = {frame: place for frame, place in places.items() if self._overlaps(place)}
        pictures = {frame: _blurred_ycrcb(samples[frame]) for frame in path.poses}
        # Lettering stays put while the scene slides under it, so it is all that a plain median keeps sharp.
        self._lettering = find_lettering(_pixel_quantile(list(pictures.values()), 0.5))
        # The path's small errors add up, so the samples are placed again, on a first rough mosaic.
        aligned, gaps = self._align(pictures)
        self._texture = _known_texture(_pixel_quantile(aligned, 0.5, gaps), gaps)
        self._places = {frame: self._locate(frame, pictures[frame]) for frame in self._places}
        aligned, gaps = self._align(pictures)
        scene = Background.from_pictures(aligned, gaps)
        self._texture = _known_texture(scene.median, gaps)
        known = _count_looks(gaps)[..., 0] >= MIN_LOOKS
        self._colours = np.dstack([scene.median, known * np.uint8(255)])
        self._weights = np.dstack([scene.weight, scene.lettering * np.uint8(255)])

    def background_of(self, number: int, frame: RGB) -> Background:
        """The part of the mosaic that the frame shows. Nothing differs from a place that is not known."""
        picture = _blurred_ycrcb(frame)
        place = self._locate(number, picture)
        colours = cv2.warpPerspective(self._colours, place, self._size, flags=cv2.INTER_CUBIC | _BACK)
        weights = cv2.warpPerspective(self._weights, place, self._size, flags=cv2.INTER_LINEAR | _BACK)
        unknown = (colours[..., 3] != 255) | self._lettering
        median, weight = (
            np.asarray(cv2.cvtColor(each, cv2.COLOR_RGBA2RGB), np.uint8) for each in (colours, weights)
        )
        cv2.copyTo(picture, unknown.view(np.uint8), median)
        return Background(median, _cell_colours(median), weight, weights[..., 3] > 0)

    def _overlaps(self, place: Floats) -> bool:
        corners = camera.moved_corners(place, self._size)
        shared = np.minimum(corners.max(axis=0), self._extent) - np.maximum(corners.min(axis=0), 0)
        return bool(shared.clip(0).prod() >= MIN_OVERLAP * np.prod(self._size))

    def _align(self, pictures: dict[int, Image]) -> tuple[list[Image], list[Image]]:
        """The samples as they lie on the mosaic, and their gaps."""
        aligned, gaps, lettering = [], [], self._lettering * np.uint8(255)
        for frame, place in self._places.items():
            warp = partial(cv2.warpPerspective, M=place, dsize=self._extent)
            aligned.append(np.asarray(warp(pictures[frame], borderMode=cv2.BORDER_REPLICATE), np.uint8))
            gap = warp(lettering, flags=cv2.INTER_NEAREST, borderValue=(255,))
            gaps.append(np.asarray(cv2.cvtColor(gap, cv2.COLOR_GRAY2RGB), np.uint8))
        return aligned, gaps

    def _locate(self, number: int, picture: Image) -> Floats:
        """The motion from a frame to the mosaic. The samples either side of it give the first guess."""
        frames, places = list(self._places), np.array([each / each[2, 2] for each in self._places.values()])
        at = float(np.interp(number, frames, range(len(frames))))
        guess = places[int(at)] * (1 - at % 1) + places[int(np.ceil(at))] * (at % 1)
        texture = camera.scene_texture(np.ascontiguousarray(picture[..., 0]))
        found = camera.find_far_motion(self._texture, texture, np.linalg.inv(guess), fine=True)
        return np.asarray(guess if found is None else np.linalg.inv(found), np.float64)


_BACK = cv2.WARP_INVERSE_MAP


def _known_texture(median: Image, gaps: Sequence[Image]) -> Grey:
    """The scene's texture, which is flat wherever no sample shows it."""
    seen = (_count_looks(gaps)[..., 0] > 0).view(np.uint8)
    luma = median[..., 0].copy()
    luma[seen == 0] = cv2.mean(luma, seen)[0]
    return np.where(seen, camera.scene_texture(luma), np.uint8(128))


def _divide_path(path: CameraPath) -> Iterator[list[int]]:
    """Runs of the path's frames that each fit one mosaic. Each starts on the last frame of the one before."""
    frames = list(path.poses)
    run = frames[:1]
    for frame in frames[1:]:
        if len(run) > 1 and not _fits_mosaic(path, [*run, frame]):
            yield run
            run = run[-1:]
        run = [*run, frame]
    yield run


def _fits_mosaic(path: CameraPath, frames: Sequence[int]) -> bool:
    places = [path.poses[frames[0]] @ np.linalg.inv(path.poses[frame]) for frame in frames]
    spread = np.ptp(np.vstack([camera.moved_corners(place, path.size) for place in places]), axis=0)
    zoom = np.sqrt(abs(np.linalg.det(places[-1])))
    return bool((spread <= MAX_SPREAD * np.array(path.size)).all() and 1 / MAX_ZOOM <= zoom <= MAX_ZOOM)


@dataclass(frozen=True)
class View:
    """The samples behind one background, which serves from the first of them until the next view."""

    frames: Sequence[int]
    path: CameraPath | None = field(default=None, compare=False)  # None if the camera is still


def _divide_window(window: range, samples: dict[int, RGB]) -> list[View]:
    """The window's views in order. Where the camera is not seen to move, it is taken to be still."""
    greys = {n: np.asarray(cv2.cvtColor(samples[n], cv2.COLOR_RGB2GRAY), np.uint8) for n in window}
    textures = {n: camera.scene_texture(grey) for n, grey in greys.items()}
    views, rest = [], list(window)
    for path in camera.follow_camera(textures):
        if len(path.poses) >= MIN_SAMPLES and path.moves:
            if len(before := [n for n in rest if n < min(path.poses)]) >= MIN_SAMPLES:
                views.append(View(before))
            views += [View(run, path) for run in _divide_path(path)]
            rest = [n for n in rest if n > max(path.poses)]
    return [*views, View(rest)] if len(rest) >= MIN_SAMPLES or not views else views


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
        self._loaded = range(0)
        self._views: list[View] = []
        self._modelled: View | None = None
        self._scene: Background | Mosaic | None = None

    def window(self, number: int) -> range:
        """The frames that are sampled for this frame's background."""
        grid = self._grid
        if len(grid) < SAMPLES + RENEWED_AFTER:
            return grid
        first = number // grid.step // RENEWED_AFTER * RENEWED_AFTER + (RENEWED_AFTER - SAMPLES) // 2
        return grid[max(0, min(first, len(grid) - SAMPLES)) :][:SAMPLES]

    def compare(self, number: int, frame: RGB) -> Foreground:
        window = self.window(number)
        if window != self._loaded:
            known = self._samples
            self._samples = {n: known[n] if n in known else self._read_sample(n) for n in window}
            self._loaded, self._views = window, _divide_window(window, self._samples)
        view = next((each for each in reversed(self._views) if each.frames[0] <= number), self._views[0])
        if self._scene is None or view is not self._modelled:
            self._modelled, self._scene = view, self._model(view)
        scene = self._scene
        return (scene.background_of(number, frame) if isinstance(scene, Mosaic) else scene).compare(frame)

    def _model(self, view: View) -> Background | Mosaic:
        if view.path:
            return Mosaic(view.path, view.frames, self._samples)
        return Background.from_pictures([_blurred_ycrcb(self._samples[n]) for n in view.frames])


def read_foregrounds(footage: Footage, frames: Iterable[int]) -> Iterator[tuple[int, Foreground]]:
    """Compare each frame with the background of the time around it.

    A frame's result does not depend on which other frames are asked for. Rising order is much the fastest.
    """
    size = working_size(footage.size)
    with footage.reader(size) as read_ahead:
        backgrounds = Backgrounds(footage, read_ahead)
        for number, frame in footage.read(frames, size):
            yield number, backgrounds.compare(number, frame)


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


def _count_looks(gaps: Sequence[Image]) -> Image:
    """How many of the pictures show each pixel."""
    looks = np.full_like(gaps[0], len(gaps))
    for gap in gaps:
        looks += gap  # 255 is -1 in a byte
    return looks


def _pixel_quantile(stack: Sequence[Image], share: float, gaps: Sequence[Image] = ()) -> Image:
    """Each pixel's quantile over the pictures that have no gap there.

    Finding it bit by bit is several times faster than sorting.
    """
    rank = (share * _count_looks(gaps)).astype(np.uint8) if gaps else np.uint8(share * len(stack))
    if gaps:
        stack = [picture | gap for picture, gap in zip(stack, gaps, strict=True)]  # 255 is below no trial
    found = np.zeros(stack[0].shape, np.uint8)
    for bit in (128, 64, 32, 16, 8, 4, 2, 1):
        trial, below = found + bit, np.zeros_like(found)
        for picture in stack:  # one at a time, which keeps the work in the processor's cache
            below += (picture < trial).view(np.uint8)
        found += (below <= rank).view(np.uint8) * np.uint8(bit)
    return found
