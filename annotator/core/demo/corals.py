"""Grows each coral as a heap of small spheres, and renders such heaps with a depth buffer.

The rows that are rendered are x, y, z and radius in pixels, then red, green and blue.
"""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from annotator.core.annotation import Floats, Ints
from annotator.core.demo.paint import Picture, fast_blur, smooth_step

# A colony is an array of rows x, y, z, radius, pallor. It is about 1 in radius and stands on the origin, with
# y down and z towards the camera. Pallor runs from 0 in old, shaded parts to 1 at growing tips.


_UP = np.array([0, -1.0, 0])


def _spheres(centres: Floats, radius: ArrayLike, pallor: ArrayLike) -> Floats:
    shape = centres.shape[:-1]
    return np.column_stack(
        [
            centres.reshape(-1, 3),
            np.broadcast_to(radius, shape).ravel(),
            np.broadcast_to(pallor, shape).ravel(),
        ]
    )


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _sunflower(count: int) -> tuple[Floats, Floats]:
    """Evenly spread points, as a share of the area passed and an angle."""
    return (np.arange(count) + 0.5) / count, np.arange(count, dtype=np.float64) * 2.399963


def _dome(count: int) -> Floats:
    share, angle = _sunflower(count)
    rise = 1 - 1.25 * share
    out = np.sqrt(1 - rise**2)
    points = np.column_stack([out * np.cos(angle), -rise, out * np.sin(angle)])
    return points[points[:, 2] > -0.3]


def _branches(
    rng: Generator, stems: int, forks: int, radius: float, spread: tuple[float, ...], steps: int
) -> Floats:
    starts = np.zeros((stems, 3))
    headings = _unit(
        _UP + np.linspace(-1.1, 1.1, stems)[:, None] * (1, 0, 0) + rng.normal(0, spread, (stems, 3)) / 2
    )
    along = np.linspace(0, 1, steps)[:, None]
    parts = []
    for level in range(forks):
        shoots = headings * rng.uniform(0.6, 1.3, (len(starts), 1)) * 1.75 / forks * 0.86**level
        age = (level + along) / forks
        parts.append(_spheres(starts + shoots * along[..., None], radius * (1 - 0.55 * age), age**3))
        starts = np.repeat(starts + shoots, 2, axis=0)
        headings = _unit(np.repeat(headings, 2, axis=0) + rng.normal(0, spread, starts.shape) + _UP * 0.18)
    return np.vstack(parts)


def grow_staghorn(rng: Generator) -> Floats:
    return _branches(rng, 9, 4, 0.075, (0.5, 0.25, 0.45), 10)


def grow_sea_fan(rng: Generator) -> Floats:
    return _branches(rng, 6, 7, 0.017, (0.42, 0.3, 0.03), 14)


def grow_cauliflower(rng: Generator) -> Floats:
    heads = _dome(120)
    heads = (
        (heads + rng.normal(0, 0.04, heads.shape)) * rng.uniform(0.72, 0.9, (len(heads), 1)) * (1, 0.85, 1)
    )
    out = np.linspace(0.65, 1, 5)[:, None]
    return np.vstack([(0, 0, 0, 0.52, 0), _spheres(heads * out[..., None], 0.075, out**6)])


def grow_brain_coral(rng: Generator) -> Floats:
    points = _dome(5000)
    # Waves of one length in many directions add up to a maze.
    maze = np.sin(points @ _unit(rng.normal(size=(14, 3))).T * 26 + rng.uniform(0, 7, 14)).sum(axis=1)
    return np.vstack([(0, 0, 0, 0.75, 0), _spheres(points[maze > 0.3] * 0.75, 0.036, 0.8)])


