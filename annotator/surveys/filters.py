"""Which samples a survey page shows and how it groups them, as its address says."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.http import QueryDict

from annotator.core.survey.groups import DEPLOYMENT, SITE, SampleGroups, sample_columns
from annotator.core.survey.samples import SurveySample, has_stages, stages_seen, taxa_seen

ALL_SAMPLES = "All samples"
MAX_VALUES_OFFERED = 100  # a column with more, such as a comment, is no use to choose by


class ColumnValue(NamedTuple):
    column: str
    value: str

    @property
    def key(self) -> str:
        """How an address names it."""
        return f"{self.column}={self.value}"


class SampleFilters:
    """What the address asks for that the project does not have is passed over."""

    def __init__(self, samples: Sequence[SurveySample], query: QueryDict, measured: Collection[str]) -> None:
        """`measured` are the species that have lengths, which can be chosen even if nobody counted them."""
        self.sites = sorted({each.place.site for each in samples} - {""})
        self.names = sorted({*filter(None, taxa_seen(samples)), *measured}, key=str.casefold)
        self.columns = sample_columns(samples)
        self.stages = stages_seen(samples) if has_stages(samples) else []
        self.stage = _chosen(query, "stage", self.stages)
        self.site = _chosen(query, "site", self.sites)
        self.taxon = _chosen(query, "species", self.names)
        self.group = _chosen(query, "group", self.columns)
        self.by_video = query.get("by") == "video"

        self.offered: list[tuple[str, list[ColumnValue]]] = []  # by column
        self.where: list[ColumnValue] = []
        asked = set(query.getlist("where"))
        for name, column in self.columns.items():
            if name in (SITE, DEPLOYMENT):
                continue
            values = [ColumnValue(name, value) for value in column.group(samples)]
            chosen = [each for each in values if each.key in asked]
            self.where += chosen
            if offered := values if len(values) <= MAX_VALUES_OFFERED else chosen:
                self.offered.append((name, offered))

        kept = list(filter(self.passes, samples))
        kept = [each.of_stage(self.stage) for each in kept] if self.stage else kept
        self.samples = [one for each in kept for one in each.by_video()] if self.by_video else kept

    def passes(self, sample: SurveySample) -> bool:
        """Two values of one column mean either of them. Values of two columns mean both."""
        return self.site in ("", sample.place.site) and all(
            (name, self.columns[name].value_of(sample)) in self.where for name, _ in self.where
        )

    def grouped(self, samples: Sequence[SurveySample]) -> SampleGroups:
        """One group, if no column is chosen."""
        return self.columns[self.group].group(samples) if self.group else {ALL_SAMPLES: samples}

    @property
    def where_fields(self) -> list[ColumnValue | None]:
        """The chosen values, and a place to choose one more."""
        return [*self.where, None] if self.offered else []


def _chosen(query: QueryDict, name: str, choices: Collection[str]) -> str:
    value = query.get(name, "")
    return value if value in choices else ""
