"""Simulated players of Flash the Fish, who click on the fish of a given truth."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Annotation, Floats, Ints
from annotator.core.clicks.values import Play

FASTEST = 1 / 3  # seconds between clicks
LAGS = (0.15, 0.30)  # seconds: each player's own lies in this range, and so does every click's
LAG_JITTER = 0.03
MISS = 4.0  # how many times wider a miss is scattered
IDLE = 0.1  # seconds until a player with nothing to click on looks again


@dataclass(frozen=True)
class PlayerProfile:
    pause: float = 0.1  # mean seconds between clicks, beyond the fastest
    scatter: float = 0.15  # standard deviation, as a share of the fish's width and height
    tremor: float = 0.008  # and as a share of the picture's width, however small the fish
    misses: float = 0.1  # the share of clicks that go wide
    switches: float = 0.4  # the chance of choosing afresh among the visible fish, after each click
    strays: float = 0.05  # clicks a second on nothing
    spam: float | None = None  # ignores the fish, and sprays this share of the picture's width and height


PLAYER_PROFILES = {
    "careful": PlayerProfile(pause=0.15, scatter=0.12, misses=0.05, strays=0.02),
    "average": PlayerProfile(),
    "sloppy": PlayerProfile(pause=0.3, scatter=0.22, tremor=0.014, misses=0.2, switches=0.25, strays=0.2),
    "spammer": PlayerProfile(pause=0.02, spam=1.0),
    "drummer": PlayerProfile(pause=0.02, spam=0.06),
}


def simulate_play(
    truth: Annotation, shown: Ints, rate: float, size: tuple[int, int], profile: PlayerProfile, seed: int
) -> Play:
    """One simulated player's clicks on the frames `shown`.

    A click aims at where its fish was one reaction time ago, and is recorded on the frame that is on screen
    when it lands. Larger fish are chosen more often. The play's quality is left unknown.
    """
    random, picture = np.random.default_rng(seed), np.array(size, np.float64)
    visible: dict[int, dict[int, Floats]] = defaultdict(dict)
    for number, track in enumerate(truth.tracks):
        for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
            visible[frame][number] = box
    lag, haunt = random.uniform(*LAGS), random.uniform(0.2, 0.8, 2)
    time, chosen, frames, points = LAGS[1] + random.uniform(0, FASTEST), -1, [], []
    while time * rate < len(shown):
        late = min(max(random.normal(lag, LAG_JITTER), LAGS[0]), LAGS[1])
        fish = visible[int(shown[int((time - late) * rate)])]
        if profile.spam is not None:
            point = picture * (haunt + profile.spam * (random.random(2) - haunt))
        elif random.random() < profile.strays * (FASTEST + profile.pause if fish else IDLE):
            point = picture * random.random(2)
        elif fish:
            if chosen not in fish or random.random() < profile.switches:
                appeal = np.sqrt([box[2] * box[3] + 1 for box in fish.values()])
                chosen = int(random.choice(list(fish), p=appeal / appeal.sum()))
            corner, sides = fish[chosen].reshape(2, 2)
            spread = np.hypot(profile.scatter * sides, profile.tremor * size[0])
            point = random.normal(
                corner + sides / 2, spread * (MISS if random.random() < profile.misses else 1)
            )
        else:
            time += IDLE
            continue
        frames.append(shown[int(time * rate)])
        points.append(point.clip(0, picture))
        time += FASTEST + random.exponential(profile.pause)
    name = f"simulated-{seed}"
    return Play(name, name, np.asarray(shown), rate, np.array(frames, np.int64), np.reshape(points, (-1, 2)))
