"""The still part of the scene: open water, sand, rock and coral, and the soft corals that sway over it.

The layout is in frame heights, with z the nearness to the camera: 0 on the horizon.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from annotator.core.annotation import Floats
from annotator.core.demo import corals
from annotator.core.demo.paint import Picture, blur, grid, mix, noise, ramp, resized, rgb
from annotator.core.demo.spheres import NOTHING, lighting, splat

HORIZON = 0.6
_SLOPE = 3.5  # nearness gained for each step down the sand
_FINE = 1.5  # the still picture is rendered this much too large, for smooth edges

Grower = Callable[[Generator], Floats]
# Each coral with its colourways, as base and tip.
_HARD: tuple[tuple[Grower, str], ...] = (
    (corals.staghorn, "b9855a:ffeccb 7a62b8:dcd0ff c96f72:ffe0d2"),
    (corals.cauliflower, "a83e68:ffb0c4 b8642a:ffd08a 6a4a9c:cdaef0"),
    (corals.table, "5f8f6a:e2f5c0 a37c58:ffe6c0"),
    (corals.brain, "7a7428:f0e082 8a5634:ffbf86"),
    (corals.cauliflower, "4f8a48:d6f09a b84a3c:ffb89a"),
    (corals.staghorn, "3f8fa0:d0fbff c79a3e:fff2b8"),
    (corals.tube_sponge, "5a2a86:e0a0f0 b0500e:ffcc58"),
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


def _colony(rng: Generator, grow: Grower, colourways: str, at: Floats, size: float) -> Floats:
    base, tip = map(rgb, rng.choice(colourways.split()).split(":"))
    grown = grow(rng)
    return np.column_stack([grown[:, :3] * size + at, grown[:, 3] * size, mix(base, tip, grown[:, 4])])


def _outcrop(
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
    first = rng.integers(len(_HARD))
    grown = [
        _colony(rng, *_HARD[(first + number) % len(_HARD)], spot, scale * rng.uniform(0.075, 0.125))
        for number, spot in enumerate(spots)
    ]
    return np.column_stack([rocks, np.zeros((len(rocks), 3))]), grown


def _layout(rng: Generator, aspect: float) -> tuple[Floats, int]:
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
    outcrops = [_outcrop(rng, x * aspect, z, span, rise, count) for x, z, span, rise, count in plan]
    x, z = rng.uniform((0, 0.4), (aspect, 1.4), (90, 2)).T
    rubble = np.column_stack(
        [x, HORIZON + z / _SLOPE, z, z * rng.uniform(0.002, 0.009, 90), np.zeros((90, 3))]
    )
    rocks = np.vstack([rubble, *(rocks for rocks, _ in outcrops)])
    return np.vstack([rocks, *(colony for _, grown in outcrops for colony in grown)]), len(rocks)


def _water(height: int) -> Picture:
    stops = np.array([rgb(code) for code in ("43c3dc", "1c9bcb", "0f78b0", "0e6c9e", "12789c")])
    rows = np.linspace(0, 1, height)
    column = np.column_stack([np.interp(rows, (0, 0.2, 0.45, 0.62, 1), channel) for channel in stops.T])
    return column.astype(np.float32)[:, None]


def _still(rng: Generator, width: int, height: int) -> tuple[Picture, Picture]:
    spheres, rock_count = _layout(rng, width / height)
    spheres[:, :4] *= height
    depth, index = splat(spheres, width, height)
    x, y = grid(width, height)
    coarse, medium, fine = (noise(rng, width, height, across, across * 9 // 16) for across in (48, 150, 420))

    sand_depth = (y - HORIZON * height) * _SLOPE
    sand = sand_depth > depth
    rock = (index < rock_count) & ~sand
    nearness = np.maximum(np.maximum(depth, sand_depth), 0) / height
    relief = rock * (0.008 * coarse + 0.0028 * medium) + ~sand * 0.0005 * fine
    light, sunlit = lighting((nearness + relief).astype(np.float32) * height, height)

    stone = mix(rgb("6f6a62"), rgb("a06f86"), ramp(np.flipud(coarse) + 0.5 * medium, 0.3, 1))
    stone = mix(stone, rgb("7f9058"), ramp(np.fliplr(coarse) + 0.5 * fine, 0.2, 1.2))
    colour = np.where(rock[..., None], stone, spheres[:, 4:].astype(np.float32)[index])
    colour[sand] = rgb("dcd6b4")
    ripples = np.sin(34 / (nearness + 0.5) * 4 + 5 * x / height + 1.6 * noise(rng, width, height, 14, 22))
    shade = np.roll(blur((~sand).astype(np.float32), 0.022 * height), int(0.012 * height), axis=0)
    light = np.where(sand, (0.92 + 0.045 * ripples * nearness) * (1 - 0.85 * shade), light) * (
        1 + 0.03 * fine
    )

    clarity = ramp(nearness, -0.38, 1.5) * ramp(nearness, 0, 0.1) * 0.84
    tint = mix(rgb("58c8e8"), rgb("fffff4"), clarity)  # water takes the red first
    picture = mix(_water(height), colour * tint * light[..., None], clarity)
    return picture.astype(np.float32), (np.where(sand, 1 - shade, sunlit) * clarity).astype(np.float32)


def _soft_coral(colony: Floats, width: int, height: int) -> SoftCoral:
    colony[:, :4] *= height
    left, top = np.maximum(colony[:, :2].min(axis=0) - 0.03 * height, 0).astype(int)
    right, bottom = np.minimum(colony[:, :2].max(axis=0) + 0.03 * height + 2, (width, height)).astype(int)
    across, down = right - left, bottom - top
    colony[:, :2] -= (left, top)
    colony[:, :4] *= 2
    depth, index = splat(colony, across * 2, down * 2)
    solid = depth > NOTHING
    light, _ = lighting(np.where(solid, depth, colony[:, 2].min()).astype(np.float32), height * 2)
    colour = mix(colony[index, 4:] * (0.2 + 0.85 * light[..., None]), rgb("12789c"), np.array(0.2))
    picture = np.dstack([np.minimum(colour, 1) * solid[..., None], solid]).astype(np.float32)
    give = np.linspace(1, 0, down, dtype=np.float32) ** 1.7 * min(0.09 * down, 0.025 * height)
    return SoftCoral(resized(picture, across, down), left, top, give[:, None])


def build(rng: Generator, width: int, height: int) -> Seabed:
    picture, sunlit = _still(rng, round(width * _FINE), round(height * _FINE))
    fan, whips = rng.permutation([0.06, 0.94])
    soft = (
        (corals.sea_fan, "a8243c:ff8466 c2501c:ffc060", fan, 0.24),
        (corals.sea_whips, "7a3fa0:f2b8f0 b87a1c:ffe680", whips, 0.17),
        (corals.anemone, "a8743a:fff0c8 4f9a6c:ffc8e6", rng.uniform(0.22, 0.32), 0.14),
        (corals.anemone, "b04a6a:ffdce0 7060b0:d8f4ff", rng.uniform(0.68, 0.78), 0.11),
    )
    colonies = [
        _colony(rng, grow, ways, np.array([x * width / height, 1.01, 0]), size)
        for grow, ways, x, size in soft
    ]
    return Seabed(
        resized(picture, width, height),
        resized(sunlit, width, height),
        _water(height)[:, 0],
        tuple(_soft_coral(colony, width, height) for colony in colonies),
    )
