"""Which clips a player gets for a level."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random

import numpy as np

from annotator.core.annotation import Bools, Ints

ENOUGH_PLAYERS = 10  # the players who must watch a frame for it to have a consensus
FEWEST_FISH = 0.15  # the share of a clip's pictures that must have a fish
LIVELY = 0.5  # clips with fish on this share of their pictures are dealt before sparser ones
BRIEFEST = 12  # a shorter part of a clip is gone before anyone can aim


@dataclass(frozen=True)
class Candidate:
    key: int
    count: int
    fish_share: float
    watchers: int  # different players, on its least watched picture
    gold: bool = False
    drawn: bool = False
    seen: int = 0  # how many times this player has seen it


def deal(
    candidates: Sequence[Candidate], frame_count: int, *, seeded: bool, event: bool, random: Random
) -> list[tuple[int, int]]:
    """Choose the clips for a level: each one's key, and how many of its pictures to show.

    Clips are repeated if there are too few. With `seeded`, gold clips are preferred. At an `event`, the clips
    that are nearest to a consensus come first, with no random draw.
    """

    def rank(clip: Candidate) -> tuple[float, ...]:
        # Otherwise gold is saved for measuring players, because it needs no more annotation.
        wanted = clip.gold if seeded else not clip.gold
        settled = clip.watchers >= ENOUGH_PLAYERS
        first = (clip.seen, not wanted, settled, clip.drawn, clip.fish_share < LIVELY)
        if event and not settled:
            return (*first, -clip.watchers, -clip.fish_share, clip.key)
        # A weighted draw. A clip that others have begun is nearer to a consensus than a new one.
        weight = clip.fish_share * (1 / clip.watchers if settled else (1 + clip.watchers) ** 2)
        return (*first, -math.log(1 - random.random()) / max(weight, 1e-6))

    dealt, left = [], frame_count
    for clip in cycle(sorted(candidates, key=rank)):
        count = min(clip.count, left)
        if 0 < left - count < BRIEFEST <= left - BRIEFEST:
            count = left - BRIEFEST
        dealt.append((clip.key, count))
        if not (left := left - count):
            break
    return dealt


def best_window(occupied: Bools, watchers: Ints, count: int) -> int:
    """Where to start when only `count` pictures of a clip fit: on the least watched fish."""
    return int(np.convolve(occupied / (1 + watchers), np.ones(count), "valid").round(9).argmax())
