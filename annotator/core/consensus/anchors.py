"""Finding again, in any later consensus, the fish that an expert pointed at."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.consensus.likeness import WINDOW, overlap
from annotator.core.geometry.matching import match

SLACK = 5  # frames that are not worth an expert's time, such as at a track's ends
SAME_PATH = 0.3  # the mean IoU over time at which a fish may be the anchored one
TOUCHING = 0.1  # the IoU that it also needs on the frame itself


@dataclass(frozen=True, eq=False)
class Path:
    """Where a fish is. An edited fish is known by its boxes both before and after the edit."""

    frames: Ints
    boxes: tuple[Floats, ...]

    @classmethod
    def of(cls, track: Track) -> "Path":
        return cls(track.frames, (track.boxes,))

    @cached_property
    def ends(self) -> tuple[int, int]:
        return int(self.frames[0]), int(self.frames[-1])


def locate(anchor: Path, bystanders: Sequence[Path], fish: Sequence[Path]) -> dict[int, int]:
    """Which of `fish` is the anchored one on each frame, in order, where any is.

    `bystanders` are the other fish that were close by. Each claims its own fish first, so that a
    neighbour is not taken for the anchored fish even when the marks of that one are gone.
    """
    scores: defaultdict[int, dict[int, float]] = defaultdict(dict)  # by frame, then fish
    first, last = anchor.ends
    for number in [n for n, path in enumerate(fish) if path.ends[0] <= last and first <= path.ends[1]]:
        for frame, score in _fit(anchor, fish[number]).items():
            scores[frame][number] = score
    close = {number for row in scores.values() for number in row}
    claims = [{number: _fit(bystander, fish[number]) for number in close} for bystander in bystanders]

    found, claimed = {}, set()
    for frame, row in sorted(scores.items()):
        rivals = [[claim[number].get(frame, 0) for number in row] for claim in claims]
        table = np.array([[score - 1e-6 for score in row.values()], *rivals])  # a tie is left alone
        for who, column in zip(*match(table**2, 1e-9), strict=True):
            if who == 0:
                found[frame] = list(row)[column]
            else:
                claimed.add((frame, list(row)[column]))

    for number, count in Counter(found.values()).items():
        shared = np.intersect1d(anchor.frames, fish[number].frames, assume_unique=True).tolist()
        if count >= 0.75 * len(shared):  # the same fish, with a few boxes astray
            found |= {f: number for f in shared if f not in found and (f, number) not in claimed}
        elif count <= SLACK and 2 * count < len(shared):  # a passer-by
            found = {frame: other for frame, other in found.items() if other != number}
    return dict(sorted(found.items()))


def _fit(one: Path, other: Path) -> dict[int, float]:
    """How well two paths agree, on each frame where they may be one fish."""
    if one.frames[0] > other.frames[-1] or other.frames[0] > one.frames[-1]:
        return {}
    frames, i, j = np.intersect1d(one.frames, other.frames, assume_unique=True, return_indices=True)
    now = np.max([overlap(a[i], b[j]) for a, b in product(one.boxes, other.boxes)], axis=0)
    if not now.any():
        return {}
    running, at = np.concatenate([[0], np.cumsum(now)]), np.arange(len(now))
    low, high = np.maximum(at - WINDOW, 0), np.minimum(at + WINDOW + 1, len(now))
    before = (running[at + 1] - running[low]) / (at + 1 - low)
    after = (running[high] - running[at]) / (high - at)
    # Agreeing on one side is enough: this consensus may swap two fish just here.
    likely = (now >= TOUCHING) & (now.mean() + np.maximum(before, after) >= 2 * SAME_PATH)
    score = now.mean() + (before + after) / 2 + now
    return dict(zip(frames[likely].tolist(), score[likely].tolist(), strict=True))


def bystanders(anchor: Track, others: Sequence[Track]) -> tuple[Track, ...]:
    """Those of `others` that could be mistaken for the anchored fish, on its frames."""
    close = (other for other in others if _fit(Path.of(anchor), Path.of(other)))
    return tuple(other.take(np.isin(other.frames, anchor.frames)) for other in close)
