"""What one click earns, and how well a player did against gold: S_GT for one play, and S_u for the player
(section 3.1 of the paper).

Places are shares of the picture's width and height.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from games.flash.rules.clips import ClipReference

FULL_POINTS = 100
CONFIRMED_POINTS = 50  # for a fish that the reference missed, once other players confirm it
SIGMA = 0.25  # of the box's width and height; the paper gives no width
# A click on where the fish was, up to this many seconds ago, earns this share of the points.
LAG, LAG_SHARE = 0.3, 0.9

REMEMBERED_CLICKS = 8  # how many earlier clicks the rules below look at
BURST = 5  # more than this cannot have been aimed
# This many misses among the remembered clicks, within this many seconds, count as spraying.
WILD_MISSES, WILD_SECONDS = 7, 8.0
# A click within this radius of an earlier one is a repeat for this many seconds, and with no time limit after
# a run of this many clicks there.
SPOT, SPOT_SECONDS, SPOT_RUN = 0.008, 1.5, 2
FISH_SECONDS = 0.3  # the least time between two scoring photos of one fish


class ClickOutcome(StrEnum):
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


def find_hit(
    reference: ClipReference, position: int, x: float, y: float, rate: float
) -> tuple[int | None, int]:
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


def classify_shot(shot: Shot, earlier: Sequence[Shot]) -> ClickOutcome:
    """Classify a click, given the player's remembered clicks in the level, oldest first.

    Only a HIT earns points.
    """

    def within(seconds: float) -> list[Shot]:
        return [each for each in earlier if abs(shot.seconds - each.seconds) < seconds]

    def same_spot(other: Shot) -> bool:
        return math.hypot(shot.x - other.x, shot.y - other.y) < SPOT

    if any(map(same_spot, within(SPOT_SECONDS))) or sum(map(same_spot, earlier[-SPOT_RUN:])) == SPOT_RUN:
        return ClickOutcome.REPEAT
    if len(within(1)) >= BURST or sum(each.fish is None for each in within(WILD_SECONDS)) >= WILD_MISSES:
        return ClickOutcome.SPRAY
    if shot.fish is None:
        return ClickOutcome.MISS
    return (
        ClickOutcome.REPEAT
        if any(each.fish == shot.fish for each in within(FISH_SECONDS))
        else ClickOutcome.HIT
    )


ATTENTION_SECONDS = 1.5  # a hit shows that the player was watching the fish for this long on either side


class QualityMeasure(StrEnum):
    POOLED = "pooled"
    PAPER = "paper"  # the paper's text: false clicks and missed fish both cost
    EQUATION_1 = "equation1"  # equation 1 taken literally: only missed fish cost


@dataclass(frozen=True)
class PlayerClick:
    position: int
    x: float
    y: float
    confirmed: bool | None = None  # other players' verdict; None until they have given one


def play_quality(
    gold: ClipReference, marks: Sequence[PlayerClick], rate: float, *, all_fish: bool
) -> dict[QualityMeasure, float] | None:
    """S_GT by each measure, or None if no fish was shown. `gold` holds only the frames that were shown.

    A click that misses the gold is false if the gold covers all fish. Otherwise it is false only once other
    players have contradicted it.
    """
    if not len(gold):
        return None
    landed = [find_hit(gold, mark.position, mark.x, mark.y, rate)[0] is not None for mark in marks]
    hits = np.array([mark.position for mark, hit in zip(marks, landed, strict=True) if hit], dtype=np.int64)
    others = [mark.confirmed for mark, hit in zip(marks, landed, strict=True) if not hit]
    false = len(others) if all_fish else others.count(False)
    missed = int((~np.isin(gold.positions, hits)).sum())

    # Random clicks sometimes hit a fish. Those hits are estimated and taken off, so that they do not count as
    # skill before anyone has contradicted the other clicks.
    areas = np.bincount(gold.positions, gold.sizes.prod(axis=1)).clip(max=1)
    cover = float(np.mean([areas[m.position] if m.position < len(areas) else 0 for m in marks] or [0]))
    lucky = min(len(others) * cover / max(1 - cover, 0.05), len(hits))
    found = len(hits) - lucky + (0 if all_fish else others.count(True))
    precision = (found + 0.5) / (found + false + lucky + 1)
    gaps = np.abs(np.unique(gold.positions)[:, None] - hits)
    attention = float((gaps <= ATTENTION_SECONDS * rate).any(axis=1).mean())
    return {
        QualityMeasure.POOLED: precision * (1 + attention) / 2,
        QualityMeasure.PAPER: max(0, 1 - (false + missed) / len(gold)),
        QualityMeasure.EQUATION_1: 1 - missed / len(gold),
    }


def overall_quality(plays: Iterable[tuple[float, int]]) -> float | None:
    """Equation 2: S_u is the mean of (S_GT, objects) pairs, weighted by the objects."""
    plays = list(plays)
    total = sum(objects for _, objects in plays)
    return sum(score * objects for score, objects in plays) / total if total else None


def describe_quality(pooled: float | None) -> str:
    if pooled is None:
        return "Keep diving: we do not know your eye yet."
    if pooled >= 0.75:
        return "Sharp eye: your photos count for a lot in the survey."
    if pooled >= 0.5:
        return "Good eye: most of your photos help the survey."
    if pooled >= 0.3:
        return "Getting there: aim at the middle of each fish, and keep shooting."
    return "Few of your photos show a fish yet. Take your time and aim."
