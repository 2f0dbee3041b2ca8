"""The eight levels: the score that opens the next, which clips a player gets, and what the server's clock
says can have been on screen.

`elapsed` is always seconds of play, with pauses left out.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from random import Random

import numpy as np

from annotator.core.annotation import Bools, Ints

LEVEL_COUNT = 8
# The target is so many points for each second in which a fish is in view. A player takes one photo at a time,
# so many fish at once do not raise it.
FIRST_PACE, PACE_STEP = 14.0, 1.0
EASING, EASIEST = 0.85, 0.5  # each failed try lowers the target, down to this share


@dataclass(frozen=True)
class FlashLevel:
    number: int
    rate: int  # frames a second
    seconds: float

    @property
    def frame_count(self) -> int:
        return round(self.rate * self.seconds)


def make_level(number: int, time_scale: float = 1) -> FlashLevel:
    """A level's rate and length.

    As in section 3 of the paper, they run from 5 frames a second for 35 s to 12 for 21 s.
    """
    return FlashLevel(number, 4 + number, (37 - 2 * number) * time_scale)


def target_score(number: int, fish_seconds: float, failures: int = 0) -> int:
    """The score that opens the next level, as a multiple of ten. It is 0 if no fish is shown."""
    pace = (FIRST_PACE + PACE_STEP * (number - 1)) * max(EASING**failures, EASIEST)
    return 10 * max(round(fish_seconds * pace / 10), int(fish_seconds > 0))


ENOUGH_PLAYERS = 10  # the players who must watch a frame for it to have a consensus
MIN_FISH_SHARE = 0.15  # the share of a clip's pictures that must have a fish
LIVELY_FISH_SHARE = 0.5  # clips with fish on this share of their pictures are dealt before sparser ones
SHORTEST_SEGMENT = 12  # a shorter part of a clip is gone before anyone can aim


@dataclass(frozen=True)
class CandidateClip:
    key: int
    count: int
    fish_share: float
    watchers: int  # different players, on its least watched picture
    gold: bool = False
    drawn: bool = False
    seen: int = 0  # how many times this player has seen it


def choose_clips(
    candidates: Sequence[CandidateClip], frame_count: int, *, seeded: bool, event: bool, random: Random
) -> list[tuple[int, int]]:
    """Choose the clips for a level: each one's key, and how many of its pictures to show.

    Clips are repeated if there are too few. With `seeded`, gold clips are preferred. At an `event`, the clips
    that are nearest to a consensus come first, with no random draw.
    """

    def rank(clip: CandidateClip) -> tuple[float, ...]:
        # Otherwise gold is saved for measuring players, because it needs no more annotation.
        wanted = clip.gold if seeded else not clip.gold
        settled = clip.watchers >= ENOUGH_PLAYERS
        first = (clip.seen, not wanted, settled, clip.drawn, clip.fish_share < LIVELY_FISH_SHARE)
        if event and not settled:
            return (*first, -clip.watchers, -clip.fish_share, clip.key)
        # A weighted draw. A clip that others have begun is nearer to a consensus than a new one.
        weight = clip.fish_share * (1 / clip.watchers if settled else (1 + clip.watchers) ** 2)
        return (*first, -math.log(1 - random.random()) / max(weight, 1e-6))

    dealt, left = [], frame_count
    for clip in cycle(sorted(candidates, key=rank)):
        count = min(clip.count, left)
        if 0 < left - count < SHORTEST_SEGMENT <= left - SHORTEST_SEGMENT:
            count = left - SHORTEST_SEGMENT
        dealt.append((clip.key, count))
        if not (left := left - count):
            break
    return dealt


def best_window(occupied: Bools, watchers: Ints, count: int) -> int:
    """Where to start when only `count` pictures of a clip fit: on the least watched fish."""
    return int(np.convolve(occupied / (1 + watchers), np.ones(count), "valid").round(9).argmax())


EARLY_SECONDS = 0.5  # A browser starts its clock after the server does, so it is never really ahead.
LATE_SECONDS = 5.0  # seconds that a click may spend on a poor network, retries included
IN_FLIGHT_SECONDS = 1.0  # seconds after a pause in which a click made before it may still arrive
SHORTEST_GAP, LONGEST_GAP = 0.3, LATE_SECONDS / 2
MAX_PAUSES = 20  # more would let someone play frame by frame


def click_gap(playing: int, cost: float, cores: float) -> float:
    """The seconds that each browser should leave between requests of clicks.

    With that gap, `playing` people whose requests each cost `cost` processor seconds use no more than
    `cores`.
    """
    gap = playing * cost / cores
    return min(gap, LONGEST_GAP) if gap >= SHORTEST_GAP else 0


def reachable_frames(elapsed: float, rate: float) -> int:
    """How many frames can have been shown."""
    return math.floor((elapsed + EARLY_SECONDS) * rate) + 1


def is_click_possible(index: int, rate: float, elapsed: float, paused_for: float | None = None) -> bool:
    """Whether a click on this frame of the level can arrive now."""
    if paused_for is not None and paused_for > IN_FLIGHT_SECONDS:
        return False
    return elapsed - LATE_SECONDS <= (index + 1) / rate and index < reachable_frames(elapsed, rate)
