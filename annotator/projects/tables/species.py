"""The species list as a table, in and out."""

from collections.abc import Iterator
from typing import Any

from annotator.core.formats.table import Cell
from annotator.core.tables.sheet import Entry, Listing
from annotator.projects.models import Project, Rank, Taxon
from annotator.projects.tables.plan import Plan, Skip
from annotator.projects.taxa import Names, fill_from_name, rank_by_name

COLUMNS = {
    "common_name": "Common name",
    "rank": "Rank",
    "genus": "Genus",
    "family": "Family",
    "synonyms": "Synonyms",
    "aphia_id": "AphiaID",
    "fishbase_url": "FishBase link",
}


def _cells(taxon: Taxon) -> list[str]:
    values = vars(taxon) | {"synonyms": "; ".join(taxon.synonyms)}
    return ["" if values[name] is None else str(values[name]) for name in COLUMNS]


def species_rows(project: Project) -> Iterator[list[Cell]]:
    yield ["Scientific name", *COLUMNS.values()]
    for taxon in project.taxa.all():
        yield [taxon.name, *_cells(taxon)]


def plan_species(project: Project, listing: Listing) -> Plan[Taxon]:
    names = Names(project.taxa.all())

    def row_for(entry: Entry) -> Taxon:
        taxon = names.get(entry.name) or Taxon(project=project, name=entry.name, rank=_rank(entry))
        if taxon.name.casefold() != entry.name.casefold():
            raise Skip(f"It is a synonym of {taxon.name}.")
        return taxon

    def edit(taxon: Taxon, values: dict[str, Any]) -> None:
        known = {name.casefold() for name in (taxon.name, *taxon.synonyms)}
        more = [name for name in dict.fromkeys(values.get("synonyms", [])) if name.casefold() not in known]
        for name, value in (values | {"synonyms": taxon.synonyms + more}).items():
            setattr(taxon, name, value)
        if not taxon.pk:
            fill_from_name(taxon)
        names.add(taxon)

    plan = Plan[Taxon](COLUMNS)
    plan.fill(listing, row_for, edit, _cells)
    return plan


def _rank(entry: Entry) -> Rank:
    higher = (rank for rank in (Rank.FAMILY, Rank.GENUS) if entry.values.get(rank.value) == entry.name)
    return next(higher, rank_by_name(entry.name))
