"""What the detector misses, and what people who saw its proposals miss, by those who did not see them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from annotator.core.annotation import Annotation, Floats, Track
from annotator.core.geometry.boxes import iou_matrix

# Lenient on purpose: a loose box on part of a fish's path is enough to draw a person's eye to it.
SAME_PLACE = 0.3  # IoU
NOTICED = 0.2  # the share of a fish's frames


@dataclass(frozen=True)
class Misses:
    """Counts, which add up over stretches. A chance is one fish before one person who had the proposals."""

    fish: int = 0
    unproposed: int = 0
    proposed_chances: int = 0
    proposed_missed: int = 0
    unproposed_chances: int = 0
    unproposed_missed: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def count_misses(blind: Annotation, proposals: Annotation, sighted: Sequence[Annotation]) -> Misses:
    """Each is judged only on the frames that it covers."""
    total = Misses()
    proposed = _Marks(proposals)
    people = [_Marks(annotation) for annotation in sighted]
    for fish in blind.tracks:
        if (found := proposed.noticed(fish)) is None:
            continue
        verdicts = [verdict for person in people if (verdict := person.noticed(fish)) is not None]
        chances, missed = len(verdicts), verdicts.count(False)
        total += Misses(1, 0, chances, missed, 0, 0) if found else Misses(1, 1, 0, 0, chances, missed)
    return total


class _Marks:
    def __init__(self, annotation: Annotation) -> None:
        self.coverage = annotation.coverage
        self.boxes: defaultdict[int, list[Floats]] = defaultdict(list)
        for track in annotation.tracks:
            for frame, box in zip(track.frames.tolist(), track.boxes, strict=True):
                self.boxes[frame].append(box)

    def noticed(self, fish: Track) -> bool | None:
        """None if it was never on a frame that they looked at."""
        fish = fish.take(self.coverage.contains(fish.frames))
        if not len(fish):
            return None
        hits = sum(
            bool(iou_matrix(box[None], np.array(self.boxes[frame])).max() >= SAME_PLACE)
            for frame, box in zip(fish.frames.tolist(), fish.boxes, strict=True)
            if frame in self.boxes
        )
        return hits >= NOTICED * len(fish)
