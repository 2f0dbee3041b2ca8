"""The rules of the bonus levels, free of Django."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.geometry.boxes import box_centres
from annotator.core.linker import group_indices
from games.flash.rules.clips import ClipReference

OFFERED_AFTER = {"follow": 3, "match": 6}  # the level that must be passed first
# Each bonus level is offered twice in a session: after its level, and again when the player ends the dive.
OFFERS = 2
FULL_POINTS = 500

SLOWEST, FASTEST = 2, 6  # pictures a second
CHASE_SECONDS = 3  # a brief swim is slowed down to last about this long
FEWEST_PICTURES, MOST_PICTURES = 5, 48
MOST_LAG = 0.5  # seconds
# As a share of the frame's longer side. A finger is no more precise than this, however small the fish.
LEAST_TOLERANCE = 0.03
MOST_STILLNESS = 0.8  # a fish that a resting finger would match better than this is not worth following
DETOUR = 2.5  # a line may be this many times as long as the fish's path before it counts as scribbling
ON_THE_FISH = 0.5  # closeness at about the edge of its box
PERFECT = 0.85  # a match this good earns full points, since nobody stays on the exact centre
WORTH_KEEPING = 0.1  # a line that matches less is not a trajectory of this fish

CHOICES = 5
FEWEST_CHOICES = 2
QUICKEST_CHOICE = 0.5  # seconds: nobody has compared the photos in less


@dataclass(frozen=True, eq=False)
class Swim:
    """One fish's boxes on a run of consecutive pictures."""

    positions: Ints  # in the clip
    boxes: Floats  # in pixels of its pictures
    appeal: float  # its weight in the draw, which is higher for a longer and livelier swim


def follow_rate(pictures: int) -> int:
    return min(max(round(pictures / CHASE_SECONDS), SLOWEST), FASTEST)


def pixel_boxes(reference: ClipReference, size: tuple[int, int]) -> Floats:
    return np.hstack([reference.centres - reference.sizes / 2, reference.sizes]) * np.tile(size, 2)


def _closeness(points: Floats, boxes: Floats, size: tuple[int, int]) -> Floats:
    """How close each point is to its box, from 0 to 1. A NaN point gives 0.

    It is a Gaussian around the box, twice as wide as the one for photos, because the finger hides the fish.
    """
    spread = np.maximum(boxes[:, 2:] / 2, LEAST_TOLERANCE * max(size))
    closeness: Floats = np.nan_to_num(
        np.exp(-(((points - box_centres(boxes)) / spread) ** 2).sum(axis=-1) / 2)
    )
    return closeness


def stillness(boxes: Floats, size: tuple[int, int]) -> float:
    """The mean closeness of a finger that rests on the best spot of the path."""
    return float(_closeness(box_centres(boxes)[:, None], boxes, size).mean(axis=1).max())


def find_swims(reference: ClipReference, size: tuple[int, int]) -> list[Swim]:
    """A clip's stretches that are worth following. The fish is in view throughout each."""
    found, positions, boxes = [], reference.positions, pixel_boxes(reference, size)
    for fish in group_indices(reference.fish):
        for run in np.split(fish, np.flatnonzero(np.diff(positions[fish]) > 1) + 1):
            for start in range(0, len(run) - FEWEST_PICTURES + 1, MOST_PICTURES):
                rows = run[start : start + MOST_PICTURES]
                if (resting := stillness(boxes[rows], size)) <= MOST_STILLNESS:
                    found.append(Swim(positions[rows], boxes[rows], (len(rows) * (1 - resting)) ** 3))
    return found


def _path_length(points: Floats) -> float:
    return float(np.hypot(*np.diff(points, axis=0).T).sum())


def line_match(line: Floats, boxes: Floats, size: tuple[int, int]) -> tuple[float, Bools]:
    """How well a line follows a fish, from 0 (no better than resting) to 1, at the lag that suits it best.

    `line` has a point for each box, NaN where the finger was lifted. Also says which points were on the fish.
    """

    def at_lag(lag: int) -> tuple[float, Floats]:
        awaited = boxes[np.maximum(np.arange(len(boxes)) - lag, 0)]
        closeness, resting = _closeness(line, awaited, size), stillness(awaited, size)
        gain = float(closeness.mean()) - resting
        return gain / (1 - resting) if gain > 0 else 0, closeness

    best, closeness = max(
        map(at_lag, range(round(MOST_LAG * follow_rate(len(boxes))) + 1)), key=lambda each: each[0]
    )
    drawn = _path_length(line[~np.isnan(line[:, 0])])
    tidiness = min(1, DETOUR * _path_length(box_centres(boxes)) / drawn) if drawn else 0
    return min(1, best * tidiness**2 / PERFECT), closeness >= ON_THE_FISH


def choice_match(likenesses: Sequence[float], chosen: int) -> float:
    """1 for the photo most like the reference, falling fast to 0 for the one least like it."""
    low, high = min(likenesses), max(likenesses)
    return ((likenesses[chosen] - low) / (high - low)) ** 2 if high > low else 1


def bonus_points(match: float) -> int:
    return round(FULL_POINTS * match)
