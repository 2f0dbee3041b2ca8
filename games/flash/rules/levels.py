"""The eight levels, and the score that opens the next."""

from dataclasses import dataclass

LEVEL_COUNT = 8
# The target is so many points for each second in which a fish is in view. A player takes one photo at a time,
# so many fish at once do not raise it.
FIRST_PACE, PACE_STEP = 14.0, 1.0
EASING, EASIEST = 0.85, 0.5  # each failed try lowers the target, down to this share


@dataclass(frozen=True)
class Level:
    number: int
    rate: int  # frames a second
    seconds: float

    @property
    def frame_count(self) -> int:
        return round(self.rate * self.seconds)


def level(number: int, time_scale: float = 1) -> Level:
    """A level's rate and length.

    As in section 3 of the paper, they run from 5 frames a second for 35 s to 12 for 21 s.
    """
    return Level(number, 4 + number, (37 - 2 * number) * time_scale)


def target(number: int, fish_seconds: float, failures: int = 0) -> int:
    """The score that opens the next level, as a multiple of ten. It is 0 if no fish is shown."""
    pace = (FIRST_PACE + PACE_STEP * (number - 1)) * max(EASING**failures, EASIEST)
    return 10 * max(round(fish_seconds * pace / 10), int(fish_seconds > 0))
