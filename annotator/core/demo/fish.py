"""Paints a species once, flat and side on, then draws it in any pose."""

from functools import cache

import cv2
import numpy as np

from annotator.core.demo.paint import Frame, Picture, blur, grid, mix, overlay, ramp, resized, rgb, sample
from annotator.core.demo.species import Bar, Patch, Species
from annotator.core.demo.swimming import SPINE, Swimmer

_SPAN = 108  # the square that a fish is painted in, in the units of its build
_CORNER = np.array([-4, -54])
_SIDE = 216


def _filled(ring: Picture) -> Picture:
    fine = 4
    mask = np.zeros((_SIDE * fine, _SIDE * fine), np.uint8)
    points = (ring - _CORNER) * (_SIDE * fine / _SPAN) - 0.5
    cv2.fillPoly(mask, [np.round(points).astype(np.int32)], 255)
    return resized(mask.astype(np.float32) / 255, _SIDE, _SIDE)


def _cover(mark: Bar | Patch, x: Picture, y: Picture) -> Picture:
    if isinstance(mark, Bar):
        half = mark.width / 2 * ramp(y, mark.reach, mark.reach - 22)
        return ramp(half - np.abs(x - mark.x - mark.lean * y - mark.bow * y * y), -0.5, 0.7) * (half > 0)
    turned = (x - mark.x + 1j * (y - mark.y)) * np.exp(-1j * mark.tilt)
    return ramp(
        np.hypot(turned.real / mark.across, turned.imag / mark.down), 1 + mark.soft / 3, 1 - mark.soft
    )


@cache
def _portrait(species: Species) -> tuple[Picture, Picture]:
    """The fish's colour and opacity."""
    x, down = (axis * (_SPAN / _SIDE) + low for axis, low in zip(grid(_SIDE, _SIDE), _CORNER, strict=True))
    y = down / species.depth
    whole, body = _filled(species.outline), blur(_filled(species.build.body * (1, species.depth)), 2)

    colour = mix(rgb(species.back), rgb(species.belly), ramp(y, -20, 16))
    if species.stripes:
        lines = ramp(np.sin((y + 0.12 * x - 0.003 * (x - 45) ** 2) * 1.45), 0.3, 1) * ramp(x, 20, 32)
        colour = mix(colour, rgb(species.stripes), lines * 0.5)
    colour = mix(rgb(species.fins), colour, body)
    colour = mix(colour, rgb(species.tail), ramp(x, 76, 85) * ramp(np.abs(y) - (x - 72), 2, -2))
    for mark in species.marks:
        colour = mix(colour, rgb(mark.colour), _cover(mark, x, y))

    fan = np.where(np.abs(y) < x - 70, np.arctan2(y, x - 68) * 34, np.arctan2(np.abs(y) + 22, x - 22) * 70)
    rays = np.sin(fan) * (1 - body)
    scales = ramp(np.abs(np.sin(x * 0.8 + np.abs(np.sin(y * 0.75)) * 1.6)), 0.55, 0) * ramp(x, 20, 28) * body
    gill = ramp(np.abs(np.hypot(x - 6, (y - 1) * 0.9) - 17), 1.1, 0) * ramp(np.abs(y - 3), 16, 8)
    mouth = ramp(np.abs(y - species.build.outline[0, 1] - 1.8 - x * 0.2), 0.9, 0) * ramp(x, 7, 4)
    swell = blur(body, 15)
    slope_y, slope_x = np.gradient(swell * 42)
    light = 0.66 + 0.4 * swell + 0.3 * slope_y + 0.08 * slope_x
    light = (light * body + 0.95 * (1 - body)) * (1 + 0.13 * rays - species.scales * scales)
    colour = colour * (light * (1 - 0.25 * gill - 0.5 * mouth))[..., None]
    sheen = _cover(Patch("", 32, -13, 30, 11, 1), x, y) * body * (1 - scales) * 0.2 + 0.035 * rays
    rim = ramp(np.gradient(blur(whole, 2), axis=0), 0.02, 0.2) * 0.3
    colour = mix(colour, rgb("e8fbff"), sheen + rim)

    eye_x, eye_y, radius = species.build.eye
    eye_y *= species.depth
    for shade, size, shift in (
        ("20202a", 1.1, 0),
        (species.iris, 0.92, 0),
        ("06070c", 0.66, 0),
        ("ffffff", 0.22, 0.3),
    ):
        disc = Patch(shade, eye_x - shift * radius, eye_y - shift * radius, radius * size, radius * size, 0.2)
        colour = mix(colour, rgb(shade), _cover(disc, x, down))
    return np.clip(colour, 0, 1), whole * (0.88 + 0.12 * body)


def skin(swimmer: Swimmer, water: Picture) -> Picture:
    """A premultiplied RGBA picture of one fish, hazed by its distance, at about its size on screen."""
    colour, opacity = _portrait(swimmer.species)
    hazed = mix(colour, water, np.full_like(opacity, 0.04 + 0.42 * swimmer.distance**2))
    side = int(np.clip(swimmer.length * 1.3, 16, _SIDE))
    return resized(np.dstack([hazed * opacity[..., None], opacity]).astype(np.float32), side, side)


def _with_pectoral_fin(flat: Picture, species: Species, beat: float) -> Picture:
    spread = 0.45 + 0.3 * np.sin(beat) + np.linspace(-0.42, 0.42, 6)
    reach = (13 + 3 * np.cos(beat)) * np.array([1, 1.1, 1.08, 1, 0.88, 0.7])
    fan = np.vstack([(0, 0), np.column_stack([np.cos(spread), np.sin(spread)]) * reach[:, None]]) + np.array(
        [26, 4]
    )
    points = ((fan - _CORNER) * (len(flat) / _SPAN) * 16).astype(np.int32)
    finned = flat.copy()
    cv2.fillConvexPoly(finned, points, (*rgb(species.tail).tolist(), 1.0), shift=4)
    return np.asarray(cv2.addWeighted(flat, 0.68, finned, 0.32, 0), np.float32)


def draw(frame: Frame, swimmer: Swimmer, flat: Picture, row: int) -> None:
    """Draw one pose. Each pixel is mapped back to the flat picture, undoing the contour's mapping."""
    outline = swimmer.outlines(slice(row, row + 1))[0]
    size = np.array(frame.shape[1::-1])
    left, top = np.clip(outline.min(axis=0) - 2, 0, size).astype(int)
    right, bottom = np.clip(outline.max(axis=0) + 3, 0, size).astype(int)
    if right <= left or bottom <= top:
        return
    x, y = grid(right - left, bottom - top)
    corner = complex(left + 0.5, top + 0.5)
    local = (x + 1j * y + (corner - swimmer.centre[row])) / swimmer.axis[row]
    spine = swimmer.spine[row]
    order = np.argsort(spine.real)
    along = np.interp(local.real, spine.real[order], SPINE[order])
    down = local.imag - np.interp(along, SPINE, spine.imag)
    scale = len(flat) / _SPAN
    finned = _with_pectoral_fin(flat, swimmer.species, swimmer.beat[row] * 1.3)
    overlay(
        frame,
        sample(finned, (along - _CORNER[0]) * scale - 0.5, (down - _CORNER[1]) * scale - 0.5),
        left,
        top,
    )
