"""The taxa of a survey: how many species their names come to, and what each is published as."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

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

    @property
    def is_vague(self) -> bool:
        """Whether its fish could be of a species that has another name in the list."""
        return bool(self.group) or not self.parsed.scientific

    def could_be(self, species: "SurveyTaxon") -> bool:
        """Whether the fish under this vague name could be of that species, for all that the list says."""
        above = self.certain_taxon
        if not above.scientific or above.is_broad:
            return True
        if above.rank == "family":
            return species.family in ("", above.scientific)
        return above.scientific == species.parsed.genus

    @cached_property
    def certain_taxon(self) -> ParsedName:
        """The lowest real taxon that it is known to be in. For a made-up name, the list may give one."""
        if self.parsed.scientific:
            return self.parsed
        for rank, name in (("genus", self.genus), ("family", self.family)):
            # Earlier versions took the first of any two words for a genus.
            above = parse_name("" if rank == "genus" and self.name.startswith(name) else name)
            if above.scientific and not above.qualifier and not above.epithet:
                return ParsedName(above.scientific, above.rank or ("" if above.is_broad else rank))
        return ParsedName("")

    @property
    def names_a_lower_taxon(self) -> bool:
        """Whether it hints at more than `certain_taxon`, so that an AphiaID given for it may be another's."""
        return bool(self.parsed.doubted_epithet) or not self.parsed.scientific


class PublishedName(NamedTuple):
    name: str
    rank: str
    qualifier: str
    family: str
    aphia_id: int | None


def published_names(species: Mapping[str, SurveyTaxon]) -> dict[str, PublishedName]:
    """What each name of a list is published as. A made-up name with no genus or family has no entry.

    Names that come to one taxon, such as `Caranx` and `Caranx spp`, share its AphiaID and family.
    """
    real = {name: taxon for name, taxon in species.items() if taxon.certain_taxon.scientific}
    genera = {each.certain_taxon.genus for each in real.values()}
    families = {each.certain_taxon.genus or each.name: each.family for each in real.values() if each.family}
    aphia_ids = {
        each.certain_taxon.scientific: each.aphia_id
        for each in sorted(real.values(), key=lambda each: not each.parsed.qualifier)
        if each.aphia_id and (not each.names_a_lower_taxon or each.rank == each.certain_taxon.rank)
    }
    found = {}
    for name, taxon in real.items():
        certain = taxon.certain_taxon
        rank = certain.rank
        if not rank and not certain.is_broad:  # one bare word, of which the list may know more
            rank = "genus" if certain.scientific in genera else "" if taxon.rank == "species" else taxon.rank
        family = taxon.family or (families.get(certain.genus, "") if certain.genus else "")
        found[name] = PublishedName(
            *(certain.scientific, rank, certain.qualifier),
            certain.scientific if rank == "family" else parse_name(family).scientific,
            aphia_ids.get(certain.scientific),
        )
    return found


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
