"""What every outliner takes and returns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from annotator.core.annotation import Contour, Floats
from annotator.core.errors import InputError
from annotator.core.video.reader import RGB

Point = tuple[float, float]
Box = tuple[float, float, float, float]
MAX_CLICKS = 64


@dataclass(frozen=True)
class Prompt:
    """Clicks on the fish and off it, each in the order made, and a box (x, y, w, h) around it."""

    include: Sequence[Point] = ()
    exclude: Sequence[Point] = ()
    box: Box | None = None

    def __post_init__(self) -> None:
        if self.box is None and not len(self.include):
            raise InputError("click on the fish, or draw a box around it")
        if len(self.include) + len(self.exclude) > MAX_CLICKS:
            raise InputError(f"an outline takes at most {MAX_CLICKS} clicks")
        if not all(np.isfinite(part).all() for part in (self.include, self.exclude, self.corners)):
            raise InputError("clicks and boxes must be finite numbers")
        if self.box is not None and min(self.box[2:]) <= 0:
            raise InputError("the box has no area")

    @property
    def corners(self) -> Floats:
        """The box's top left and bottom right, or no rows."""
        return np.array(() if self.box is None else self.box, np.float64).reshape(-1, 2).cumsum(axis=0)

    @property
    def inside(self) -> Floats:
        return np.array(self.include, np.float64).reshape(-1, 2)

    @property
    def outside(self) -> Floats:
        return np.array(self.exclude, np.float64).reshape(-1, 2)

    @property
    def opening(self) -> "Prompt":
        """The box or the first click, which the other clicks correct."""
        return Prompt(tuple(self.include[:1])) if self.box is None else Prompt(box=self.box)

    def clip_to(self, picture: RGB) -> "Prompt | None":
        """The part of the prompt that lies on the picture, or None if that points at nothing."""
        size = np.array(picture.shape[1::-1])
        include, exclude = (
            tuple((x, y) for x, y in clicks if 0 <= x <= size[0] and 0 <= y <= size[1])
            for clicks in (self.include, self.exclude)
        )
        box = None
        if self.box is not None:
            low, high = self.corners.clip(0, size)
            if (high > low).all():
                box = (low[0], low[1], high[0] - low[0], high[1] - low[1])
        return Prompt(include, exclude, box) if include or box else None


@dataclass(frozen=True, eq=False)
class Outline:
    contour: Contour
    certainty: float  # 0 to 1


class Outliner(Protocol):
    def outline(self, picture: RGB, prompt: Prompt, key: Hashable | None = None) -> Outline | None:
        """Outline the fish that the prompt points at, or return None if nothing is found.

        `key` identifies the picture, so that work on it can be reused.
        """
