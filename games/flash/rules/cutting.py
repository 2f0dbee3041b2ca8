"""Which frames of a video make up each clip."""

import math
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.coverage import Coverage

PAPER_RATE = 5  # frames a second of the paper's footage
LONGEST, SHORTEST = 125, 5  # pictures in a clip
WIDEST = 640  # pixels, on the longer side


@dataclass(frozen=True)
class Cut:
    start: int
    step: int
    count: int

    @property
    def frames(self) -> Ints:
        return self.start + self.step * np.arange(self.count)


def cuts(frame_count: int, true_rate: float, gold: Coverage) -> list[Cut]:
    """Divide a video into clips of about equal length, each of which is either all gold or has no gold."""
    step, whole = max(1, round(true_rate / PAPER_RATE)), Coverage.whole(frame_count)
    found = []
    for start, stop in sorted((whole & gold).ranges + (whole - gold).ranges):
        frames = np.arange(math.ceil(start / step) * step, stop, step)
        if len(frames) >= SHORTEST:
            parts = np.array_split(frames, math.ceil(len(frames) / LONGEST))
            found += [Cut(int(part[0]), step, len(part)) for part in parts]
    return found


def picture_size(width: int, height: int, pixel_aspect: float = 1) -> tuple[int, int]:
    """The size of a clip's pictures, which have square pixels."""
    scale = min(1, WIDEST / max(width * pixel_aspect, height))
    return max(1, round(width * pixel_aspect * scale)), max(1, round(height * scale))
