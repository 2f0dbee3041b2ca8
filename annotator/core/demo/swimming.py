"""Who swims where. Positions are complex numbers, x + iy, in pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotator.core.annotation import Floats, Ints
from annotator.core.demo import species as kinds
from annotator.core.demo.species import Species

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

    species: Species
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


def cast(rng: np.random.Generator, frame_count: int, size: tuple[int, int], rate: float) -> list[Swimmer]:
    """Create every fish of a clip, with the farthest from the camera first."""
    width, height = size
    unit, seconds = min(size), frame_count / rate
    groups: list[tuple[Species, int, _Lap]] = []
    for (species, count, level), home in zip(_RESIDENTS, rng.permutation([0.2, 0.5, 0.8]), strict=True):
        for member in range(count):
            x, y = (home + rng.uniform(-0.05, 0.05)) * width, (level + 0.13 * (member - 0.5)) * height
            phase, speed, distance = rng.uniform((0, 0.5, 0.1), (2 * np.pi, 0.8, 0.6))
            groups.append((species, 1, _Lap(x, y, 0.1 * width, phase, speed, 0, seconds, distance)))
    for species, count, level in _VISITORS:
        groups += [(species, count, lap) for lap in _visits(rng, level, seconds, size)]

    swimmers = []
    for species, count, lap in groups:
        frames = np.arange(max(0, int(lap.start * rate)), min(frame_count, round(lap.stop * rate)))
        if len(frames):
            swimmers += [_swim(rng, species, lap, member, frames, rate, unit) for member in range(count)]
    return sorted(swimmers, key=lambda swimmer: -swimmer.distance)


def _visits(rng: np.random.Generator, level: float, seconds: float, size: tuple[int, int]) -> Iterator[_Lap]:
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


def _swim(
    rng: np.random.Generator, species: Species, lap: _Lap, member: int, frames: Ints, rate: float, unit: int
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
