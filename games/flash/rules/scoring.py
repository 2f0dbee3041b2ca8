"""What one click earns. Places are shares of the picture's width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from games.flash.rules.reference import Reference

FULL_POINTS = 100
CONFIRMED_POINTS = 50  # for a fish that the reference missed, once other players confirm it
SIGMA = 0.25  # of the box's width and height; the paper gives no width
# A click on where the fish was, up to this many seconds ago, earns this share of the points.
LAG, LAG_SHARE = 0.3, 0.9

MEMORY = 8  # how many earlier clicks the rules below look at
BURST = 5  # more than this cannot have been aimed
# This many misses among the remembered clicks, within this many seconds, count as spraying.
WILD_MISSES, WILD_SECONDS = 7, 8.0
# A click within this radius of an earlier one is a repeat for this many seconds, and with no time limit after
# a run of this many clicks there.
SPOT, SPOT_SECONDS, SPOT_RUN = 0.008, 1.5, 2
FISH_SECONDS = 0.3  # the least time between two scoring photos of one fish


class Outcome(StrEnum):
    HIT = "hit"
    MISS = "miss"  # on no known fish; it can still earn CONFIRMED_POINTS
    REPEAT = "repeat"
    SPRAY = "spray"
    TIMING = "timing"  # that frame cannot have been on screen


@dataclass(frozen=True)
class Shot:
    seconds: float  # into the level
    x: float
    y: float
    fish: int | None  # the one that it landed on


def aim(reference: Reference, position: int, x: float, y: float, rate: float) -> tuple[int | None, int]:
    """The fish in whose box a click lands, and the points that the Gaussian on that box gives."""
    shown = reference.rows[:, 0]
    recent = reference.rows[(shown <= position) & (shown >= position - math.ceil(LAG * rate))]
    found, most = None, 0.0
    for at, fish, _, centre_x, centre_y, width, height in recent.tolist():
        across, down = abs(centre_x - x) / width, abs(centre_y - y) / height
        if across <= 0.5 and down <= 0.5:
            worth = math.exp(-0.5 * (across**2 + down**2) / SIGMA**2) * (1 if at == position else LAG_SHARE)
            if worth > most:
                found, most = int(fish), worth
    return found, round(FULL_POINTS * most)


def judge(shot: Shot, earlier: Sequence[Shot]) -> Outcome:
    """Classify a click, given the player's remembered clicks in the level, oldest first.

    Only a HIT earns points.
    """

    def within(seconds: float) -> list[Shot]:
        return [each for each in earlier if abs(shot.seconds - each.seconds) < seconds]

    def same_spot(other: Shot) -> bool:
        return math.hypot(shot.x - other.x, shot.y - other.y) < SPOT

    if any(map(same_spot, within(SPOT_SECONDS))) or sum(map(same_spot, earlier[-SPOT_RUN:])) == SPOT_RUN:
        return Outcome.REPEAT
    if len(within(1)) >= BURST or sum(each.fish is None for each in within(WILD_SECONDS)) >= WILD_MISSES:
        return Outcome.SPRAY
    if shot.fish is None:
        return Outcome.MISS
    return Outcome.REPEAT if any(each.fish == shot.fish for each in within(FISH_SECONDS)) else Outcome.HIT
