"""The surroundings of a box, resampled so that every fish has the same size and the work is the same."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats
from annotator.core.video import RGB

Map = NDArray[np.float32]

BOX = 32  # cells across the box
SIDE = 3 * BOX  # cells across the window, which has the box at its middle
MIDDLE = np.s_[BOX : 2 * BOX, BOX : 2 * BOX]
NOISE_FLOOR = 4.0  # of 255


@dataclass(frozen=True, eq=False)
class Window:
    corner: Floats  # in the picture
    cell: Floats  # width and height of a cell, in the picture
    colours: NDArray[np.uint8]  # luma and two chromas
    change: Map  # how far each cell is from the background, over what is usual in this window
    in_picture: Map  # 1 inside the picture, 0 beyond its edge

    @classmethod
    def around(cls, box: Floats, picture: RGB, background: RGB) -> Self:
        corner, cell = box[:2] - box[2:], box[2:] / BOX
        colours, behind = (_cut(each, corner, cell) for each in (picture, background))
        x, y = (corner + cell * (np.arange(SIDE)[:, None] + 0.5)).T
        height, width = picture.shape[:2]
        in_picture = np.outer((y >= 0) & (y <= height), (x >= 0) & (x <= width)).astype(np.float32)
        difference = cv2.GaussianBlur(colours.astype(np.float32) - behind, (3, 3), 0)
        difference -= np.median(difference[::6, ::6].reshape(-1, 3), axis=0)  # flicker and exposure
        distance = np.sqrt(np.square(difference) @ np.array([1, 4, 4], np.float32))
        change = distance / np.float32(NOISE_FLOOR + np.median(distance[::6, ::6]))
        return cls(corner, cell, colours, change, in_picture)

    def to_picture(self, points: Floats) -> Floats:
        return self.corner + points * self.cell

    def to_cells(self, points: Floats) -> Floats:
        return (points - self.corner) / self.cell


def shifted(values: Map, by: Floats) -> Map:
    move = np.column_stack([np.eye(2), by])
    return np.asarray(cv2.warpAffine(values, move, (SIDE, SIDE)), np.float32)


def _cut(picture: RGB, corner: Floats, cell: Floats) -> NDArray[np.uint8]:
    place = np.column_stack([np.diag(cell), corner + cell / 2 - 0.5])  # OpenCV counts from pixel centres
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    cut = cv2.warpAffine(picture, place, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.cvtColor(cut, cv2.COLOR_RGB2YCrCb), np.uint8)
