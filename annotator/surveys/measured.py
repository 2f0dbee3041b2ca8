"""The lengths and biomass of the samples on a survey page."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from annotator.core.formats.csvfile import Cell
from annotator.core.formats.notes import Notes
from annotator.core.lengths import FishLength, FishLengths
from annotator.core.survey.maxn import NO_STAGE
from annotator.core.survey.sample_lengths import lengths_by_sample
from annotator.core.survey.samples import UNIDENTIFIED, SampleDeployment, SurveySample
from annotator.core.survey.sizes import Biomass, biomass_by_species, count_lengths, median_length
from annotator.projects.models import Project
from annotator.projects.taxa import length_weights

NOT_MEASURED, NO_A_AND_B = "not measured", "no a and b"


class BiomassCell(NamedTuple):
    text: str  # kilograms, or why there are none
    note: str  # what it leaves out
    kilograms: float | None


def describe_left_out(biomass: Biomass) -> str:
    reasons = (
        (biomass.without_a_and_b, "whose species has no a and b"),
        (biomass.without_length, "whose species was not measured in their sample"),
    )
    parts = " and ".join(f"{fish:,} {reason}" for fish, reason in reasons if fish)
    return parts and f"Of {biomass.fish:,} fish, this leaves out {parts}."


def biomass_cell(biomass: Biomass) -> BiomassCell:
    note = describe_left_out(biomass)
    if (kilograms := biomass.kilograms) is None:
        return BiomassCell(NOT_MEASURED if biomass.without_length else NO_A_AND_B, note, None)
    if not kilograms:
        return BiomassCell("0" + "*" * biomass.is_partial, note, 0)
    decimals = max(2, 1 - math.floor(math.log10(kilograms)))
    return BiomassCell("≥" * biomass.is_lower_bound + f"{kilograms:,.{decimals}f}", note, kilograms)


class SizeRow(NamedTuple):
    """One species in some samples. Its lengths are in mm."""

    measured: int
    lengths: tuple[float, float, float] | None  # the least, the median and the greatest
    biomass: BiomassCell


class MeasuredSamples:
    """`stage` keeps one life stage's lengths. `image_sets` gives the deployment of each, by its id."""

    def __init__(
        self,
        project: Project,
        samples: Sequence[SurveySample],
        lengths: FishLengths,
        stage: str = "",
        image_sets: Mapping[int, SampleDeployment] | None = None,
    ) -> None:
        self.relationships = length_weights(project.pk)
        self.lengths = {
            sample: [each for each in own if each.length_mm and stage in ("", each.stage or NO_STAGE)]
            for sample, own in lengths_by_sample(samples, lengths, image_sets or {}, Notes()).items()
        }

    @cached_property
    def _biomass(self) -> dict[SurveySample, dict[str | None, Biomass]]:
        return {each: biomass_by_species(each, own, self.relationships) for each, own in self.lengths.items()}

    def lengths_in(self, samples: Iterable[SurveySample], taxon: str = "") -> Iterator[FishLength]:
        return (each for sample in samples for each in self.lengths[sample] if taxon in ("", each.taxon))

    def biomass(self, sample: SurveySample, taxon: str = "") -> Biomass | None:
        """Of one species or of all. It is None if the sample was not surveyed for it, nor has its lengths."""
        own = self._biomass[sample]
        if taxon and taxon not in own:
            return None if sample.maxn(taxon) is None else Biomass(is_partial=sample.is_partial_for(taxon))
        if taxon:
            return own[taxon]
        return sum(own.values(), Biomass(is_partial=sample.is_partial)) if own or sample.surveyed else None

    def cell(self, sample: SurveySample, taxon: str = "") -> BiomassCell:
        biomass = self.biomass(sample, taxon)
        return BiomassCell("n/s", "", None) if biomass is None else biomass_cell(biomass)

    def total(self, taxon: str = "") -> BiomassCell:
        return biomass_cell(
            sum(filter(None, (self.biomass(each, taxon) for each in self.lengths)), Biomass())
        )

    def size_row(self, samples: Iterable[SurveySample], taxon: str | None) -> SizeRow:
        holding = [each for each in samples if taxon in self._biomass[each]]
        counts: Counter[float] = count_lengths(e for e in self.lengths_in(holding) if e.taxon == taxon)
        return SizeRow(
            counts.total(),
            (min(counts), median_length(counts), max(counts)) if counts else None,
            biomass_cell(sum((self._biomass[each][taxon] for each in holding), Biomass())),
        )

    def table(self, taxon: str = "") -> Iterator[list[Cell]]:
        """A header, and a row for each sample and species. A weight that is not known is an empty cell."""
        yield [
            *("deployment", "sample", "species", "fish", "measured", "a", "b"),
            *("measured_g", "biomass_g", "partial", "left_out_because"),
        ]
        for sample, own in self._biomass.items():
            for name in sorted((name for name in own if taxon in ("", name)), key=lambda name: name or "~"):
                each, is_known = own[name], own[name].kilograms is not None
                yield [
                    *(sample.place.name, sample.name, name or UNIDENTIFIED, each.fish, each.measured),
                    *map(str, self.relationships.get(name or "", ("", ""))),
                    *(round(grams, 3) if is_known else None for grams in (each.measured_grams, each.grams)),
                    str(each.is_partial).lower(),
                    "" if is_known else biomass_cell(each).text,
                ]
