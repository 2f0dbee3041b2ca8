"""What propagation takes and gives, in pixels of the full frame."""

from dataclasses import dataclass

from annotator.core.annotation import Contour, Floats


@dataclass(frozen=True, eq=False)
class Sighting:
    """A fish on one frame, as a person marked it."""

    frame: int
    box: Floats
    contour: Contour | None = None


@dataclass(frozen=True, eq=False)
class Step:
    """A fish on one frame, as propagation found it."""

    frame: int
    box: Floats  # the contour's bounds if the sighting had a contour, else as loose as its box was drawn
    contour: Contour
    certainty: float  # 0-1
    doubtful: bool
