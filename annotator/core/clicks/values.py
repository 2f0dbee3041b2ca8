"""What consolidation takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from annotator.core.annotation import Annotation, Floats, Ints
from annotator.core.coverage import Coverage

ATTENTIVE_SECONDS = 5  # a player is taken to be there for this long after their last tap


class Verdict(IntEnum):
    """What other players' clicks say about one click."""

    CONTRADICTED = -1  # enough others watched, and no fish was found there
    UNKNOWN = 0
    CONFIRMED = 1  # other players clicked on the same fish


@dataclass(frozen=True, eq=False)
class Play:
    """One player's clicks on one showing of one video."""

    key: str
    player: str
    shown: Ints  # the video's frames, in the order shown
    rate: float  # frames shown each second
    frames: Ints  # the frame on screen at each click
    points: Floats  # (n, 2)
    quality: float | None = None  # the player's S_u, if it is known
    trail: bool = False  # the pointer followed one fish, so the play says nothing of any other fish
    stayed: bool = False  # they tapped on a later clip of the same level, so they saw this one to its end

    def __post_init__(self) -> None:
        if self.points.shape != (len(self.frames), 2) or not np.isfinite(self.points).all():
            raise ValueError("a play needs one finite point for each click")
        if not self.rate > 0 or (len(self.frames) and not len(self.shown)):
            raise ValueError("a play with clicks must have shown frames, at a rate above 0")

    @property
    def stride(self) -> int:
        """How many of the video's frames each one shown stands for."""
        gaps = np.diff(np.unique(self.shown)).tolist()
        return round(float(np.median(gaps))) if gaps else 1

    @cached_property
    def watched(self) -> Coverage:
        """The frames shown, with those that subsampling left out between them, if anybody was there.

        Only a tap shows that somebody was. A game that was left running has seen nothing, so it is no
        evidence of empty water.
        """
        if not (len(self.frames) or self.stayed):
            return Coverage()
        shown = np.unique(self.shown)
        gaps = np.diff(shown, append=shown[-1:] + 1)
        return Coverage.of(
            np.column_stack([shown, shown + np.where(gaps <= 2 * self.stride, gaps, 1)]).tolist()
        )

    @cached_property
    def attended(self) -> Coverage:
        """Those of the watched frames for which the player was surely still there."""
        if self.stayed or not len(self.frames):
            return self.watched
        return self.watched & Coverage.whole(self.frames.max() + ATTENTIVE_SECONDS * self.rate * self.stride)


@dataclass(frozen=True, eq=False)
class Clicked:
    annotation: Annotation  # tracks of points, covering the frames that enough players watched
    verdicts: Mapping[str, Ints]  # by play key: a Verdict for each click
