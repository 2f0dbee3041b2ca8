"""Where each generated fish swims, and how it is drawn. A species is painted once, flat and side on, and then
drawn in any pose.

Positions are complex numbers, x + iy, in pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats, Ints
from annotator.core.demo import species as kinds
from annotator.core.demo.paint import (
    Frame,
    Picture,
    fast_blur,
    hex_colour,
    mix_colours,
    overlay_patch,
    pixel_grid,
    resize_picture,
    sample_picture,
    smooth_step,
)
from annotator.core.demo.species import BarMark, DemoSpecies, PatchMark

Points = NDArray[np.complexfloating]

_JOINT = 7.5
SPINE = np.arange(16) * _JOINT - 6  # joints along a fish, with room before the snout and behind the tail
_HEAD_ON = 0.2  # a fish that faces the camera is this share of its length wide

# Species, group size, and the share of the frame's height at which they swim.
_RESIDENTS = (
    (kinds.CLARKS_ANEMONEFISH, 2, 0.62),
    (kinds.HUMBUG, 2, 0.5),
    (kinds.RETICULATED_DASCYLLUS, 2, 0.4),
)
_VISITORS = (
    (kinds.OVAL_BUTTERFLYFISH, 2, 0.52),
    (kinds.SERGEANT, 3, 0.26),
    (kinds.BRUSHTAIL_TANG, 1, 0.38),
    (kinds.MIRROR_BUTTERFLYFISH, 1, 0.68),
    (kinds.SOLDIERFISH, 1, 0.33),
)


@dataclass(frozen=True, eq=False)
class Swimmer:
    """One fish's pose on each of a run of frames."""

    species: DemoSpecies
    distance: float  # 0 near, 1 far. Nearer fish hide farther ones.
    length: float
    frames: Ints
    centre: Points
    axis: Points  # scales and pitches the build's units into pixels
    spine: Points  # where each joint appears, in those units, about the centre
    beat: Floats  # the phase of the tail

    def outlines(self, rows: slice = slice(None)) -> Floats:
        """The whole outline on each row, shape (n, k, 2), also where it is hidden or out of view."""
        along, down = self.species.outline.T
        joint, part = np.divmod((along - SPINE[0]) / _JOINT, 1)
        before = joint.astype(int)
        spine = self.spine[rows]
        local = spine[:, before] * (1 - part) + spine[:, before + 1] * part + 1j * down
        points = self.centre[rows, None] + self.axis[rows, None] * local
        return np.stack([points.real, points.imag], axis=-1)


@dataclass(frozen=True)
class _Lap:
    """A flat ellipse seen edge on. Residents go round and round; visitors swim half of a wide one."""

    x: float
    y: float
    reach: float  # negative to set off leftwards
    phase: float  # at `start`
    speed: float  # radians a second
    start: float
    stop: float
    distance: float


def create_swimmers(
    rng: np.random.Generator, frame_count: int, size: tuple[int, int], rate: float
) -> list[Swimmer]:
    """Create every fish of a clip, with the farthest from the camera first."""
    width, height = size
    unit, seconds = min(size), frame_count / rate
    groups: list[tuple[DemoSpecies, int, _Lap]] = []
    for (species, count, level), home in zip(_RESIDENTS, rng.permutation([0.2, 0.5, 0.8]), strict=True):
        for member in range(count):
            x, y = (home + rng.uniform(-0.05, 0.05)) * width, (level + 0.13 * (member - 0.5)) * height
            phase, speed, distance = rng.uniform((0, 0.5, 0.1), (2 * np.pi, 0.8, 0.6))
            groups.append((species, 1, _Lap(x, y, 0.1 * width, phase, speed, 0, seconds, distance)))
    for species, count, level in _VISITORS:
        groups += [(species, count, lap) for lap in _visitor_laps(rng, level, seconds, size)]

    swimmers = []
    for species, count, lap in groups:
        frames = np.arange(max(0, int(lap.start * rate)), min(frame_count, round(lap.stop * rate)))
        if len(frames):
            swimmers += [_swim_lap(rng, species, lap, member, frames, rate, unit) for member in range(count)]
    return sorted(swimmers, key=lambda swimmer: -swimmer.distance)


def _visitor_laps(
    rng: np.random.Generator, level: float, seconds: float, size: tuple[int, int]
) -> Iterator[_Lap]:
    width, height = size
    margin = 0.55 * min(size)  # the last of a group is out of sight when its lap ends
    start = None
    while start is None or start < seconds:
        side, duration = rng.choice([-1, 1]), rng.uniform(15, 20)
        if start is None:
            start = -duration * rng.uniform(0.15, 0.55)  # so that even a short clip opens on a busy reef
        if rng.random() < 0.3:  # turns back
            x, reach, phase = (
                width / 2 - side * (width / 2 + margin),
                margin + width * rng.uniform(0.45, 0.75),
                0.0,
            )
        else:
            x, reach, phase = width / 2, width / 2 + margin, -np.pi / 2
        y = (level + rng.uniform(-0.05, 0.05)) * height
        yield _Lap(x, y, side * reach, phase, np.pi / duration, start, start + duration, rng.uniform(0, 0.55))
        start += duration + rng.uniform(0, 3)


