"""Which frames of a video make up each clip, and the clip's answer key: where the fish are on each of its
pictures.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from annotator.core.annotation import Annotation, Bools, Coverage, Floats, Ints

PAPER_RATE = 5  # frames a second of the paper's footage
LONGEST_CLIP, SHORTEST_CLIP = 125, 5  # pictures in a clip
MAX_PICTURE_SIDE = 640  # pixels, on the longer side


@dataclass(frozen=True)
class ClipCut:
    start: int
    step: int
    count: int

    @property
    def frames(self) -> Ints:
        return self.start + self.step * np.arange(self.count)


def plan_cuts(frame_count: int, true_rate: float, gold: Coverage) -> list[ClipCut]:
    """Divide a video into clips of about equal length, each of which is either all gold or has no gold."""
    step, whole = max(1, round(true_rate / PAPER_RATE)), Coverage.whole(frame_count)
    found = []
    for start, stop in sorted((whole & gold).ranges + (whole - gold).ranges):
        frames = np.arange(math.ceil(start / step) * step, stop, step)
        if len(frames) >= SHORTEST_CLIP:
            parts = np.array_split(frames, math.ceil(len(frames) / LONGEST_CLIP))
            found += [ClipCut(int(part[0]), step, len(part)) for part in parts]
    return found


def picture_size(width: int, height: int, pixel_aspect: float = 1) -> tuple[int, int]:
    """The size of a clip's pictures, which have square pixels."""
    scale = min(1, MAX_PICTURE_SIDE / max(width * pixel_aspect, height))
    return max(1, round(width * pixel_aspect * scale)), max(1, round(height * scale))


# The smallest box, as a share of the picture's side. A finger cannot aim at less, and a consolidated click
# has no size.
SMALLEST_BOX = 0.04
DETECTOR_TRUST = 0.6  # the share of a detector's fish that a player is expected to see and agree with


class ReferenceSource(IntEnum):
    DRAWN = 0
    CLICKS = 1
    DETECTOR = 2


@dataclass(frozen=True, eq=False)
class ClipReference:
    """The answer key of a clip, with one row for each fish on each picture.

    A row holds the picture's position in the clip, the fish's number, the source, and the centre and size of
    the fish's box as shares of the picture.
    """

    rows: Floats

    @classmethod
    def from_layers(
        cls, layers: Sequence[tuple[ReferenceSource, Annotation]], frames: Ints, size: tuple[int, int]
    ) -> ClipReference:
        """On each of the ascending `frames`, take the fish of the first layer that covers it."""
        parts, unclaimed = [np.empty((0, 7))], np.ones(len(frames), dtype=bool)
        for source, annotation in layers:
            claimed = unclaimed & annotation.coverage.contains(frames)
            unclaimed &= ~claimed
            for track in annotation.tracks if claimed.any() else ():
                if not len(track) or track.frames[-1] < frames[0] or track.frames[0] > frames[-1]:
                    continue
                kept = np.isin(track.frames, frames[claimed])
                boxes = track.boxes[kept] / np.tile(size, 2)
                labels = np.tile([len(parts), source], (len(boxes), 1))
                positions = np.searchsorted(frames, track.frames[kept])
                centres = boxes[:, :2] + boxes[:, 2:] / 2
                parts.append(np.column_stack([positions, labels, centres, boxes[:, 2:].clip(SMALLEST_BOX)]))
        return cls(np.concatenate(parts))

    def pack(self) -> bytes:
        return self.rows.astype("<f4").tobytes()

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> ClipReference:
        return cls(np.frombuffer(packed, "<f4").reshape(-1, 7).astype(np.float64))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def positions(self) -> Ints:
        return self.rows[:, 0].astype(np.int64)

    @property
    def fish(self) -> Ints:
        return self.rows[:, 1].astype(np.int64)

    @property
    def sources(self) -> Ints:
        return self.rows[:, 2].astype(np.int64)

    @property
    def centres(self) -> Floats:
        return self.rows[:, 3:5]

    @property
    def sizes(self) -> Floats:
        return self.rows[:, 5:]

    def window(self, start: int, stop: int) -> ClipReference:
        """The rows at positions [start, stop), renumbered to start from 0."""
        rows = self.rows[(self.rows[:, 0] >= start) & (self.rows[:, 0] < stop)]
        rows[:, 0] -= start
        return ClipReference(rows)

    def occupied(self, count: int) -> Bools:
        """For each of a clip's pictures, whether it has a fish."""
        return np.bincount(self.positions, minlength=count) > 0

    def fish_seconds(self, rate: float) -> float:
        """The seconds for which a player can be expected to have something to photograph."""
        _, first = np.unique(self.positions, return_index=True)
        return float(
            np.where(self.sources[first] == ReferenceSource.DETECTOR, DETECTOR_TRUST, 1).sum() / rate
        )


def limit_to_evidence(clicked: Annotation, settled: Coverage) -> Annotation:
    """Limit the players' annotation to the frames where they marked a fish or reached a consensus.

    A few players who clicked nothing must not overrule the detector. Only a full consensus may.
    """
    marked = Coverage.of_frames(np.concatenate([[], *(track.frames for track in clicked.tracks)]))
    return replace(clicked, coverage=clicked.coverage & (marked | settled))
