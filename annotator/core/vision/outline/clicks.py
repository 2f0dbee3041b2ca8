"""A click has the last word, even where the method would not take it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Contour, Floats
from annotator.core.vision.outline.region import Region
from annotator.core.vision.outline.values import Prompt

DAB = 0.12  # the radius that a click settles outright, as a share of the square root of the fish's area


def obedient_contour(mask: NDArray[np.uint8], region: Region, prompt: Prompt) -> Contour | None:
    """The contour of a region's mask, with the included clicks inside it and the excluded ones outside."""
    if not mask.any():
        return None
    mask, radius = mask.copy(), max(3, round(DAB * mask.sum() ** 0.5))
    for click in _pixels(prompt.inside, region, len(mask)):
        _join(mask, click, radius)
    for click in _pixels(prompt.outside, region, len(mask)):
        _notch(mask, click, radius)
    return region.contour(mask)


def _pixels(clicks: Floats, region: Region, side: int) -> list[tuple[int, int]]:
    rows, columns = region.cells(clicks[region.contains(clicks)], side)
    return list(zip(columns.tolist(), rows.tolist(), strict=True))


def _join(mask: NDArray[np.uint8], click: tuple[int, int], radius: int) -> None:
    """Draw a bridge from the click to the mask's largest part, unless the click is already well inside it."""
    body = _body(mask)
    if cv2.pointPolygonTest(body, click, measureDist=True) < radius / 3:
        cv2.line(mask, click, _nearest(body, click), (1,), 2 * radius)


def _notch(mask: NDArray[np.uint8], click: tuple[int, int], radius: int) -> None:
    """Cut a notch from the nearest edge to the click, because a contour cannot have a hole."""
    if mask.any() and cv2.pointPolygonTest(body := _body(mask), click, measureDist=True) > -radius / 3:
        cv2.line(mask, click, _nearest(body, click), (0,), 2 * radius)


def _body(mask: NDArray[np.uint8]) -> NDArray:
    rings, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(rings, key=cv2.contourArea).reshape(-1, 2)


def _nearest(ring: NDArray, point: tuple[int, int]) -> list[int]:
    return ring[np.linalg.norm(ring - point, axis=1).argmin()].tolist()
