"""What every outliner takes and returns, the region of the picture that it works on, and the way from its
mask to a contour.

The contour obeys every click, even where the outliner's method would not.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Bools, Contour, Floats, Ints
from annotator.core.errors import InputError
from annotator.core.video.reader import RGB
from annotator.core.vision.tracing import trace_mask

Point = tuple[float, float]
Box = tuple[float, float, float, float]
MAX_CLICKS = 64


@dataclass(frozen=True)
class OutlinePrompt:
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
    def opening(self) -> "OutlinePrompt":
        """The box or the first click, which the other clicks correct."""
        return OutlinePrompt(tuple(self.include[:1])) if self.box is None else OutlinePrompt(box=self.box)

    def clip_to(self, picture: RGB) -> "OutlinePrompt | None":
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
        return OutlinePrompt(include, exclude, box) if include or box else None


@dataclass(frozen=True, eq=False)
class FishOutline:
    contour: Contour
    certainty: float  # 0 to 1


class Outliner(Protocol):
    def outline(self, picture: RGB, prompt: OutlinePrompt, key: Hashable | None = None) -> FishOutline | None:
        """Outline the fish that the prompt points at, or return None if nothing is found.

        `key` identifies the picture, so that work on it can be reused.
        """


MIN_SIDE = 16


@dataclass(frozen=True)
class PictureRegion:
    """A rectangle of whole pixels inside the picture. It is resampled to a square, whatever its shape."""

    x: int
    y: int
    w: int
    h: int

    @classmethod
    def around(cls, picture: RGB, centre: Floats, sides: Floats | float) -> Self:
        """A region of this size around `centre`, moved to fit in the picture, and cut if it is too large."""
        limit = np.array(picture.shape[1::-1])
        size = np.minimum(np.maximum(np.round(sides), MIN_SIDE), limit)
        low = np.round(centre - size / 2).clip(0, limit - size)
        return cls(*map(int, low), *map(int, size))

    @property
    def size(self) -> Floats:
        return np.array([self.w, self.h], np.float64)

    def cut(self, picture: RGB, side: int) -> RGB:
        part = picture[self.y : self.y + self.h, self.x : self.x + self.w]
        how = cv2.INTER_AREA if min(self.w, self.h) > side else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(part, (side, side), interpolation=how), np.uint8)

    def to_shares(self, points: Floats) -> Floats:
        """Picture coordinates as shares of the region's width and height."""
        return (points - (self.x, self.y)) / self.size

    def contains(self, points: Floats) -> Bools:
        return np.abs(self.to_shares(points) - 0.5).max(axis=1) <= 0.5

    def cells(self, points: Floats, side: int) -> tuple[Ints, Ints]:
        """The rows and columns under these points, in a square of `side` pixels."""
        columns, rows = (self.to_shares(points) * side).astype(np.int64).clip(0, side - 1).T
        return rows, columns

    def contour(self, mask: NDArray) -> Contour | None:
        ring = trace_mask(mask)
        return None if ring is None else ring / len(mask) * self.size + (self.x, self.y)


CLICK_RADIUS = (
    0.12  # the radius that a click settles outright, as a share of the square root of the fish's area
)


def contour_with_clicks(
    mask: NDArray[np.uint8], region: PictureRegion, prompt: OutlinePrompt
) -> Contour | None:
    """The contour of a region's mask, with the included clicks inside it and the excluded ones outside."""
    if not mask.any():
        return None
    mask, radius = mask.copy(), max(3, round(CLICK_RADIUS * mask.sum() ** 0.5))
    for click in _click_pixels(prompt.inside, region, len(mask)):
        _bridge_to_click(mask, click, radius)
    for click in _click_pixels(prompt.outside, region, len(mask)):
        _notch_to_click(mask, click, radius)
    return region.contour(mask)


def _click_pixels(clicks: Floats, region: PictureRegion, side: int) -> list[tuple[int, int]]:
    rows, columns = region.cells(clicks[region.contains(clicks)], side)
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


def _bridge_to_click(mask: NDArray[np.uint8], click: tuple[int, int], radius: int) -> None:
    """Draw a bridge from the click to the mask's largest part, unless the click is already well inside it."""
    body = _largest_ring(mask)
    if cv2.pointPolygonTest(body, click, measureDist=True) < radius / 3:
        cv2.line(mask, click, _nearest_vertex(body, click), (1,), 2 * radius)


def _notch_to_click(mask: NDArray[np.uint8], click: tuple[int, int], radius: int) -> None:
    """Cut a notch from the nearest edge to the click, because a contour cannot have a hole."""
    if (
        mask.any()
        and cv2.pointPolygonTest(body := _largest_ring(mask), click, measureDist=True) > -radius / 3
    ):
        cv2.line(mask, click, _nearest_vertex(body, click), (0,), 2 * radius)


def _largest_ring(mask: NDArray[np.uint8]) -> NDArray:
    rings, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(rings, key=cv2.contourArea).reshape(-1, 2)


def _nearest_vertex(ring: NDArray, point: tuple[int, int]) -> list[int]:
    return ring[np.linalg.norm(ring - point, axis=1).argmin()].tolist()
