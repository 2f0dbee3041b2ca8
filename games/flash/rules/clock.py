"""What the server's clock says can have been on screen. `elapsed` is seconds of play, pauses left out."""

import math

EARLY = 0.5  # A browser starts its clock after the server does, so it is never really ahead.
LATE = 5.0  # seconds that a click may spend on a poor network, retries included
IN_FLIGHT = 1.0  # seconds after a pause in which a click made before it may still arrive
SHORTEST_GAP, LONGEST_GAP = 0.3, LATE / 2
MAX_PAUSES = 20  # more would let someone play frame by frame


def click_gap(playing: int, cost: float, cores: float) -> float:
    """The seconds that each browser should leave between requests of clicks.

    With that gap, `playing` people whose requests each cost `cost` processor seconds use no more than
    `cores`.
    """
    gap = playing * cost / cores
    return min(gap, LONGEST_GAP) if gap >= SHORTEST_GAP else 0


def reachable(elapsed: float, rate: float) -> int:
    """How many frames can have been shown."""
    return math.floor((elapsed + EARLY) * rate) + 1


def is_possible(index: int, rate: float, elapsed: float, paused_for: float | None = None) -> bool:
    """Whether a click on this frame of the level can arrive now."""
    if paused_for is not None and paused_for > IN_FLIGHT:
        return False
    return elapsed - LATE <= (index + 1) / rate and index < reachable(elapsed, rate)
