"""The pictures that a follower looks at: frames in either direction, and the scene without its fish."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from annotator.core.annotation import Floats
from annotator.core.video import RGB, Footage

MAX_SIDE = 960
STRETCH = 500  # frames that share one background
SAMPLES = 13
FEWEST_KEYFRAMES = 7
REACH = 1500  # frames either side within which keyframes still show the same scene
DECODED_STRETCH = 250  # frames decoded for a background where keyframes are too few
FIRST_BLOCK, LARGEST_BLOCK = 12, 48


class Stage:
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
        keyframes = self._footage.index.keyframes
        near = keyframes[np.argsort(np.abs(keyframes - middle), kind="stable")]
        near = near[np.abs(near - middle) <= REACH]
        pool = np.sort(near[: max(SAMPLES, np.count_nonzero(np.abs(near - middle) <= STRETCH / 2))])
        if len(pool) < FEWEST_KEYFRAMES:
            pool = np.arange(max(0, min(first, stop - DECODED_STRETCH)), stop)[:DECODED_STRETCH]
        picks = np.linspace(0, len(pool) - 1, min(SAMPLES, len(pool))).round().astype(int)
        return [int(frame) for frame in pool[picks]]
