"""Follows a fish through a video in either direction, and stops when it is lost. Between two marked frames,
it merges a pass from each into one path.

What it takes and gives is in pixels of the full frame.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from annotator.core.annotation import Contour, Floats
from annotator.core.errors import InputError
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounding_box
from annotator.core.same_fish import SAME_FISH_OVERLAP, box_overlap
from annotator.core.video import RGB, Footage
from annotator.core.vision.propagation.follower import DOUBTFUL, FishFollower


@dataclass(frozen=True, eq=False)
class MarkedFish:
    """A fish on one frame, as a person marked it."""

    frame: int
    box: Floats
    contour: Contour | None = None


@dataclass(frozen=True, eq=False)
class PropagatedStep:
    """A fish on one frame, as propagation found it."""

    frame: int
    box: Floats  # the contour's bounds if the sighting had a contour, else as loose as its box was drawn
    contour: Contour
    certainty: float  # 0-1
    doubtful: bool


MAX_SIDE = 960
STRETCH = 500  # frames that share one background
SAMPLES = 13
FEWEST_KEYFRAMES = 7
REACH = 1500  # frames either side within which keyframes still show the same scene
DECODED_STRETCH = 250  # frames decoded for a background where keyframes are too few
FIRST_BLOCK, LARGEST_BLOCK = 12, 48


class FrameSource:
    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        shrink = min(1, MAX_SIDE / max(footage.size))
        width, height = (max(1, round(side * shrink)) for side in footage.size)
        self._size = (width, height) if shrink < 1 else None
        self._backgrounds = lru_cache(maxsize=8)(self._median_background)
        self.zoom: Floats = np.array([width, height]) / footage.size  # from the full frame to these pictures

    def frames(self, first: int, last: int) -> Iterator[tuple[int, RGB]]:
        """The frames from `first` to `last`, both included. They run backward if `last` is the earlier."""
        if first <= last:
            yield from self._footage.read(range(first, last + 1), self._size)
            return
        # Video only decodes forward. Blocks start small, so that the first results come soon.
        block = FIRST_BLOCK
        while first >= last:
            low = max(last, first - block + 1)
            yield from reversed(list(self._footage.read(range(low, first + 1), self._size)))
            first, block = low - 1, min(2 * block, LARGEST_BLOCK)

    def background(self, frame: int) -> RGB:
        return self._backgrounds(frame // STRETCH)

    def _median_background(self, stretch: int) -> RGB:
        pictures = [
            picture for _, picture in self._footage.read(self._background_frames(stretch), self._size)
        ]
        return np.sort(pictures, axis=0)[len(pictures) // 2]

    def _background_frames(self, stretch: int) -> list[int]:
        """The frames whose median is a stretch's background.

        Keyframes are used where there are enough, because each needs only one frame to be decoded.
        """
        first, stop = stretch * STRETCH, min((stretch + 1) * STRETCH, len(self._footage))
        middle = (first + stop) // 2
        keyframes = self._footage.keyframes
        near = keyframes[np.argsort(np.abs(keyframes - middle), kind="stable")]
        near = near[np.abs(near - middle) <= REACH]
        pool = np.sort(near[: max(SAMPLES, np.count_nonzero(np.abs(near - middle) <= STRETCH / 2))])
        if len(pool) < FEWEST_KEYFRAMES:
            pool = np.arange(max(0, min(first, stop - DECODED_STRETCH)), stop)[:DECODED_STRETCH]
        picks = np.linspace(0, len(pool) - 1, min(SAMPLES, len(pool))).round().astype(int)
        return [int(frame) for frame in pool[picks]]


PATIENCE = 5  # frames in a row without the fish, after which it is lost


class Propagator:
    """Follows fish through one video. Keep it while the video is in use, since it caches backgrounds."""

    def __init__(self, footage: Footage) -> None:
        self._footage = footage
        self._stage = FrameSource(footage)

    def follow(self, start: MarkedFish, until: int) -> Iterator[PropagatedStep]:
        """Follow the fish from `start` to the frame `until`, forward or backward. It stops early if lost."""
        self._check(start)
        return self._steps(start, min(max(until, 0), len(self._footage) - 1))

    def refit(self, a: MarkedFish, b: MarkedFish) -> Iterator[PropagatedStep]:
        """Find the fish on every frame strictly between two marked frames, in rising order."""
        a, b = sorted((a, b), key=lambda each: each.frame)
        forward, backward = self.follow(a, b.frame), self.follow(b, a.frame)
        return merge_passes(a, b, forward, backward) if b.frame - a.frame > 1 else iter(())

    def _check(self, sighting: MarkedFish) -> None:
        if not 0 <= sighting.frame < len(self._footage):
            raise InputError(
                f"there is no frame {sighting.frame}: the video has frames 0 to {len(self._footage) - 1}"
            )
        corner, size = sighting.box[:2], sighting.box[2:]
        if not np.isfinite(sighting.box).all() or (size <= 0).any():
            raise InputError("a point cannot be followed: draw a box or a contour round the fish")
        if (corner >= self._footage.size).any() or (corner + size <= 0).any():
            raise InputError("the box lies outside the picture, so there is nothing to follow")

    def _steps(self, start: MarkedFish, until: int) -> Iterator[PropagatedStep]:
        stage, zoom, size = self._stage, self._stage.zoom, self._footage.size
        frames = stage.frames(start.frame, until)
        _, picture = next(frames)
        contour = None if start.contour is None else start.contour * zoom
        follower = FishFollower(start.box * np.tile(zoom, 2), contour, picture, stage.background(start.frame))
        held: list[
            PropagatedStep
        ] = []  # guesses are given only once the fish is seen again, so no track ends on one
        for frame, picture in frames:
            fix = follower.step(picture, stage.background(frame))
            outline = (fix.contour / zoom).clip(0, size)
            corners = np.cumsum(fix.box.reshape(2, 2), axis=0) / zoom
            box = bounding_box(corners.clip(0, size) if start.contour is None else outline)
            held.append(PropagatedStep(frame, box, outline, fix.certainty, fix.certainty < DOUBTFUL))
            if fix.seen:
                yield from held
                held.clear()
            elif len(held) >= PATIENCE:
                return


ASTRAY = 0.1  # the weight left to a pass that reached the other sighting's frame and missed it


def merge_passes(
    a: MarkedFish, b: MarkedFish, forward: Iterator[PropagatedStep], backward: Iterator[PropagatedStep]
) -> Iterator[PropagatedStep]:
    """Merge the two passes on the frames strictly between `a` and the later `b`.

    Frames that neither pass reached are interpolated.
    """
    back = {step.frame: step for step in backward}
    arrival = back.pop(a.frame, None)
    trust = 1.0
    if arrival is not None:
        trust = 1 / ASTRAY if box_overlap(arrival.box, a.box) > SAME_FISH_OVERLAP else ASTRAY
    outlined = a.contour is not None and b.contour is not None
    resumes = min(back, default=b.frame)

    last: MarkedFish | PropagatedStep = a
    for step in forward:
        if step.frame == b.frame:
            break
        share = (step.frame - a.frame) / (b.frame - a.frame)
        other = back.get(step.frame)
        last = step if other is None else _merge_steps(step, other, share, trust, outlined)
        yield last
    yield from _interpolate_steps(last, back.get(resumes, b), outlined)
    yield from (back[frame] for frame in range(max(resumes, last.frame + 1), b.frame))


def _merge_steps(
    ahead: PropagatedStep, back: PropagatedStep, share: float, trust: float, outlined: bool
) -> PropagatedStep:
    """Choose between, or blend, the two passes' results on one frame.

    `share` is how far along the frame lies, from 0 where `ahead` started to 1 where `back` started.
    """
    if box_overlap(ahead.box, back.box) <= SAME_FISH_OVERLAP:
        chosen = back if trust * share * back.certainty > (1 - share) * ahead.certainty else ahead
        return replace(chosen, certainty=chosen.certainty / 2, doubtful=True)
    chosen = back if share * back.certainty > (1 - share) * ahead.certainty else ahead
    return chosen if outlined else replace(chosen, box=ahead.box + share * (back.box - ahead.box))


def _interpolate_steps(
    a: MarkedFish | PropagatedStep, b: MarkedFish | PropagatedStep, outlined: bool
) -> Iterator[PropagatedStep]:
    frames = range(a.frame + 1, b.frame)
    shares = (np.array(frames) - a.frame) / max(b.frame - a.frame, 1)
    shapes = contours.interpolate_contours(_contour_or_box(a), _contour_or_box(b), shares) if frames else ()
    for frame, share, shape in zip(frames, shares, shapes, strict=True):
        box = bounding_box(shape) if outlined else a.box + share * (b.box - a.box)
        yield PropagatedStep(frame, box, shape, 0, doubtful=True)


def _contour_or_box(end: MarkedFish | PropagatedStep) -> Contour:
    return contours.box_to_contour(end.box) if end.contour is None else end.contour