def _swim_lap(
    rng: np.random.Generator,
    species: DemoSpecies,
    lap: _Lap,
    member: int,
    frames: Ints,
    rate: float,
    unit: int,
) -> Swimmer:
    time = frames / rate - lap.start
    distance = lap.distance + 0.14 * member
    length = unit * species.length * (1.12 - 0.55 * distance) * rng.uniform(0.93, 1.07)
    surge, rise, bob, wag, stroke = rng.uniform(0, 2 * np.pi, 5)

    phase = lap.phase + lap.speed * (time - 0.55 * member + 0.16 * np.sin(1.7 * time + surge))
    offset = unit * 0.085 * (0, 1, -0.8)[member]
    x = lap.x + lap.reach * np.sin(phase)
    y = lap.y + offset + unit * (0.05 * np.sin(0.55 * time + rise) + 0.012 * np.sin(1.5 * time + bob))
    climb = 0.0275 * np.cos(0.55 * time + rise) + 0.018 * np.cos(1.5 * time + bob)
    yaw = np.arctan2((0.045 * unit + 0.08 * abs(lap.reach)) * np.sin(phase), lap.reach * np.cos(phase))
    facing = np.where(np.cos(yaw) < 0, -1, 1)
    scale = length / 100 * (1 + 0.05 * np.cos(phase))

    beat = 2 * np.pi * rng.uniform(1.7, 2.4) * time + 1.5 * np.sin(1.7 * time + wag) + stroke
    heading = yaw[:, None] + np.sin(beat[:, None] - SPINE / 28) * (0.04 + 0.6 * (SPINE / 100) ** 2)
    # Seen from a little above, a tail's sweep towards the camera also shows as a dip.
    sweep = 0.16 * (np.sin(heading) - 0.7 * np.sin(yaw)[:, None])
    steps = -facing[:, None] * np.hypot(np.cos(heading) * np.sqrt(1 - _HEAD_ON**2), _HEAD_ON) + 1j * sweep
    spine = np.cumsum(steps * _JOINT, axis=1)
    axis = scale * np.exp(5.5j * climb * np.cos(yaw))
    return Swimmer(species, distance, length, frames, x + 1j * y, axis, spine - spine[:, 6:7], beat)


_SPAN = 108  # the square that a fish is painted in, in the units of its build
_CORNER = np.array([-4, -54])
_SIDE = 216


def _ring_mask(ring: Picture) -> Picture:
    fine = 4
    mask = np.zeros((_SIDE * fine, _SIDE * fine), np.uint8)
    points = (ring - _CORNER) * (_SIDE * fine / _SPAN) - 0.5
    cv2.fillPoly(mask, [np.round(points).astype(np.int32)], 255)
    return resize_picture(mask.astype(np.float32) / 255, _SIDE, _SIDE)


def _mark_opacity(mark: BarMark | PatchMark, x: Picture, y: Picture) -> Picture:
    if isinstance(mark, BarMark):
        half = mark.width / 2 * smooth_step(y, mark.reach, mark.reach - 22)
        return smooth_step(half - np.abs(x - mark.x - mark.lean * y - mark.bow * y * y), -0.5, 0.7) * (
            half > 0
        )
    turned = (x - mark.x + 1j * (y - mark.y)) * np.exp(-1j * mark.tilt)
    return smooth_step(
        np.hypot(turned.real / mark.across, turned.imag / mark.down), 1 + mark.soft / 3, 1 - mark.soft
    )


