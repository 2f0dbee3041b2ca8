"""Length frequencies and biomass, from the lengths in samples.

A species' biomass in a sample is its MaxN times the mean weight of its fish that were measured there. A
species with no length there, or with no a and b, has no biomass, and its fish are counted as left out.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from annotator.core.length_weight import LengthWeight
from annotator.core.lengths import FishLength
from annotator.core.survey.groups import round_step
from annotator.core.survey.samples import SurveySample

MAX_LENGTH_CLASSES = 24
MIN_CLASS_MM = 5


@dataclass(frozen=True)
class Biomass:
    """Of one species in one sample, or the sum of several. `grams` leaves out the fish with no weight."""

    grams: float = 0
    fish: int = 0  # MaxN
    measured: int = 0  # the fish with a length, which may be more or fewer
    measured_grams: float = 0
    without_length: int = 0  # fish of a species that has an a and a b, but no length in their sample
    without_a_and_b: int = 0
    is_partial: bool = False  # some frames were not searched, so MaxN may be higher

    def __add__(self, other: "Biomass") -> "Biomass":
        return Biomass(
            self.grams + other.grams,
            self.fish + other.fish,
            self.measured + other.measured,
            self.measured_grams + other.measured_grams,
            self.without_length + other.without_length,
            self.without_a_and_b + other.without_a_and_b,
            self.is_partial or other.is_partial,
        )

    @property
    def left_out(self) -> int:
        return self.without_length + self.without_a_and_b

    @property
    def kilograms(self) -> float | None:
        """None if there were fish, and none of them has a weight."""
        return None if self.fish and self.left_out == self.fish else self.grams / 1000

    @property
    def is_lower_bound(self) -> bool:
        return self.is_partial or bool(self.left_out)


def biomass_by_species(
    sample: SurveySample, lengths: Iterable[FishLength], relationships: Mapping[str, LengthWeight]
) -> dict[str | None, Biomass]:
    """For each taxon that was counted or measured in the sample."""
    measured = defaultdict(list)
    for each in lengths:
        if each.length_mm:
            measured[each.taxon].append(each)
    return {
        taxon: _species_biomass(sample, taxon, measured.get(taxon, []), relationships.get(taxon or ""))
        for taxon in {**sample.maxns, **measured}
    }


def _species_biomass(
    sample: SurveySample, taxon: str | None, lengths: Sequence[FishLength], relationship: LengthWeight | None
) -> Biomass:
    on_frame: Counter[tuple[int, int]] = Counter()
    for each in lengths:
        on_frame[each.video, each.frame] += each.number
    # Fish that were measured together were there together, even if nobody counted them.
    fish, measured = max([sample.maxns.get(taxon, 0), *on_frame.values()]), on_frame.total()
    is_partial = not sample.surveyed or sample.is_partial_for(taxon)
    if relationship is None:
        return Biomass(0, fish, measured, without_a_and_b=fish, is_partial=is_partial)
    if not measured:
        return Biomass(0, fish, without_length=fish, is_partial=is_partial)
    grams = sum(each.number * relationship.grams(each.length_mm or 0) for each in lengths)
    return Biomass(grams * fish / measured, fish, measured, grams, is_partial=is_partial)


def count_lengths(lengths: Iterable[FishLength]) -> Counter[float]:
    """How many fish have each length in mm. A fish in two overlapping periods counts once."""
    counts: Counter[float] = Counter()
    for each in {each.measurements: each for each in lengths}.values():
        if each.length_mm:
            counts[each.length_mm] += each.number
    return counts


def median_length(counts: Mapping[float, int]) -> float:
    ordered = sorted(counts)
    so_far = list(accumulate(counts[length] for length in ordered))

    def at(place: int) -> float:
        return next(length for length, fish in zip(ordered, so_far, strict=True) if fish > place)

    return (at((so_far[-1] - 1) // 2) + at(so_far[-1] // 2)) / 2


class LengthClasses(NamedTuple):
    """Classes of one round width. Each holds its lower edge, and not its upper."""

    width: int  # mm
    edges: range  # the lower edge of each

    @classmethod
    def covering(cls, lengths: Iterable[float]) -> "LengthClasses":
        ordered = sorted(lengths)
        least, most = ordered[0], ordered[-1]
        width = int(round_step(max((most - least) / (MAX_LENGTH_CLASSES - 1), MIN_CLASS_MM)))
        return cls(width, range(math.floor(least / width) * width, math.floor(most) + 1, width))

    def frequencies(self, counts: Mapping[float, int]) -> list[tuple[int, int]]:
        """Each class's lower edge and its number of fish."""
        fish: Counter[int] = Counter()
        for length, number in counts.items():
            fish[math.floor(length / self.width) * self.width] += number
        return [(edge, fish[edge]) for edge in self.edges]
