"""Every play's clicks in one table, on one clock.

The clock counts moments, each as long as one frame shown, so that no setting depends on subsampling.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.clicks.values import Play
from annotator.core.coverage import Coverage

MAX_PACE = 3.0  # clicks a second. Faster clicks, or a trail's, share the weight of this many
STILL_TAPPING = 1 / 3  # if this share of the other players went on tapping, a player who stopped had left
MIN_PACE, USUAL_PACE = 0.5, 1.5


@dataclass(frozen=True, eq=False)
class Pool:
    """Every play's clicks. The arrays from `players` on have a row for each, in the order of the plays."""

    plays: Sequence[Play]
    stride: int  # frames in a moment
    length: int  # the number of moments
    scale: float  # pixels in the unit of `points`, which is the picture's diagonal
    area: float  # of the picture, in that unit
    # For each play that is not a trail: its player, its moments, and the clicks due in each.
    watching: list[tuple[int, Ints, Floats]]
    watchers: Ints  # how many different players watched each moment
    coverage: Coverage  # the frames that two or more players surely watched
    qualities: Floats  # of each player, or NaN
    players: Ints
    landed: Floats  # the moment that was on screen at the click
    speeds: Floats  # moments shown each second
    points: Floats
    # The click's weight, which is under 1 if the player saw the moment more than once or clicked too fast.
    shares: Floats
    trail: Bools

    @classmethod
    def from_plays(cls, plays: Sequence[Play], size: tuple[int, int]) -> Self:
        """Builds the table. Every play must have shown at least one frame."""
        stride = round(float(np.median([play.stride for play in plays])))
        length = max(int(play.shown.max()) for play in plays) // stride + 2
        names = sorted({play.player for play in plays})
        counts = [len(play.frames) for play in plays]
        watchers, qualities = np.zeros(length, np.int64), np.full(len(names), np.nan)
        watching, shares, seen_by_one, seen_by_two = [], {}, Coverage(), Coverage()
        present = _until_they_left(plays)
        for player, name in enumerate(names):
            own_plays = {play: present[play] for play in plays if play.player == name}
            moments = {play: np.unique(seen.frames() // stride) for play, seen in own_plays.items()}
            showings = np.bincount(np.concatenate(list(moments.values())), minlength=length).clip(1)
            for play in own_plays:
                pace = _pace(play)
                at = (play.frames // stride).clip(0, length - 1)
                shares[play] = min(1, MAX_PACE / pace) / showings[at]
                if not play.trail:
                    due = min(pace, MAX_PACE) * stride / (play.rate * play.stride)
                    watching.append((player, moments[play], due / showings[moments[play]]))
            if known := [play.quality for play in own_plays if play.quality is not None]:
                qualities[player] = np.mean(known)
            seen = Coverage.union(own_plays[play] for play in own_plays if not play.trail)
            watchers[np.unique(seen.frames() // stride)] += 1
            sure = Coverage.union(play.attended for play in own_plays if not play.trail)
            seen_by_one, seen_by_two = seen_by_one | sure, seen_by_two | (seen_by_one & sure)
        scale = float(np.hypot(*size))
        return cls(
            plays=plays,
            stride=stride,
            length=length,
            scale=scale,
            area=size[0] * size[1] / scale**2,
            watching=watching,
            watchers=watchers,
            coverage=seen_by_two,
            qualities=qualities,
            players=np.repeat([names.index(play.player) for play in plays], counts),
            landed=(np.concatenate([play.frames for play in plays]) / stride).clip(0, length - 1),
            speeds=np.repeat([play.rate * play.stride / stride for play in plays], counts),
            points=np.concatenate([play.points for play in plays]) / scale,
            shares=np.concatenate([shares[play] for play in plays]),
            trail=np.repeat([play.trail for play in plays], counts),
        )

    def attention(self, trust: Floats) -> Floats:
        """The weight of the clicks that each moment would get if it showed a fish."""
        total = np.zeros(self.length)
        for player, moments, due in self.watching:
            total[moments] += trust[player] * due
        return total

    def by_play(self, column: Ints) -> dict[str, Ints]:
        parts = np.split(column, np.cumsum([len(play.frames) for play in self.plays])[:-1])
        return {play.key: part for play, part in zip(self.plays, parts, strict=True)}


def _until_they_left(plays: Sequence[Play]) -> dict[Play, Coverage]:
    """The frames that each play's player was there for.

    Somebody who stops tapping has either walked away or sees no more fish. If other players went on tapping,
    they had walked away.
    """
    span = max(int(np.concatenate([play.shown, play.frames]).max()) for play in plays) + 1
    starts, players = span * np.arange(len(plays)), np.array([play.player for play in plays])
    # The plays' frames are laid end to end, so that all the plays are searched at once.
    shown = np.sort(np.concatenate([start + play.shown for start, play in zip(starts, plays, strict=True)]))
    taps = np.sort(np.concatenate([start + play.frames for start, play in zip(starts, plays, strict=True)]))

    def has_any(clock: Ints, frames: Coverage) -> Bools:
        ends = clock.searchsorted(starts[:, None, None] + np.minimum(frames.ranges, span))
        return np.asarray((ends[..., 1] > ends[..., 0]).any(axis=1))

    found = {}
    for play in plays:
        found[play] = play.watched
        if not play.trail and (rest := play.watched - play.attended):
            others = (players != play.player) & has_any(shown, rest)
            if (others & has_any(taps, rest)).sum() >= STILL_TAPPING * others.sum():
                found[play] = play.attended
    return found


def _pace(play: Play) -> float:
    """Clicks a second while there is something to click on, so without the long waits."""
    waits = np.diff(np.sort(play.frames)).astype(np.float64) / (play.stride * play.rate)
    if len(waits) < 2:
        return USUAL_PACE
    busy = waits[waits <= max(2.5 * float(np.median(waits)), 1 / play.rate + 1e-9)]
    return float(max(MIN_PACE, 1 / max(busy.mean(), 1 / (len(waits) * play.rate))))
