"""What an HMM sees of an excerpt: a row of numbers for each fifth of a second.

Lengths are in body lengths and angles are between velocities, so the picture's size, the place in it, the
direction of travel and the order of the fish do not matter.
"""

from collections.abc import Sequence

import numpy as np

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.clock import FrameClock

STEP_SECONDS = 0.2  # long enough to see past a box's jitter, and past boxes repeated for a few frames
MAX_STEPS = 300  # a longer excerpt is described by its middle minute
DRIFT = 0.3  # body lengths a second, below which a heading is mostly noise
MOTION = ("speed", "acceleration", "turning", "slow turning", "straightness")
RELATION = ("distance", "parting", "alignment", "relative speed", "in file")


def describe_excerpt(tracks: Sequence[Track], clock: FrameClock) -> Floats:
    """The features of an excerpt: a row for each step, averaged over the fish in view.

    The columns are `MOTION` and then `RELATION`. There is always at least one row.
    """
    tracks = [track for track in tracks if len(track)]
    stride = max(1, round(clock.usual_rate * STEP_SECONDS))
    first, last = min(t.frames[0] for t in tracks), max(t.frames[-1] for t in tracks)
    steps = max(1, (last - first) // stride)
    skipped = max(0, steps - MAX_STEPS) // 2
    times = first + stride * (skipped + np.arange(min(steps, MAX_STEPS) + 1))

    # Points are complex numbers, one row a fish.
    places = np.array([_smoothed_positions(track, times, stride) for track in tracks]) / _body_length(tracks)
    seen = np.diff([clock.seconds(np.clip(times, t.frames[0], t.frames[-1])) for t in tracks])
    present = seen > 0
    velocity = np.diff(places) / np.where(present, seen, 1)
    if not present.any():  # fish seen on one frame each
        present[:, 0] = True
    before = _previous_step(velocity, present)
    earlier = _previous_step(before, present)
    motion = np.stack(
        [
            np.log1p(abs(velocity) / DRIFT),
            np.log1p(abs(velocity - before) / DRIFT),
            _turn(velocity, before),
            _turn(velocity, _previous_step(earlier, present)),
            abs(velocity + before + earlier) / (abs(velocity) + abs(before) + abs(earlier) + DRIFT),
        ],
        axis=-1,
    )
    company = present.sum(axis=0)
    rows = []
    for step in np.flatnonzero(company >= min(2, company.max())):
        fish = present[:, step]
        relation = _relation_features(places[fish, step], velocity[fish, step])
        rows.append([*motion[fish, step].mean(axis=0), *relation])
    return np.array(rows)


def _centres(track: Track) -> np.ndarray:
    x, y, width, height = track.boxes.T
    return x + width / 2 + 1j * (y + height / 2)


def _smoothed_positions(track: Track, times: Ints, reach: int) -> np.ndarray:
    """The track's mean position around each time.

    The window narrows at the track's ends, because a full window would make the fish seem slower there.
    """
    room = np.clip(np.minimum(times - track.frames[0], track.frames[-1] - times), 0, reach)
    around = times[:, None] + room[:, None] * np.linspace(-0.8, 0.8, 9)
    return np.interp(around, track.frames, _centres(track)).mean(axis=1)


def _body_length(tracks: Sequence[Track]) -> float:
    """The median diagonal of the boxes, which a fish spans whichever way it points.

    Clicks have no size, so for them it is the spread of their positions.
    """
    diagonals = np.concatenate([np.hypot(*track.boxes[:, 2:].T) for track in tracks])
    if diagonals.any():
        return float(np.median(diagonals[diagonals > 0]))
    return float(np.concatenate([_centres(track) for track in tracks]).std()) or 1.0


def _previous_step(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each fish's value one step earlier. A fish that has just appeared keeps its present value."""
    shifted = values.copy()
    shifted[:, 1:] = np.where(present[:, :-1], values[:, :-1], values[:, 1:])
    return shifted


def _heading(velocity: np.ndarray) -> np.ndarray:
    """The direction of travel as a unit vector, which shrinks to zero as the fish stops."""
    return velocity / (abs(velocity) + DRIFT)


def _turn(velocity: np.ndarray, before: np.ndarray) -> np.ndarray:
    return abs(np.angle(velocity * before.conj())) * abs(_heading(velocity) * _heading(before))


def _relation_features(places: np.ndarray, velocity: np.ndarray) -> Floats:
    """The `RELATION` features: how each fish moves relative to its nearest neighbour, averaged."""
    if len(places) < 2:
        return np.zeros(len(RELATION))
    distances = abs(places[:, None] - places)
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(axis=1)
    offset, relative = places[nearest] - places, velocity[nearest] - velocity
    towards = np.sign(offset).conj()
    return np.mean(
        [
            np.log1p(abs(offset)),
            np.arcsinh((relative * towards).real / DRIFT),
            (_heading(velocity) * _heading(velocity[nearest]).conj()).real,
            np.log1p(abs(relative) / DRIFT),
            abs((_heading(velocity) * towards).real) - abs((_heading(velocity) * towards).imag),
        ],
        axis=1,
    )
