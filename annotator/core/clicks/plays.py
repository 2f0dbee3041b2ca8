"""What consolidation takes and gives, and the table that puts every play's clicks on one clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from annotator.core.annotation import Annotation, Bools, Coverage, Floats, Ints

ATTENTIVE_SECONDS = 5  # a player is taken to be there for this long after their last tap


class ClickVerdict(IntEnum):
    """What other players' clicks say about one click."""

    CONTRADICTED = -1  # enough others watched, and no fish was found there
    UNKNOWN = 0
    CONFIRMED = 1  # other players clicked on the same fish


@dataclass(frozen=True, eq=False)
class ClickPlay:
    """One player's clicks on one showing of one video."""

    key: str
    player: str
    shown: Ints  # the video's frames, in the order shown
    rate: float  # frames shown each second
    frames: Ints  # the frame on screen at each click
    points: Floats  # (n, 2)
    quality: float | None = None  # the player's S_u, if it is known
    trail: bool = False  # the pointer followed one fish, so the play says nothing of any other fish
    stayed: bool = False  # they tapped on a later clip of the same level, so they saw this one to its end

    def __post_init__(self) -> None:
        if self.points.shape != (len(self.frames), 2) or not np.isfinite(self.points).all():
            raise ValueError("a play needs one finite point for each click")
        if not self.rate > 0 or (len(self.frames) and not len(self.shown)):
            raise ValueError("a play with clicks must have shown frames, at a rate above 0")

    @property
    def stride(self) -> int:
        """How many of the video's frames each one shown stands for."""
        gaps = np.diff(np.unique(self.shown)).tolist()
        return round(float(np.median(gaps))) if gaps else 1

    @cached_property
    def watched(self) -> Coverage:
        """The frames shown, with those that subsampling left out between them, if anybody was there.

        Only a tap shows that somebody was. A game that was left running has seen nothing, so it is no
        evidence of empty water.
        """
        if not (len(self.frames) or self.stayed):
            return Coverage()
        shown = np.unique(self.shown)
        gaps = np.diff(shown, append=shown[-1:] + 1)
        return Coverage.of(
            np.column_stack([shown, shown + np.where(gaps <= 2 * self.stride, gaps, 1)]).tolist()
        )

    @cached_property
    def attended(self) -> Coverage:
        """Those of the watched frames for which the player was surely still there."""
        if self.stayed or not len(self.frames):
            return self.watched
        return self.watched & Coverage.whole(self.frames.max() + ATTENTIVE_SECONDS * self.rate * self.stride)


@dataclass(frozen=True, eq=False)
class ConsolidatedClicks:
    annotation: Annotation  # tracks of points, covering the frames that enough players watched
    verdicts: Mapping[str, Ints]  # by play key: a Verdict for each click


# The clock counts moments, each as long as one frame shown, so that no setting depends on subsampling.


MAX_PACE = 3.0  # clicks a second. Faster clicks, or a trail's, share the weight of this many
STILL_TAPPING = 1 / 3  # if this share of the other players went on tapping, a player who stopped had left
MIN_PACE, USUAL_PACE = 0.5, 1.5


@dataclass(frozen=True, eq=False)
class ClickPool:
    """Every play's clicks. The arrays from `players` on have a row for each, in the order of the plays."""

    plays: Sequence[ClickPlay]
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
    def from_plays(cls, plays: Sequence[ClickPlay], size: tuple[int, int]) -> Self:
        """Builds the table. Every play must have shown at least one frame."""
        stride = round(float(np.median([play.stride for play in plays])))
        length = max(int(play.shown.max()) for play in plays) // stride + 2
        names = sorted({play.player for play in plays})
        counts = [len(play.frames) for play in plays]
        watchers, qualities = np.zeros(length, np.int64), np.full(len(names), np.nan)
        watching, shares, seen_by_one, seen_by_two = [], {}, Coverage(), Coverage()
        present = _frames_before_leaving(plays)
        for player, name in enumerate(names):
            own_plays = {play: present[play] for play in plays if play.player == name}
            moments = {play: np.unique(seen.frames() // stride) for play, seen in own_plays.items()}
            showings = np.bincount(np.concatenate(list(moments.values())), minlength=length).clip(1)
            for play in own_plays:
                pace = _click_pace(play)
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


def _frames_before_leaving(plays: Sequence[ClickPlay]) -> dict[ClickPlay, Coverage]:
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


def _click_pace(play: ClickPlay) -> float:
    """Clicks a second while there is something to click on, so without the long waits."""
    waits = np.diff(np.sort(play.frames)).astype(np.float64) / (play.stride * play.rate)
    if len(waits) < 2:
        return USUAL_PACE
    busy = waits[waits <= max(2.5 * float(np.median(waits)), 1 / play.rate + 1e-9)]
    return float(max(MIN_PACE, 1 / max(busy.mean(), 1 / (len(waits) * play.rate))))
