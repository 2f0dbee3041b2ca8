"""What moves in the scene besides fish: light shafts, caustics, soft coral and drifting specks."""

from functools import cache

import cv2
import numpy as np

from annotator.core.demo import seabed
from annotator.core.demo.paint import Frame, Picture, grid, overlay, ramp, resized, rgb, sample

_TILE = 192
_SPECKS = 110


@cache
def _caustic_tile() -> Picture:
    """A repeating net of bright lines: the wavy borders between cells around scattered points."""
    x, y = (axis * (2 * np.pi / _TILE) for axis in grid(_TILE, _TILE))
    x, y = x + 0.13 * np.sin(4 * y + np.sin(3 * x)), y + 0.13 * np.sin(5 * x + np.sin(2 * y))
    lattice = np.stack(grid(5, 5)).reshape(2, -1) + np.random.default_rng(0).uniform(0, 0.8, (2, 25))
    centres = (lattice * (2 * np.pi / 5)).astype(np.float32)
    gaps = [
        np.abs((axis[..., None] - at + np.pi) % (2 * np.pi) - np.pi)
        for axis, at in zip((x, y), centres, strict=True)
    ]
    distances = np.sort(np.hypot(gaps[0], gaps[1]))
    return np.exp((distances[..., 0] - distances[..., 1]) * 7).astype(np.float32)


def _bytes(picture: Picture) -> Frame:
    return np.asarray(cv2.convertScaleAbs(picture, alpha=255), np.uint8)


class Scenery:
    """Everything behind the fish, at any moment."""

    def __init__(self, rng: np.random.Generator, width: int, height: int) -> None:
        self._size = width, height
        self.seabed = seabed.build(rng, width, height)
        x, y = grid(width, height)
        x, y = x / height, y / height
        vignette = 1 - 0.3 * ramp(np.hypot(x * height / width - 0.5, (y - 0.4) * 0.75), 0.3, 0.8)
        still = self.seabed.picture * vignette[..., None]
        self._still = _bytes(still)
        surface = ramp(y, 0.2, -0.05)[..., None] * rgb("4c3d29")
        self._glint = _bytes((still * 0.75 + 0.22) * self.seabed.sunlit[..., None] + surface)

        # Light is soft, so it is worked out at a third of the size.
        x, y = (resized(axis, width // 3 + 1, height // 3 + 1) for axis in (x, y))
        distance = 1 / (np.abs(y - 0.36) + 0.12)
        self._floor = (x - width / height / 2) * distance * 120, distance * 330
        sun = rng.uniform(0.3, 0.7) * width / height
        self._bearing = np.arctan2(x - sun, y + 0.55)
        self._beam = ramp(y, 0.95, -0.25) * np.exp(-2.2 * self._bearing**2)
        self._shafts = rng.uniform((9, -0.7, 0), (55, 0.7, 7), (7, 3)).tolist()
        self._specks = rng.random((4, _SPECKS))

    def frame_at(self, time: float) -> Frame:
        frame = self._lit_seabed(time)
        for number, coral in enumerate(self.seabed.soft_corals):
            x, y = grid(*coral.picture.shape[1::-1])
            swell = np.sin(1.3 * time + number * 0.8 + (y * 7 + x * 9) / self._size[1])
            swayed = sample(coral.picture, x + coral.give * swell, y, cv2.BORDER_REFLECT)
            overlay(frame, swayed, coral.left, coral.top)
        self._draw_specks(frame, time)
        return frame

    def _lit_seabed(self, time: float) -> Frame:
        x, y = self._floor
        tile = _caustic_tile()
        one = sample(tile, x + 9 * time, y + 6 * time, cv2.BORDER_WRAP)
        other = sample(tile, y * 0.8 - 8 * time, x * 0.8 - 7 * time, cv2.BORDER_WRAP)
        net = cv2.resize(_bytes(0.5 * one + 0.3 * other + 0.7 * one * other), self._size)
        caustics = cv2.multiply(self._glint, cv2.cvtColor(net, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        waves = sum(
            np.sin(self._bearing * pitch + (speed * time + phase)) for pitch, speed, phase in self._shafts
        )
        beam = self._beam * (0.25 + 0.75 * ramp(waves, -1.5, 4.5))
        shafts = cv2.resize(_bytes(np.dstack([beam * 0.4, beam * 0.36, beam * 0.24])), self._size)
        return np.asarray(cv2.add(cv2.add(self._still, caustics), shafts), np.uint8)

    def _draw_specks(self, frame: Frame, time: float) -> None:
        width, height = self._size
        across, down, nearness, phase = self._specks
        x = (across + time * (0.004 + 0.012 * nearness)) % 1 * (width - 2)
        y = (down + 0.004 * time + 0.008 * np.sin(time + 7 * phase)) % 1 * (height - 2)
        glow = (0.15 + 0.75 * nearness**3) * min(1, height / 540) ** 2
        # Sharing a speck among four pixels lets it glide between them.
        for right, below in np.ndindex(2, 2):
            rows, columns = y.astype(int) + below, x.astype(int) + right
            share = glow * np.abs(1 - right - x % 1) * np.abs(1 - below - y % 1)
            frame[rows, columns] += ((255 - frame[rows, columns]) * share[:, None]).astype(np.uint8)
