"""The shapes and markings of the generated fish.

A fish is drawn 100 long: x runs from the snout (0) to the tip of the tail, and y down from the midline.
"""

from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Contour


def _rounded_ring(points: str) -> Contour:
    """Round off a control polygon by cutting each corner."""
    ring = np.array([point.split(",") for point in points.split()], dtype=np.float64)
    step = np.roll(ring, -1, axis=0) - ring
    return np.stack([ring + step / 4, ring + step * 3 / 4], axis=1).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class BodyShape:
    outline: Contour
    body: Contour  # the outline less its fins
    eye: tuple[float, float, float]  # x, y, radius


@dataclass(frozen=True)
class BarMark:
    """An upright band, which crosses the midline at `x`."""

    colour: str
    x: float
    width: float
    lean: float = 0
    bow: float = 0
    reach: float = 200  # it tapers to nothing this far below the midline


@dataclass(frozen=True)
class PatchMark:
    """An ellipse, whose edge fades over the share `soft` of its radius."""

    colour: str
    x: float
    y: float
    across: float
    down: float
    soft: float = 0.1
    tilt: float = 0


@dataclass(frozen=True, eq=False)
class DemoSpecies:
    name: str
    build: BodyShape
    length: float  # as a share of the frame's shorter side, close to the camera
    back: str
    belly: str
    fins: str
    tail: str
    marks: tuple[BarMark | PatchMark, ...]
    depth: float = 1  # stretches the build from back to belly
    scales: float = 0.1  # how strongly they show
    stripes: str | None = None  # the colour of fine lines along the flank
    iris: str = "d8d2b0"

    @property
    def outline(self) -> Contour:
        return self.build.outline * (1, self.depth)


_DAMSEL = BodyShape(
    _rounded_ring(
        "-1,1 3,-7 11,-19 21,-26 27,-34 40,-37 54,-33 63,-36 75,-31 73,-19 68,-8 76,-7 86,-16 102,-22 97,-10 "
        "89,0 97,10 102,21 86,16 76,7 68,8 73,19 73,30 61,32 50,25 39,26 44,41 33,36 26,25 13,18 4,9"
    ),
    _rounded_ring("-2,1 2,-8 10,-20 24,-28 42,-29 58,-21 68,-8 81,-7 81,7 68,8 58,20 42,27 26,26 12,19 3,10"),
    (11.5, -5, 4.1),
)
_ANEMONEFISH = BodyShape(
    _rounded_ring(
        "-1,1 2,-7 10,-16 21,-22 28,-29 40,-29 51,-24 60,-30 72,-28 76,-17 71,-7 79,-7 88,-14 101,-16 98,-6 "
        "97,0 98,6 101,15 88,14 79,7 71,7 76,16 71,26 61,25 53,19 40,21 44,34 33,32 26,21 13,16 3,8"
    ),
    _rounded_ring("-2,1 1,-8 9,-17 24,-23 42,-23 60,-16 71,-7 83,-7 83,7 71,7 58,17 42,22 26,22 12,17 2,9"),
    (10.5, -4, 3.4),
)
_BUTTERFLY = BodyShape(
    _rounded_ring(
        "-2,4 6,-1 11,-12 20,-23 32,-31 50,-35 68,-34 82,-27 88,-15 81,-5 86,-5 93,-10 101,-12 100,0 101,12 "
        "93,10 86,5 81,5 88,15 81,28 66,33 50,29 38,27 41,38 32,34 26,24 15,16 7,9"
    ),
    _rounded_ring(
        "-3,4 5,-2 10,-13 20,-24 36,-28 56,-27 73,-18 81,-5 90,-5 90,5 81,5 72,18 56,26 27,27 14,17 6,10"
    ),
    (14, -2, 2.9),
)
_TANG = BodyShape(
    _rounded_ring(
        "-2,7 8,0 13,-11 22,-20 30,-35 46,-44 64,-41 77,-27 80,-13 76,-4 83,-4 91,-12 101,-16 99,0 101,16 "
        "91,12 83,4 76,4 80,13 75,28 62,39 48,35 39,25 34,25 35,35 27,29 23,21 14,14 7,11"
    ),
    _rounded_ring("-3,7 7,-1 12,-12 22,-22 40,-26 60,-21 75,-5 87,-4 87,4 75,5 60,20 42,26 24,23 13,15 6,12"),
    (18, -7, 2.8),
)
_SOLDIER = BodyShape(
    _rounded_ring(
        "-1,0 3,-8 13,-16 25,-19 31,-28 43,-28 54,-18 60,-29 66,-24 69,-6 77,-5 87,-14 103,-21 96,-8 87,0 "
        "96,8 103,21 87,14 77,5 69,6 67,22 62,29 55,16 40,19 43,31 34,27 28,19 14,16 4,8"
    ),
    _rounded_ring("-2,0 2,-9 12,-17 28,-21 46,-19 60,-13 70,-6 82,-5 82,5 70,6 58,14 44,20 28,20 13,17 3,9"),
    (11.5, -4, 5.4),
)

