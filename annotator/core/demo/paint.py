"""Small painting tools. Pictures are float32 RGB from 0 to 1 until they become frames."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Picture = NDArray[np.floating]
Frame = NDArray[np.uint8]


def hex_colour(code: str) -> Picture:
    return np.frombuffer(bytes.fromhex(code), np.uint8).astype(np.float32) / 255


def smooth_step(values: ArrayLike, low: float, high: float) -> Picture:
    """A smooth step that is 0 at `low` and eases to 1 at `high`."""
    t = np.clip((np.asarray(values, np.float32) - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def mix_colours(under: Picture, over: Picture, amount: Picture) -> Picture:
    return under + (over - under) * amount[..., None]


def fast_blur(picture: Picture, sigma: float) -> Picture:
    """A nearly Gaussian blur, whose cost does not grow with `sigma`."""
    side = 2 * round(sigma * 1.2) + 1
    return np.asarray(cv2.blur(cv2.blur(picture, (side, side)), (side, side)), np.float32)


def resize_picture(picture: Picture, width: int, height: int) -> Picture:
    method = cv2.INTER_AREA if height < len(picture) else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, (width, height), interpolation=method), np.float32)


def sample_picture(picture: Picture, x: Picture, y: Picture, border: int = cv2.BORDER_CONSTANT) -> Picture:
    columns, rows = np.asarray(x, np.float32), np.asarray(y, np.float32)
    return np.asarray(cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, borderMode=border), np.float32)


def pixel_grid(width: int, height: int) -> tuple[Picture, Picture]:
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    return x, y


def smooth_noise(rng: np.random.Generator, width: int, height: int, across: int, down: int) -> Picture:
    """Smooth noise of about unit spread, with that many bumps across and down."""
    return resize_picture(rng.standard_normal((down, across), np.float32), width, height)


def overlay_patch(frame: Frame, patch: Picture, left: int, top: int) -> None:
    """Lay a premultiplied RGBA patch, which must lie inside the frame, over it."""
    under = frame[top : top + patch.shape[0], left : left + patch.shape[1]]
    clear = 1 - patch[..., 3]
    kept = under * cv2.merge([clear, clear, clear])
    under[:] = cv2.convertScaleAbs(cv2.scaleAdd(cv2.cvtColor(patch, cv2.COLOR_RGBA2RGB), 255, kept))
