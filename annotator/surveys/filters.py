"""Which samples a survey page shows and how it groups them, as its address says."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.http import QueryDict

from annotator.core.camera_files import natural_key
from annotator.core.survey.groups import column_names, group_by_column
from annotator.core.survey.samples import SurveySample, has_stages, stages_seen, taxa_seen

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

    def __init__(self, samples: Sequence[SurveySample], query: QueryDict) -> None:
        self.sites = sorted({each.place.site for each in samples} - {""})
        self.names = [name for name in taxa_seen(samples) if name]
        self.columns = column_names(samples)
        self.stages = stages_seen(samples) if has_stages(samples) else []
        self.stage = _chosen(query, "stage", self.stages)
        self.site = _chosen(query, "site", self.sites)
        self.taxon = _chosen(query, "species", self.names)
        self.group = _chosen(query, "group", self.columns)
        self.by_video = query.get("by") == "video"

        self.offered: list[tuple[str, list[ColumnValue]]] = []  # by column
        self.where: list[ColumnValue] = []
        asked, passing = set(query.getlist("where")), defaultdict[str, set[SurveySample]](set)
        for column in self.columns:
            groups = group_by_column(samples, column)
            chosen = [each for value in groups if (each := ColumnValue(column, value)).key in asked]
            self.where += chosen
            for each in chosen:
                passing[column].update(groups[each.value])
            if len(groups) <= MAX_VALUES_OFFERED:
                values = sorted(groups, key=natural_key)
                self.offered.append((column, [ColumnValue(column, value) for value in values]))
            elif chosen:
                self.offered.append((column, chosen))

        # Two values of one column mean either of them. Values of two columns mean both.
        kept = [
            each
            for each in samples
            if self.site in ("", each.place.site) and all(each in own for own in passing.values())
        ]
        kept = [each.of_stage(self.stage) for each in kept] if self.stage else kept
        self.samples = [one for each in kept for one in each.by_video()] if self.by_video else kept

    @property
    def where_fields(self) -> list[ColumnValue | None]:
        """The chosen values, and a place to choose one more."""
        return [*self.where, None] if self.offered else []


def _chosen(query: QueryDict, name: str, choices: Sequence[str]) -> str:
    value = query.get(name, "")
    return value if value in choices else ""