def grow_table_coral(rng: Generator) -> Floats:
    share, angle = _sunflower(800)
    parts = [
        _spheres(np.linspace(0, 0.45, 6)[:, None] * _UP, np.linspace(0.2, 0.3, 6), 0)
        + np.array([0, 0.12, 0, 0, 0])
    ]
    for width, height in ((1.25, 0.28), (0.85, 0.66)):
        lobes = (
            1 + 0.09 * np.sin(3 * angle + rng.uniform(0, 7)) + 0.05 * np.sin(8 * angle + rng.uniform(0, 7))
        )
        x, z = width * np.sqrt(share) * lobes * (np.cos(angle), np.sin(angle))
        y = 0.24 * z + rng.uniform(-0.1, 0.1) * x - height - 0.08 * share + rng.normal(0, 0.01, len(x))
        parts.append(
            _spheres(np.column_stack([x + rng.uniform(-0.2, 0.2), y, z]), 0.045 * width, 0.2 + 0.8 * share**5)
        )
    return np.vstack(parts)


def grow_tube_sponge(rng: Generator) -> Floats:
    up, angle = np.meshgrid(np.linspace(0, 1, 26), np.linspace(0, 2 * np.pi, 18))
    parts = []
    for lean in np.linspace(-0.45, 0.45, 4):
        x, z = (0.08 + 0.07 * np.sqrt(up)) * (np.cos(angle), np.sin(angle))
        y = 0.55 * z - up * rng.uniform(0.7, 1.45)
        wall = np.stack([x + lean * (0.4 + up**0.7), y, z + rng.uniform(-0.2, 0.2)], axis=-1)
        pallor = np.where(up == 1, 1, 0.55 * up * (z > 0))
        parts.append(_spheres(wall + rng.normal(0, 0.005, wall.shape), 0.045, pallor))
    return np.vstack(parts)


def grow_anemone(rng: Generator) -> Floats:
    roots = _dome(190)
    along = np.linspace(0, 1, 28)[:, None, None]
    curl = rng.normal(0, 0.13, roots.shape) + _UP * 0.25
    arms = roots * (0.55, 0.2, 0.5) + roots * along * rng.uniform(0.4, 0.6, (len(roots), 1)) + curl * along**2
    return _spheres(arms, 0.042 - 0.008 * along[..., 0], along[..., 0] ** 3)


def grow_sea_whips(rng: Generator) -> Floats:
    along = np.linspace(0, 1, 110)[:, None]
    lean, height, kink = rng.uniform((-0.7, 1.1, 0), (0.7, 2.1, 7), (16, 3)).T
    x = lean * along**0.65 + 0.04 * np.sin(6 * along + kink) * along
    stems = np.stack([x, -height * along, np.broadcast_to(kink / 20, x.shape)], axis=-1)
    return _spheres(stems + rng.normal(0, 0.005, stems.shape), 0.027 - 0.008 * along, along**1.5)


NO_SURFACE = -1e5
_INDEX_BITS = 22
_DEPTH_STEPS = 64


def render_spheres(spheres: Floats, width: int, height: int) -> tuple[Picture, Ints]:
    """At each pixel, the depth of the nearest surface (or `NO_SURFACE`) and the row of its sphere."""
    # Depth and row share one integer, so that one maximum settles both.
    nearest = np.full(width * height + 1, int(NO_SURFACE * _DEPTH_STEPS) << _INDEX_BITS)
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


def light_surface(depth: Picture, unit: float) -> tuple[Picture, Picture]:
    """How bright each pixel is under a high sun, and how much it faces up. `unit` is the frame's height."""
    slope_y, slope_x = (np.clip(slope, -3, 3) for slope in np.gradient(depth))
    facing = (0.82 * slope_y + 0.28 * slope_x + 0.5) / np.sqrt(1 + slope_x**2 + slope_y**2)
    light = 0.42 + 0.85 * np.maximum(facing, 0)
    # Whatever lies behind its surroundings is in a crevice, and darker.
    for reach, strength in ((0.005, 0.36), (0.02, 0.42)):
        light *= 1 - strength * smooth_step(fast_blur(depth, reach * unit) - depth, 0, 1.6 * reach * unit)
    return light, smooth_step(facing, 0.35, 0.95)
