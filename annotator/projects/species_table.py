"""Importing and downloading the species list as a table."""

from collections.abc import Iterator
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_http_methods

from annotator.core.formats.csvfile import Cell
from annotator.core.length_weight import check_length_weight
from annotator.core.tables.species import read_species
from annotator.core.tables.spreadsheet import SheetEntry, SheetListing
from annotator.projects.access import get_project
from annotator.projects.models import Project, Rank, Role, Taxon
from annotator.projects.table_import import (
    SkipTableRow,
    TableImportPlan,
    TableKind,
    download_table,
    table_import_page,
)
from annotator.projects.taxa import TaxonNameIndex, fill_from_name, infer_rank

COLUMNS = {
    "common_name": "Common name",
    "rank": "Rank",
    "genus": "Genus",
    "family": "Family",
    "synonyms": "Synonyms",
    "aphia_id": "AphiaID",
    "fishbase_url": "FishBase link",
    "weight_a": "Length-weight a",
    "weight_b": "Length-weight b",
}


def _taxon_cells(taxon: Taxon) -> list[str]:
    values = vars(taxon) | {"synonyms": "; ".join(taxon.synonyms)}
    return ["" if values[name] is None else str(values[name]) for name in COLUMNS]


def species_rows(project: Project) -> Iterator[list[Cell]]:
    yield ["Scientific name", *COLUMNS.values()]
    for taxon in project.taxa.all():
        yield [taxon.name, *_taxon_cells(taxon)]


def plan_species_import(project: Project, listing: SheetListing) -> TableImportPlan[Taxon]:
    names = TaxonNameIndex(project.taxa.all())

    def row_for(entry: SheetEntry) -> Taxon:
        taxon = names.get(entry.name) or Taxon(project=project, name=entry.name, rank=_entry_rank(entry))
        if taxon.name.casefold() != entry.name.casefold():
            raise SkipTableRow(f"It is a synonym of {taxon.name}.")
        return taxon

    def edit(taxon: Taxon, values: dict[str, Any]) -> None:
        known = {name.casefold() for name in (taxon.name, *taxon.synonyms)}
        more = [name for name in dict.fromkeys(values.get("synonyms", [])) if name.casefold() not in known]
        for name, value in (values | {"synonyms": taxon.synonyms + more}).items():
            setattr(taxon, name, value)
        check_length_weight(taxon.weight_a, taxon.weight_b)
        if not taxon.pk:
            fill_from_name(taxon)
        names.add(taxon)

    plan = TableImportPlan[Taxon](COLUMNS)
    plan.fill(listing, row_for, edit, _taxon_cells)
    return plan


def _entry_rank(entry: SheetEntry) -> Rank:
    higher = (rank for rank in (Rank.FAMILY, Rank.GENUS) if entry.values.get(rank.value) == entry.name)
    return next(higher, infer_rank(entry.name))


SPECIES_TABLE = TableKind(
    noun="species",
    list_url="projects:species",
    download_url="projects:download-species",
    guide=[
        ("Scientific name", "Or Genus and Species in two columns. The rest are optional."),
        ("Common name, Family", "As you want them shown."),
        ("Rank", "Species, genus or family."),
        ("Synonyms", "Separated by semicolons. They are added to those in the list."),
        ("AphiaID", "The number in WoRMS, or its LSID."),
        ("a, b", "For biomass: the length-weight relationship, in grams and centimetres as in FishBase."),
    ],
    read=read_species,
    plan=plan_species_import,
)


@require_http_methods(["GET", "POST"])
def import_species(request: HttpRequest, project_id: int) -> HttpResponse:
    return table_import_page(request, get_project(request.user, project_id, Role.EXPERT), SPECIES_TABLE)


@require_GET
def download_species(request: HttpRequest, project_id: int) -> HttpResponse:
    return download_table("species.csv", species_rows(get_project(request.user, project_id, Role.PLAYER)))
