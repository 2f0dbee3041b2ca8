"""What the detector misses, and what people who saw its proposals miss, by those who did not see them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

from annotator.core.annotation import Annotation, Track
from annotator.core.same_fish import SAME_FISH_OVERLAP, BoxesByFrame, best_matching_box

# A fish was noticed if it has a mark on this share of its frames. That and the overlap are lenient on
# purpose: a loose box on part of a fish's path is enough to draw a person's eye to it.
NOTICED = 0.2  # the share of a fish's frames


@dataclass(frozen=True)
class Misses:
    """Counts of missed fish, which add up over stretches.

    A chance is one fish that came before one person who could see the proposals.
    """

    fish: int = 0
    unproposed: int = 0
    proposed_chances: int = 0
    proposed_missed: int = 0
    unproposed_chances: int = 0
    unproposed_missed: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def count_misses(blind: Annotation, proposals: Annotation, sighted: Sequence[Annotation]) -> Misses:
    """Counts the fish of the `blind` work that the proposals, and the people who saw them, missed.

    The proposals and each person are judged only on the frames that they cover.
    """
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
        self.boxes = BoxesByFrame(annotation.tracks)

    def noticed(self, fish: Track) -> bool | None:
        """Whether these marks found the fish, or None if it was never on a frame that they cover."""
        fish = fish.clip(self.coverage)
        if not len(fish):
            return None
        hits = sum(
            best_matching_box(self.boxes.on_frame(frame)[0], box, SAME_FISH_OVERLAP) is not None
            for frame, box in zip(fish.frames.tolist(), fish.boxes, strict=True)
        )
        return hits >= NOTICED * len(fish)