@cache
def _paint_species(species: DemoSpecies) -> tuple[Picture, Picture]:
    """The fish's colour and opacity."""
    x, down = (
        axis * (_SPAN / _SIDE) + low for axis, low in zip(pixel_grid(_SIDE, _SIDE), _CORNER, strict=True)
    )
    y = down / species.depth
    whole, body = (
        _ring_mask(species.outline),
        fast_blur(_ring_mask(species.build.body * (1, species.depth)), 2),
    )

    colour = mix_colours(hex_colour(species.back), hex_colour(species.belly), smooth_step(y, -20, 16))
    if species.stripes:
        lines = smooth_step(np.sin((y + 0.12 * x - 0.003 * (x - 45) ** 2) * 1.45), 0.3, 1) * smooth_step(
            x, 20, 32
        )
        colour = mix_colours(colour, hex_colour(species.stripes), lines * 0.5)
    colour = mix_colours(hex_colour(species.fins), colour, body)
    colour = mix_colours(
        colour, hex_colour(species.tail), smooth_step(x, 76, 85) * smooth_step(np.abs(y) - (x - 72), 2, -2)
    )
    for mark in species.marks:
        colour = mix_colours(colour, hex_colour(mark.colour), _mark_opacity(mark, x, y))

    fan = np.where(np.abs(y) < x - 70, np.arctan2(y, x - 68) * 34, np.arctan2(np.abs(y) + 22, x - 22) * 70)
    rays = np.sin(fan) * (1 - body)
    scales = (
        smooth_step(np.abs(np.sin(x * 0.8 + np.abs(np.sin(y * 0.75)) * 1.6)), 0.55, 0)
        * smooth_step(x, 20, 28)
        * body
    )
    gill = smooth_step(np.abs(np.hypot(x - 6, (y - 1) * 0.9) - 17), 1.1, 0) * smooth_step(
        np.abs(y - 3), 16, 8
    )
    mouth = smooth_step(np.abs(y - species.build.outline[0, 1] - 1.8 - x * 0.2), 0.9, 0) * smooth_step(
        x, 7, 4
    )
    swell = fast_blur(body, 15)
    slope_y, slope_x = np.gradient(swell * 42)
    light = 0.66 + 0.4 * swell + 0.3 * slope_y + 0.08 * slope_x
    light = (light * body + 0.95 * (1 - body)) * (1 + 0.13 * rays - species.scales * scales)
    colour = colour * (light * (1 - 0.25 * gill - 0.5 * mouth))[..., None]
    sheen = _mark_opacity(PatchMark("", 32, -13, 30, 11, 1), x, y) * body * (1 - scales) * 0.2 + 0.035 * rays
    rim = smooth_step(np.gradient(fast_blur(whole, 2), axis=0), 0.02, 0.2) * 0.3
    colour = mix_colours(colour, hex_colour("e8fbff"), sheen + rim)

    eye_x, eye_y, radius = species.build.eye
    eye_y *= species.depth
    for shade, size, shift in (
        ("20202a", 1.1, 0),
        (species.iris, 0.92, 0),
        ("06070c", 0.66, 0),
        ("ffffff", 0.22, 0.3),
    ):
        disc = PatchMark(
            shade, eye_x - shift * radius, eye_y - shift * radius, radius * size, radius * size, 0.2
        )
        colour = mix_colours(colour, hex_colour(shade), _mark_opacity(disc, x, down))
    return np.clip(colour, 0, 1), whole * (0.88 + 0.12 * body)


def paint_skin(swimmer: Swimmer, water: Picture) -> Picture:
    """A premultiplied RGBA picture of one fish, hazed by its distance, at about its size on screen."""
    colour, opacity = _paint_species(swimmer.species)
    hazed = mix_colours(colour, water, np.full_like(opacity, 0.04 + 0.42 * swimmer.distance**2))
    side = int(np.clip(swimmer.length * 1.3, 16, _SIDE))
    return resize_picture(np.dstack([hazed * opacity[..., None], opacity]).astype(np.float32), side, side)


def _with_pectoral_fin(flat: Picture, species: DemoSpecies, beat: float) -> Picture:
    spread = 0.45 + 0.3 * np.sin(beat) + np.linspace(-0.42, 0.42, 6)
    reach = (13 + 3 * np.cos(beat)) * np.array([1, 1.1, 1.08, 1, 0.88, 0.7])
    fan = np.vstack([(0, 0), np.column_stack([np.cos(spread), np.sin(spread)]) * reach[:, None]]) + np.array(
        [26, 4]
    )
    points = ((fan - _CORNER) * (len(flat) / _SPAN) * 16).astype(np.int32)
    finned = flat.copy()
    cv2.fillConvexPoly(finned, points, (*hex_colour(species.tail).tolist(), 1.0), shift=4)
    return np.asarray(cv2.addWeighted(flat, 0.68, finned, 0.32, 0), np.float32)


def draw_fish(frame: Frame, swimmer: Swimmer, flat: Picture, row: int) -> None:
    """Draw one pose. Each pixel is mapped back to the flat picture, undoing the contour's mapping."""
    outline = swimmer.outlines(slice(row, row + 1))[0]
    size = np.array(frame.shape[1::-1])
    left, top = np.clip(outline.min(axis=0) - 2, 0, size).astype(int)
    right, bottom = np.clip(outline.max(axis=0) + 3, 0, size).astype(int)
    if right <= left or bottom <= top:
        return
    x, y = pixel_grid(right - left, bottom - top)
    corner = complex(left + 0.5, top + 0.5)
    local = (x + 1j * y + (corner - swimmer.centre[row])) / swimmer.axis[row]
    spine = swimmer.spine[row]
    order = np.argsort(spine.real)
    along = np.interp(local.real, spine.real[order], SPINE[order])
    down = local.imag - np.interp(along, SPINE, spine.imag)
    scale = len(flat) / _SPAN
    finned = _with_pectoral_fin(flat, swimmer.species, swimmer.beat[row] * 1.3)
    overlay_patch(
        frame,
        sample_picture(finned, (along - _CORNER[0]) * scale - 0.5, (down - _CORNER[1]) * scale - 0.5),
        left,
        top,
    )