_BLACK, _WHITE = "14151c", "f4f8fa"

# fmt: off
RETICULATED_DASCYLLUS = DemoSpecies(
    "Dascyllus reticulatus", _DAMSEL, 0.13, "b9b598", "eeeadb", "2b2a2e", "8fa3b2", scales=0.26, marks=(
        PatchMark("8d9a86", 4, -4, 13, 20, 0.6), PatchMark("55535a", 68, 0, 9, 40, 0.7),
        BarMark("26232a", 24, 7.5, lean=0.04, bow=0.003),
    ),
)
HUMBUG = DemoSpecies(
    "Dascyllus aruanus", _DAMSEL, 0.135, "e2e8ea", _WHITE, _BLACK, "d5e6ee", depth=0.92, marks=(
        BarMark(_BLACK, 10, 13, lean=-0.4, bow=0.004), BarMark(_BLACK, 37, 13, lean=-0.08, bow=0.002),
        BarMark(_BLACK, 64, 13), PatchMark(_WHITE, 2, -6, 4.5, 7, 0.4),
    ),
)
CLARKS_ANEMONEFISH = DemoSpecies(
    "Amphiprion clarkii", _ANEMONEFISH, 0.165, "1b1618", "38221a", "231a18", "ffd12e", iris="c8812a", marks=(
        PatchMark("ff9a1a", 0, 6, 19, 19, 0.4), PatchMark("ffa51c", 34, 30, 44, 19, 0.4),
        BarMark(_BLACK, 22, 10, bow=-0.008, reach=40), BarMark(_WHITE, 22, 7.5, bow=-0.008, reach=24),
        BarMark(_BLACK, 49, 11, lean=-0.08, reach=40), BarMark(_WHITE, 49, 8.5, lean=-0.08, reach=28),
        BarMark(_WHITE, 78, 4.5),
    ),
)
OVAL_BUTTERFLYFISH = DemoSpecies(
    "Chaetodon lunulatus", _BUTTERFLY, 0.2, "efe3b6", "ffc93a", "f3d98a", "dfe9ee", depth=0.92, scales=0.03,
    stripes="6f6aa8", iris="5a4a30", marks=(
        PatchMark("c8452c", 69, 29, 23, 8, 0.25, -0.45),
        PatchMark("ffe14a", 67, 20, 19, 4.6, tilt=-0.6),
        PatchMark(_BLACK, 67, 20, 17, 2.6, tilt=-0.6), PatchMark("ffe14a", 75, -12, 15, 5.2, tilt=0.85),
        PatchMark(_BLACK, 75, -12, 13, 3.2, tilt=0.85), PatchMark("ffc43a", 6, 6, 15, 24, 0.3),
        BarMark("fff6c8", 14, 9.5, bow=0.008), BarMark(_BLACK, 14, 5.5, bow=0.008),
        PatchMark("2a2126", 0, 4, 6, 7, 0.3), BarMark("4a4050", 22, 1.2, bow=0.006, reach=18),
        BarMark("ffe14a", 94, 5.5), BarMark(_BLACK, 93, 3.2),
    ),
)
MIRROR_BUTTERFLYFISH = DemoSpecies(
    "Chaetodon speculum", _BUTTERFLY, 0.18, "ffc814", "ffdf30", "ffd21c", "ffe566", depth=1.05, scales=0.08,
    iris="4a4030",
    marks=(BarMark(_BLACK, 14, 5.5, bow=0.008), PatchMark(_BLACK, 57, -13, 12, 10, 0.2, 0.4)),
)
SERGEANT = DemoSpecies(
    "Abudefduf vaigiensis", _DAMSEL, 0.19, "b9d3d6", "eef6fa", "7f97ab", "7189a0", depth=0.78, marks=(
        PatchMark("f7df2c", 42, -22, 29, 20, 0.5), PatchMark("6f94a3", 5, -12, 15, 14, 0.7),
        BarMark("161c30", 23, 6, reach=18), BarMark("161c30", 36, 7, reach=28),
        BarMark("161c30", 49, 7, reach=28), BarMark("161c30", 61, 5.5, reach=26),
        BarMark("161c30", 73, 4, reach=16),
    ),
)
BRUSHTAIL_TANG = DemoSpecies(
    "Zebrasoma scopas", _TANG, 0.22, "7d6430", "96793a", "35281c", "231b18", scales=0.03, stripes="8fb0b0",
    iris="b89a50", marks=(
        PatchMark("d2b662", 14, 2, 30, 30, 0.9), PatchMark("2a1f19", 78, 0, 27, 52, 0.7),
        PatchMark(_WHITE, 79, 0, 3.6, 1.5, 0.3),
    ),
)
SOLDIERFISH = DemoSpecies(
    "Myripristis kuntee", _SOLDIER, 0.185, "ee4a34", "ffd0c2", "f2503a", "ea402e", scales=0.24, iris="f08a72",
    marks=(BarMark("5c1c16", 25, 5, bow=-0.012, reach=10), PatchMark("ffc23c", 39, -28, 14, 5, 0.5)),
)
# fmt: on
