"""What a guided count of a sample rests on: the frames that were counted, the footage that only a machine has
screened, and the random frames that test the machine's choice.
"""

import random
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Self

from annotator.core.annotation import Coverage
from annotator.core.wording import format_count

CHOSEN_PER_RANDOM_FRAME = 5
LEAST_RANDOM_FRAMES = 3  # in a finished count
CONFIDENCE = 0.95


class ChosenBy(StrEnum):
    MACHINE = "machine"
    PERSON = "person"
    CHANCE = "chance"


class GuidedFrame(NamedTuple):
    person: int
    frame: int
    chosen_by: ChosenBy
    # It is a random frame, with more fish of some species than any frame that was chosen for its person.
    is_higher: bool = False


class Screening(NamedTuple):
    """The frames [start, stop) that a detector searched for somebody who has finished their count."""

    person: int
    start: int
    stop: int


class GuidedWork(NamedTuple):
    """Everybody's guided counting on one video."""

    frames: Sequence[GuidedFrame] = ()
    screenings: Sequence[Screening] = ()


def is_random_frame_due(chosen: int, drawn: int) -> bool:
    return drawn < chosen // CHOSEN_PER_RANDOM_FRAME


def draw_random_frame(among: Coverage, seed: str) -> int | None:
    """Every frame has the same chance, whatever the machine saw on it. Asking again gives the same one."""
    frames = among.frames()
    return int(frames[random.Random(seed).randrange(len(frames))]) if len(frames) else None


class MissRate(NamedTuple):
    """How often a random frame had a higher count than the chosen frames of its sample."""

    higher: int
    frames: int

    @classmethod
    def of(cls, random_frames: Iterable[GuidedFrame]) -> Self:
        verdicts = [each.is_higher for each in random_frames]
        return cls(sum(verdicts), len(verdicts))

    @property
    def interval(self) -> tuple[float, float]:
        """Clopper and Pearson's, which is never too narrow, even with few frames or no miss."""
        from scipy.special import betaincinv  # here, since every command loads this file

        tail, lower = (1 - CONFIDENCE) / 2, self.frames - self.higher
        return (
            float(betaincinv(self.higher, lower + 1, tail)) if self.higher else 0,
            float(betaincinv(self.higher + 1, lower, 1 - tail)) if lower else 1,
        )

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.higher:,} of {format_count(self.frames, 'random frame')} "
            f"({self.higher / self.frames:.0%}; {CONFIDENCE:.0%} interval {low:.0%} to {high:.0%})"
        )
