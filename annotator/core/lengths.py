"""Fish lengths as values: what a file states, what results report, and the rules that reject bad ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from math import dist, hypot, sqrt
from typing import TYPE_CHECKING, NamedTuple, Self

from annotator.core.errors import InputError

if TYPE_CHECKING:  # samples import the formats, which import this
    from annotator.core.survey.samples import SurveySample

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # x, y, w, h. A dot has w = h = 0.

CLICK_SD = 1.0  # pixels, in each coordinate of each click
MAX_LENGTH_MM = 100_000
MIN_CLICKS_APART = 2.0  # pixels


class LengthMethod(StrEnum):
    STEREO = "stereo"
    SCALE = "scale"  # by one camera, from a known distance in the picture
    IMPORTED = "imported"

    @property
    def label(self) -> str:
        return {"stereo": "Stereo", "scale": "One camera", "imported": "Imported"}[self]


class LengthFigures(NamedTuple):
    """Each is None where it is not known. A 3D point has a range and no length."""

    length_mm: float | None = None
    range_mm: float | None = None
    rms_mm: float | None = None
    precision_mm: float | None = None


def measure_by_scale(
    points: Sequence[Point], scale: Sequence[Point], scale_mm: float, pixel_aspect: float = 1
) -> LengthFigures:
    """From a snout and a tail, and two points as far from the camera that are `scale_mm` apart."""
    fish, known = (dist(*((x * pixel_aspect, y) for x, y in ends)) for ends in (points, scale))
    if dist(*scale) < MIN_CLICKS_APART:
        raise InputError("Put the two ends of the known distance on different points.")
    length = scale_mm * fish / known
    return LengthFigures(length, precision_mm=sqrt(2) * CLICK_SD * hypot(scale_mm, length) / known)


@dataclass(frozen=True)
class LengthRules:
    """The defaults are those of the Australian field manual for stereo-BRUVs. None is no limit."""

    max_range_mm: float | None = 8000
    max_rms_mm: float | None = 20
    max_precision_percent: float | None = 10

    def fault(self, figures: LengthFigures) -> str:
        """Why these figures are rejected, or nothing if they pass."""
        length, range_mm, rms, precision = figures
        percent = 100 * precision / length if length and precision else None
        checks = (
            (range_mm, self.max_range_mm, "Range is over {:,g} mm"),
            (rms, self.max_rms_mm, "RMS is over {:,g} mm"),
            (percent, self.max_precision_percent, "Precision is over {:g}% of the length"),
        )
        broken = (words.format(limit) for value, limit, words in checks if value and limit and value > limit)
        return next(broken, "")


@dataclass(frozen=True)
class StatedLength:
    """One fish as a file gives it, or `number` fish of one size."""

    frame: int
    taxon: str | None
    figures: LengthFigures
    number: int = 1
    stage: str = ""
    points: tuple[Point, ...] = ()  # snout and tail, or the one pixel of a 3D point
    box: Box | None = None  # its mark on that frame, if the file says which that is


@dataclass(frozen=True)
class FishLength:
    """One fish, however many people measured it. A release stores it, so a new field needs a default."""

    video: int
    frame: int
    taxon: str | None
    stage: str  # the life stage's name, or empty
    number: int  # how many fish of this size it stands for
    length_mm: float | None  # None for a 3D point
    range_mm: float | None
    rms_mm: float | None
    precision_mm: float | None
    method: LengthMethod
    points: tuple[Point, ...]  # on `frame`
    mark: tuple[int, Box] | None  # a frame and the box or dot on it of the marked fish that this is
    measurements: tuple[int, ...]  # their ids, rising
    people: tuple[int, ...]  # their ids
    fault: str = ""  # why it is rejected


@dataclass(frozen=True)
class FishLengths:
    """Results use `kept`, and say how many were `rejected`."""

    kept: tuple[FishLength, ...] = ()
    rejected: tuple[FishLength, ...] = ()

    @classmethod
    def of(cls, lengths: Iterable[FishLength]) -> Self:
        ordered = sorted(lengths, key=lambda each: (each.video, each.frame, each.measurements))
        return cls(*(tuple(each for each in ordered if bool(each.fault) == bad) for bad in (False, True)))

    def __len__(self) -> int:
        return len(self.kept) + len(self.rejected)

    @cached_property
    def _by_video(self) -> dict[int, list[FishLength]]:
        found = defaultdict(list)
        for each in (*self.kept, *self.rejected):
            found[each.video].append(each)
        return found

    def of_video(self, video_id: int) -> "FishLengths":
        return FishLengths.of(self._by_video.get(video_id, ()))

    def of_sample(self, sample: "SurveySample") -> "FishLengths":
        """Those within the sample's period. A fish that was marked belongs to the frame of its mark."""
        return FishLengths.of(
            each
            for placed, _, _ in sample.parts
            for each in self._by_video.get(placed.file.id, ())
            if placed.window.clip([(frame := each.mark[0] if each.mark else each.frame, frame + 1)])
        )
