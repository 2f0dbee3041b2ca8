"""How well a player did against gold: S_GT for one play, and S_u for the player (section 3.1)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from games.flash.rules.reference import Reference
from games.flash.rules.scoring import aim

ATTENTION_SECONDS = 1.5  # a hit shows that the player was watching the fish for this long on either side


class Measure(StrEnum):
    POOLED = "pooled"
    PAPER = "paper"  # the paper's text: false clicks and missed fish both cost
    EQUATION_1 = "equation1"  # equation 1 taken literally: only missed fish cost


@dataclass(frozen=True)
class Mark:
    position: int
    x: float
    y: float
    confirmed: bool | None = None  # other players' verdict; None until they have given one


def measure(
    gold: Reference, marks: Sequence[Mark], rate: float, *, all_fish: bool
) -> dict[Measure, float] | None:
    """S_GT by each measure, or None if no fish was shown. `gold` holds only the frames that were shown.

    A click that misses the gold is false if the gold covers all fish. Otherwise it is false only once other
    players have contradicted it.
    """
    if not len(gold):
        return None
    landed = [aim(gold, mark.position, mark.x, mark.y, rate)[0] is not None for mark in marks]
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
        Measure.POOLED: precision * (1 + attention) / 2,
        Measure.PAPER: max(0, 1 - (false + missed) / len(gold)),
        Measure.EQUATION_1: 1 - missed / len(gold),
    }


def overall(plays: Iterable[tuple[float, int]]) -> float | None:
    """Equation 2: S_u is the mean of (S_GT, objects) pairs, weighted by the objects."""
    plays = list(plays)
    total = sum(objects for _, objects in plays)
    return sum(score * objects for score, objects in plays) / total if total else None


def in_words(pooled: float | None) -> str:
    if pooled is None:
        return "Keep diving: we do not know your eye yet."
    if pooled >= 0.75:
        return "Sharp eye: your photos count for a lot in the survey."
    if pooled >= 0.5:
        return "Good eye: most of your photos help the survey."
    if pooled >= 0.3:
        return "Getting there: aim at the middle of each fish, and keep shooting."
    return "Few of your photos show a fish yet. Take your time and aim."
