"""A generated clip from a fixed camera on a reef."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from annotator.core.annotation import Annotation
from annotator.core.coverage import Coverage
from annotator.core.demo import fish
from annotator.core.demo.paint import Frame, Picture, blur, overlay, resized
from annotator.core.demo.swimming import Swimmer, cast
from annotator.core.demo.truth import tracks_of
from annotator.core.demo.water import Scenery

CAPTION = "Generated footage"
MIN_SIDE = 32


@dataclass(frozen=True)
class Reef:
    """A generated clip with about a dozen fish in view. The same arguments always give the same clip."""

    seed: int = 0
    frame_count: int = 200
    width: int = 960
    height: int = 540
    rate: float = 25

    def __post_init__(self) -> None:
        if min(self.size) < MIN_SIDE or self.frame_count < 1 or self.rate <= 0:
            raise ValueError(
                f"a reef needs a frame, a positive rate, and at least {MIN_SIDE} pixels each way"
            )

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def truth(self) -> Annotation:
        """Every fish on every frame. Nothing is rendered, so this is cheap even for a long clip."""
        return Annotation(tracks_of(self._swimmers, self.size), Coverage.whole(self.frame_count))

    def frames(self) -> Iterator[Frame]:
        """RGB pictures of shape (height, width, 3)."""
        return map(self.frame, range(self.frame_count))

    def frame(self, index: int) -> Frame:
        frame = self._scenery.frame_at(index / self.rate)
        for swimmer, skin in zip(self._swimmers, self._skins, strict=True):
            if swimmer.frames[0] <= index <= swimmer.frames[-1]:
                fish.draw(frame, swimmer, skin, index - swimmer.frames[0])
        return self._add_caption(frame)

    def background(self, index: int) -> Frame:
        """The frame as it would be with no fish."""
        return self._add_caption(self._scenery.frame_at(index / self.rate))

    def _add_caption(self, frame: Frame) -> Frame:
        overlay(frame, self._caption, 0, 0)
        return frame

    @cached_property
    def _swimmers(self) -> list[Swimmer]:
        return cast(np.random.default_rng([self.seed, 0]), self.frame_count, self.size, self.rate)

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(np.random.default_rng([self.seed, 1]), self.width, self.height)

    @cached_property
    def _skins(self) -> list[Picture]:
        return [
            fish.skin(swimmer, self._scenery.seabed.water[self.height // 3]) for swimmer in self._swimmers
        ]

    @cached_property
    def _caption(self) -> Picture:
        letters = np.zeros((100, 480), np.uint8)
        cv2.putText(letters, CAPTION, (36, 68), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 255, 2, cv2.LINE_AA)
        ink = letters.astype(np.float32) / 255
        opacity = np.maximum(ink, np.minimum(blur(ink, 4), 0.4))
        width = min(self.width // 2, max(100, self.width // 5))
        return resized(np.dstack([ink, ink, ink, opacity]), width, min(self.height, width * 100 // 480))
