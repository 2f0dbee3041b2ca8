"""Renders heaps of spheres with a depth buffer. Rows are x, y, z, radius in pixels, then red, green, blue."""

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.demo.paint import Picture, blur, ramp

NOTHING = -1e5
_INDEX_BITS = 22
_DEPTH_STEPS = 64


def splat(spheres: Floats, width: int, height: int) -> tuple[Picture, Ints]:
    """At each pixel, the depth of the nearest surface (or `NOTHING`) and the row of its sphere."""
    # Depth and row share one integer, so that one maximum settles both.
    nearest = np.full(width * height + 1, int(NOTHING * _DEPTH_STEPS) << _INDEX_BITS)
    reaches = np.ceil(spheres[:, 3]).astype(int)
    for reach in np.unique(reaches):
        rows = np.flatnonzero(reaches == reach)
        x, y, z, radius = spheres[rows, :4].T[..., None, None].astype(np.float32)
        span = np.arange(-reach, reach + 1, dtype=np.float32)
        across, down = np.round(x) + span, np.round(y) + span[:, None]
        bulge = radius**2 - (across - x) ** 2 - (down - y) ** 2
        hit = (bulge > 0) & ((across >= 0) & (across < width)) & ((down >= 0) & (down < height))
        pixels = np.where(hit, down.astype(int) * width + across.astype(int), width * height)
        depth = ((z + np.sqrt(np.abs(bulge))) * _DEPTH_STEPS).astype(np.int64)
        np.maximum.at(nearest, pixels.ravel(), (depth << _INDEX_BITS | rows[:, None, None]).ravel())
    packed = nearest[:-1].reshape(height, width)
    return (packed >> _INDEX_BITS).astype(np.float32) / _DEPTH_STEPS, packed & (1 << _INDEX_BITS) - 1


def lighting(depth: Picture, unit: float) -> tuple[Picture, Picture]:
    """How bright each pixel is under a high sun, and how much it faces up. `unit` is the frame's height."""
    slope_y, slope_x = (np.clip(slope, -3, 3) for slope in np.gradient(depth))
    facing = (0.82 * slope_y + 0.28 * slope_x + 0.5) / np.sqrt(1 + slope_x**2 + slope_y**2)
    light = 0.42 + 0.85 * np.maximum(facing, 0)
    # Whatever lies behind its surroundings is in a crevice, and darker.
    for reach, strength in ((0.005, 0.36), (0.02, 0.42)):
        light *= 1 - strength * ramp(blur(depth, reach * unit) - depth, 0, 1.6 * reach * unit)
    return light, ramp(facing, 0.35, 0.95)
