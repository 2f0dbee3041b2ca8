"""Generated trajectories of behaviours, each with a look-alike that a rule would match just as well."""

import numpy as np

from annotator.core.annotation import Track
from annotator.core.behaviour.features import describe_excerpt
from annotator.core.behaviour.recogniser import BehaviourExample
from annotator.core.clock import FrameClock

RATE = 25
CLOCK = FrameClock.steady(0, RATE)
# For each behaviour: its number of fish, the trait that marks it, and that trait's range with and without it.
# The ranges overlap, so that some excerpts cannot be told apart at all.
BEHAVIOURS = {
    "foraging": (1, "pauses", (0.4, 1.0), (0.0, 0.5)),
    "patrolling": (1, "circling", (0.6, 2.0), (0.0, 0.8)),
    "pairing": (2, "alignment", (0.6, 3.0), (0.0, 0.8)),
    "chasing": (2, "pursuit", (0.6, 3.0), (0.0, 0.8)),
    "schooling": (5, "alignment", (0.5, 2.0), (0.0, 0.6)),
}


def swim(rng, fish, length=30.0, pace=1.0, pauses=0.0, circling=0.0, alignment=0.0, pursuit=0.0):
    """One to six seconds, boxed as people do: loosely, and often by repeating the last box."""
    frames = int(rng.integers(RATE, 6 * RATE))
    place = rng.normal(0, 1.5, fish) + 1j * rng.normal(0, 1.5, fish)
    heading, speed = rng.uniform(0, 2 * np.pi, fish), pace * rng.lognormal(0, 0.3, fish)
    moving, path = np.ones(fish, dtype=bool), []
    for _ in range(RATE + frames):
        turn = circling + alignment * np.sin(np.angle(np.exp(1j * heading).sum()) - heading)
        turn[1:] += pursuit * np.sin(np.angle(place[0] - place[1:]) - heading[1:])
        heading = heading + turn / RATE + rng.normal(0, 0.7 / RATE**0.5, fish)
        moving ^= rng.random(fish) < 1.5 / RATE
        # Darting and pausing keeps the mean speed as it was.
        place = place + speed * np.where(moving, 1 + pauses, 1 - pauses) * np.exp(1j * heading) / RATE
        path.append(place)
    tracks = []
    for points in np.array(path)[RATE:].T:
        corners = np.c_[points.real, points.imag] + rng.normal(0, 0.03, (frames, 2))
        boxes = length * np.c_[corners, rng.normal((0.87, 0.5), 0.03, (frames, 2))]
        drawn = np.maximum.accumulate(np.where(rng.random(frames) < 0.4, 0, np.arange(frames)))
        tracks.append(Track.of(np.arange(frames), boxes[drawn]))
    return tuple(tracks)


def examples(behaviour, videos, each, seed):
    """`each` excerpts a video, half of them the behaviour. Videos differ in their fish's size and pace."""
    fish, trait, shown, absent = BEHAVIOURS[behaviour]
    rng = np.random.default_rng(seed)
    made = []
    for video in range(videos):
        length, pace = rng.uniform(15, 120), rng.lognormal(0.2, 0.3)
        for accepted in np.arange(each) % 2 == 0:
            tracks = swim(rng, fish, length, pace, **{trait: rng.uniform(*(shown if accepted else absent))})
            made.append(BehaviourExample(video, describe_excerpt(tracks, CLOCK), bool(accepted)))
    return made
