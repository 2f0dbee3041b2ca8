"""Everything behind the fish. The seabed is still: open water, sand, rock and coral. Light shafts, caustics,
soft corals and drifting specks move over it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from annotator.core.annotation import Floats
from annotator.core.demo import corals
from annotator.core.demo.corals import NO_SURFACE, light_surface, render_spheres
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
    smooth_noise,
    smooth_step,
)

# The layout is in frame heights, with z the nearness to the camera: 0 on the horizon.


HORIZON = 0.6
_SLOPE = 3.5  # nearness gained for each step down the sand
_FINE = 1.5  # the still picture is rendered this much too large, for smooth edges

Grower = Callable[[Generator], Floats]
# Each coral with its colourways, as base and tip.
_HARD_CORALS: tuple[tuple[Grower, str], ...] = (
    (corals.grow_staghorn, "b9855a:ffeccb 7a62b8:dcd0ff c96f72:ffe0d2"),
    (corals.grow_cauliflower, "a83e68:ffb0c4 b8642a:ffd08a 6a4a9c:cdaef0"),
    (corals.grow_table_coral, "5f8f6a:e2f5c0 a37c58:ffe6c0"),
    (corals.grow_brain_coral, "7a7428:f0e082 8a5634:ffbf86"),
    (corals.grow_cauliflower, "4f8a48:d6f09a b84a3c:ffb89a"),
    (corals.grow_staghorn, "3f8fa0:d0fbff c79a3e:fff2b8"),
    (corals.grow_tube_sponge, "5a2a86:e0a0f0 b0500e:ffcc58"),
)


@dataclass(frozen=True, eq=False)
class SoftCoral:
    picture: Picture  # premultiplied RGBA, cut to the frame
    left: int
    top: int
    give: Picture  # how many pixels each row sways by


@dataclass(frozen=True, eq=False)
class Seabed:
    picture: Picture
    sunlit: Picture  # how much of the rippling light each pixel catches
    water: Picture  # one colour for each row
    soft_corals: tuple[SoftCoral, ...]


def _grow_colony(rng: Generator, grow: Grower, colourways: str, at: Floats, size: float) -> Floats:
    base, tip = map(hex_colour, rng.choice(colourways.split()).split(":"))
    grown = grow(rng)
    return np.column_stack(
        [grown[:, :3] * size + at, grown[:, 3] * size, mix_colours(base, tip, grown[:, 4])]
    )


def _build_outcrop(
    rng: Generator, x: float, z: float, span: float, rise: float, colonies: int
) -> tuple[Floats, list[Floats]]:
    """A mound of boulders, and the corals on it."""
    scale = 0.3 + 0.55 * z

    def surface(across: Floats, forward: Floats) -> Floats:
        nearness = z + forward * span * 0.8
        lift = rise * np.maximum(1 - across**2 - forward**2, 0) ** 1.1
        return np.column_stack([x + across * span, HORIZON + nearness / _SLOPE - lift, nearness])

    out, angle = np.sqrt(rng.random(150)), rng.uniform(-0.3, np.pi + 0.3, 150)
    radius = scale * min(0.3, span) * rng.uniform(0.08, 0.26, 150) * (1.2 - 0.6 * out)
    tops = surface(out * np.cos(angle), out * np.sin(angle))
    core = surface(np.linspace(-0.6, 0.6, 5), np.zeros(5))
    filling = np.linspace(core, core * (1, 0, 1) + (0, HORIZON + z / _SLOPE, 0), 5)[1:].reshape(-1, 3)
    rocks = np.vstack([np.column_stack([tops, radius]), np.column_stack([filling, np.full(20, span * 0.25)])])

    out, angle = (
        np.sqrt((np.arange(colonies) + 0.2) / colonies),
        (np.arange(colonies) * 0.618 + rng.random()) % 1 * np.pi,
    )
    spots = surface(out * np.cos(angle), out * np.sin(angle)) + scale * np.array([0, -0.025, 0.055])
    first = rng.integers(len(_HARD_CORALS))
    grown = [
        _grow_colony(
            rng, *_HARD_CORALS[(first + number) % len(_HARD_CORALS)], spot, scale * rng.uniform(0.075, 0.125)
        )
        for number, spot in enumerate(spots)
    ]
    return np.column_stack([rocks, np.zeros((len(rocks), 3))]), grown


def _lay_out_reef(rng: Generator, aspect: float) -> tuple[Floats, int]:
    """Every sphere of the reef, rocks first, and how many are rocks."""
    tall, low = rng.permutation([0.07, 0.93])
    # Across, nearness, half-width, rise and the number of colonies, from the distant ridge to the foreground.
    plan = [
        (x + rng.uniform(-0.08, 0.08), rng.uniform(0.08, 0.22), 0.3, rng.uniform(0.06, 0.17), 6)
        for x in (0.1, 0.37, 0.63, 0.9)
    ]
    plan += [
        (rng.uniform(0.3, 0.4), 0.46, 0.2, 0.09, 7),
        (rng.uniform(0.6, 0.7), 0.62, 0.17, 0.08, 6),
        (tall, 0.95, 0.43, rng.uniform(0.32, 0.4), 21),
        (low, 1.05, 0.4, rng.uniform(0.18, 0.25), 17),
        (rng.uniform(0.42, 0.58), 1.32, 0.15, 0.03, 4),
    ]
    outcrops = [_build_outcrop(rng, x * aspect, z, span, rise, count) for x, z, span, rise, count in plan]
    x, z = rng.uniform((0, 0.4), (aspect, 1.4), (90, 2)).T
    rubble = np.column_stack(
        [x, HORIZON + z / _SLOPE, z, z * rng.uniform(0.002, 0.009, 90), np.zeros((90, 3))]
    )
    rocks = np.vstack([rubble, *(rocks for rocks, _ in outcrops)])
    return np.vstack([rocks, *(colony for _, grown in outcrops for colony in grown)]), len(rocks)


def _water_colours(height: int) -> Picture:
    stops = np.array([hex_colour(code) for code in ("43c3dc", "1c9bcb", "0f78b0", "0e6c9e", "12789c")])
    rows = np.linspace(0, 1, height)
    column = np.column_stack([np.interp(rows, (0, 0.2, 0.45, 0.62, 1), channel) for channel in stops.T])
    return column.astype(np.float32)[:, None]


def _render_seabed(rng: Generator, width: int, height: int) -> tuple[Picture, Picture]:
    spheres, rock_count = _lay_out_reef(rng, width / height)
    spheres[:, :4] *= height
    depth, index = render_spheres(spheres, width, height)
    x, y = pixel_grid(width, height)
    coarse, medium, fine = (
        smooth_noise(rng, width, height, across, across * 9 // 16) for across in (48, 150, 420)
    )

    sand_depth = (y - HORIZON * height) * _SLOPE
    sand = sand_depth > depth
    rock = (index < rock_count) & ~sand
    nearness = np.maximum(np.maximum(depth, sand_depth), 0) / height
    relief = rock * (0.008 * coarse + 0.0028 * medium) + ~sand * 0.0005 * fine
    light, sunlit = light_surface((nearness + relief).astype(np.float32) * height, height)

    stone = mix_colours(
        hex_colour("6f6a62"), hex_colour("a06f86"), smooth_step(np.flipud(coarse) + 0.5 * medium, 0.3, 1)
    )
    stone = mix_colours(stone, hex_colour("7f9058"), smooth_step(np.fliplr(coarse) + 0.5 * fine, 0.2, 1.2))
    colour = np.where(rock[..., None], stone, spheres[:, 4:].astype(np.float32)[index])
    colour[sand] = hex_colour("dcd6b4")
    ripples = np.sin(
        34 / (nearness + 0.5) * 4 + 5 * x / height + 1.6 * smooth_noise(rng, width, height, 14, 22)
    )
    shade = np.roll(fast_blur((~sand).astype(np.float32), 0.022 * height), int(0.012 * height), axis=0)
    light = np.where(sand, (0.92 + 0.045 * ripples * nearness) * (1 - 0.85 * shade), light) * (
        1 + 0.03 * fine
    )

    clarity = smooth_step(nearness, -0.38, 1.5) * smooth_step(nearness, 0, 0.1) * 0.84
    tint = mix_colours(hex_colour("58c8e8"), hex_colour("fffff4"), clarity)  # water takes the red first
    picture = mix_colours(_water_colours(height), colour * tint * light[..., None], clarity)
    return picture.astype(np.float32), (np.where(sand, 1 - shade, sunlit) * clarity).astype(np.float32)


def _render_soft_coral(colony: Floats, width: int, height: int) -> SoftCoral:
    colony[:, :4] *= height
    left, top = np.maximum(colony[:, :2].min(axis=0) - 0.03 * height, 0).astype(int)
    right, bottom = np.minimum(colony[:, :2].max(axis=0) + 0.03 * height + 2, (width, height)).astype(int)
    across, down = right - left, bottom - top
    colony[:, :2] -= (left, top)
    colony[:, :4] *= 2
    depth, index = render_spheres(colony, across * 2, down * 2)
    solid = depth > NO_SURFACE
    light, _ = light_surface(np.where(solid, depth, colony[:, 2].min()).astype(np.float32), height * 2)
    colour = mix_colours(
        colony[index, 4:] * (0.2 + 0.85 * light[..., None]), hex_colour("12789c"), np.array(0.2)
    )
    picture = np.dstack([np.minimum(colour, 1) * solid[..., None], solid]).astype(np.float32)
    give = np.linspace(1, 0, down, dtype=np.float32) ** 1.7 * min(0.09 * down, 0.025 * height)
    return SoftCoral(resize_picture(picture, across, down), left, top, give[:, None])


def build_seabed(rng: Generator, width: int, height: int) -> Seabed:
    picture, sunlit = _render_seabed(rng, round(width * _FINE), round(height * _FINE))
    fan, whips = rng.permutation([0.06, 0.94])
    soft = (
        (corals.grow_sea_fan, "a8243c:ff8466 c2501c:ffc060", fan, 0.24),
        (corals.grow_sea_whips, "7a3fa0:f2b8f0 b87a1c:ffe680", whips, 0.17),
        (corals.grow_anemone, "a8743a:fff0c8 4f9a6c:ffc8e6", rng.uniform(0.22, 0.32), 0.14),
        (corals.grow_anemone, "b04a6a:ffdce0 7060b0:d8f4ff", rng.uniform(0.68, 0.78), 0.11),
    )
    colonies = [
        _grow_colony(rng, grow, ways, np.array([x * width / height, 1.01, 0]), size)
        for grow, ways, x, size in soft
    ]
    return Seabed(
        resize_picture(picture, width, height),
        resize_picture(sunlit, width, height),
        _water_colours(height)[:, 0],
        tuple(_render_soft_coral(colony, width, height) for colony in colonies),
    )


_TILE = 192
_SPECKS = 110


@cache
def _caustic_tile() -> Picture:
    """A repeating net of bright lines: the wavy borders between cells around scattered points."""
    x, y = (axis * (2 * np.pi / _TILE) for axis in pixel_grid(_TILE, _TILE))
    x, y = x + 0.13 * np.sin(4 * y + np.sin(3 * x)), y + 0.13 * np.sin(5 * x + np.sin(2 * y))
    lattice = np.stack(pixel_grid(5, 5)).reshape(2, -1) + np.random.default_rng(0).uniform(0, 0.8, (2, 25))
    centres = (lattice * (2 * np.pi / 5)).astype(np.float32)
    gaps = [
        np.abs((axis[..., None] - at + np.pi) % (2 * np.pi) - np.pi)
        for axis, at in zip((x, y), centres, strict=True)
    ]
    distances = np.sort(np.hypot(gaps[0], gaps[1]))
    return np.exp((distances[..., 0] - distances[..., 1]) * 7).astype(np.float32)


def _to_frame(picture: Picture) -> Frame:
    return np.asarray(cv2.convertScaleAbs(picture, alpha=255), np.uint8)


class Scenery:
    """Everything behind the fish, at any moment."""

    def __init__(self, rng: np.random.Generator, width: int, height: int) -> None:
        self._size = width, height
        self.seabed = build_seabed(rng, width, height)
        x, y = pixel_grid(width, height)
        x, y = x / height, y / height
        vignette = 1 - 0.3 * smooth_step(np.hypot(x * height / width - 0.5, (y - 0.4) * 0.75), 0.3, 0.8)
        still = self.seabed.picture * vignette[..., None]
        self._still = _to_frame(still)
        surface = smooth_step(y, 0.2, -0.05)[..., None] * hex_colour("4c3d29")
        self._glint = _to_frame((still * 0.75 + 0.22) * self.seabed.sunlit[..., None] + surface)

        # Light is soft, so it is worked out at a third of the size.
        x, y = (resize_picture(axis, width // 3 + 1, height // 3 + 1) for axis in (x, y))
        distance = 1 / (np.abs(y - 0.36) + 0.12)
        self._floor = (x - width / height / 2) * distance * 120, distance * 330
        sun = rng.uniform(0.3, 0.7) * width / height
        self._bearing = np.arctan2(x - sun, y + 0.55)
        self._beam = smooth_step(y, 0.95, -0.25) * np.exp(-2.2 * self._bearing**2)
        self._shafts = rng.uniform((9, -0.7, 0), (55, 0.7, 7), (7, 3)).tolist()
        self._specks = rng.random((4, _SPECKS))

    def frame_at(self, time: float) -> Frame:
        frame = self._lit_seabed(time)
        for number, coral in enumerate(self.seabed.soft_corals):
            x, y = pixel_grid(*coral.picture.shape[1::-1])
            swell = np.sin(1.3 * time + number * 0.8 + (y * 7 + x * 9) / self._size[1])
            swayed = sample_picture(coral.picture, x + coral.give * swell, y, cv2.BORDER_REFLECT)
            overlay_patch(frame, swayed, coral.left, coral.top)
        self._draw_specks(frame, time)
        return frame

    def _lit_seabed(self, time: float) -> Frame:
        x, y = self._floor
        tile = _caustic_tile()
        one = sample_picture(tile, x + 9 * time, y + 6 * time, cv2.BORDER_WRAP)
        other = sample_picture(tile, y * 0.8 - 8 * time, x * 0.8 - 7 * time, cv2.BORDER_WRAP)
        net = cv2.resize(_to_frame(0.5 * one + 0.3 * other + 0.7 * one * other), self._size)
        caustics = cv2.multiply(self._glint, cv2.cvtColor(net, cv2.COLOR_GRAY2RGB), scale=1 / 255)
        waves = sum(
            np.sin(self._bearing * pitch + (speed * time + phase)) for pitch, speed, phase in self._shafts
        )
        beam = self._beam * (0.25 + 0.75 * smooth_step(waves, -1.5, 4.5))
        shafts = cv2.resize(_to_frame(np.dstack([beam * 0.4, beam * 0.36, beam * 0.24])), self._size)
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
