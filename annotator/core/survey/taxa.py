"""The taxa of a survey: how many species their names come to, and what each is published as."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from annotator.core.open_names import ParsedName, parse_name


@dataclass(frozen=True)
class SurveyTaxon:
    name: str
    rank: str = "species"
    genus: str = ""
    family: str = ""
    common_name: str = ""
    aphia_id: int | None = None

    @cached_property
    def parsed(self) -> ParsedName:
        return parse_name(self.name)

    @cached_property
    def group(self) -> str:
        """The higher taxon, if the name could mean any of its species. Otherwise it is empty."""
        if not self.parsed.scientific:
            return "" if self.rank == "species" else self.name
        return "" if self.parsed.species else self.parsed.scientific

    @cached_property
    def parent_groups(self) -> frozenset[str]:
        own = (self.parsed.genus, self.parsed.scientific)
        return frozenset({self.genus, self.family, *own} - {"", self.group})


def species_richness(names: Collection[str | None], species: Mapping[str, SurveyTaxon]) -> int:
    """The fewest species that explain these names.

    A genus or family counts as a species only if nothing within it was seen. Nothing says what is within an
    order or class, so those count only if nothing else was seen.
    """
    seen = [species.get(name) or SurveyTaxon(name) for name in names if name]
    explained = {group for each in seen for group in each.parent_groups}
    distinct = {
        each.group or each.parsed.species
        for each in seen
        if each.group not in explained and not (each.group and each.parsed.is_broad)
    }
    return len(distinct - {""}) or int(any(each.group for each in seen))
