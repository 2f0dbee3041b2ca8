"""A species list."""

import re
from functools import partial
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.open_names import is_only_qualifier
from annotator.core.species_names import name_key
from annotator.core.tables.spreadsheet import (
    SheetColumns,
    SheetEntry,
    SheetListing,
    SheetReader,
    one_line,
    open_sheet,
)

COLUMNS = SheetColumns(
    {
        "name": "scientific name, latin name, species name, genus species, taxon name, taxon, scientific",
        "species": "species, specific epithet, species epithet, epithet, name",
        "common_name": "common name, vernacular name, english name, australian common name, common",
        "rank": "rank, taxon rank",
        "genus": "genus",
        "family": "family",
        "synonyms": "synonyms, synonym, other names",
        "fishbase_url": "fishbase link, fishbase url",
        "aphia_id": "aphia id, worms id, worms aphia id, aphia, scientific name id, lsid",
        "weight_a": "length-weight a, length weight a, lw a, lwa, lwr a, a lw, bayesian a, a",
        "weight_b": "length-weight b, length weight b, lw b, lwb, lwr b, b lw, bayesian b, b",
    },
    keys={"name", "species", "genus"},
    expected="a header with a column called Scientific name, or Genus and Species",
)
_RANKS = {
    **dict.fromkeys(("species", "sp", "subspecies", "subsp", "ssp"), "species"),
    **{"genus": "genus", "gen": "genus", "family": "family", "fam": "family"},
}
_WEIGHT_FIELDS = ("weight_a", "weight_b")
_APHIA_ID = re.compile(r"(?:urn:lsid:marinespecies\.org:taxname:)?(\d{1,9})(?:[.,]0)?", re.IGNORECASE)


def read_species(source: SourceFile) -> SheetListing:
    with open_sheet(source, COLUMNS) as sheet:
        _drop_lettered_columns(sheet)
        return sheet.read(partial(_parse_row, sheet))


def _drop_lettered_columns(sheet: SheetReader) -> None:
    """Columns called A, B and C are sites or the like, and so is an A with no B."""
    letters = {cell.strip().casefold() for cell in sheet.table.first} & {"a", "b", "c"}
    for name in _WEIGHT_FIELDS:
        if len(sheet.headers.get(name, "").strip()) == 1 and letters != {"a", "b"}:
            del sheet.headers[name]


def _parse_row(sheet: SheetReader, line: int, cells: dict[str, str]) -> SheetEntry:
    text = {name: one_line(cell) for name, cell in cells.items()}
    if "name" not in text:  # EventMeasure's lists fill the ranks that nobody could tell with this word
        text = {name: cell for name, cell in text.items() if cell.casefold() != "unknown"}
    genus, species = text.get("genus", ""), text.get("species", "")
    if not genus and is_only_qualifier(species):
        genus = text.get("family", "")
    name = text.get("name") or _full_name(genus, species) or text.get("family", "")
    if not any(map(str.isalnum, name)):
        return SheetEntry(line, "", skip="It has no scientific name.")
    if "name" not in text and not genus and species.islower() and " " not in species:
        return SheetEntry(line, name, skip="It has an epithet and no genus.")
    values: dict[str, Any] = {
        each: text[each] for each in ("common_name", "genus", "family", "fishbase_url") if each in text
    }
    if rank := name_key(text.get("rank", "")).rstrip("."):
        if rank not in _RANKS:
            return SheetEntry(line, name, skip=f"Its rank, {rank}, is not species, genus or family.")
        values["rank"] = _RANKS[rank]
    if synonyms := cells.get("synonyms"):
        # A comma before a year belongs to an authority.
        parts = re.split(r"[;|\n]" if ";" in synonyms else r"[|\n]|,(?!\s*\d)", synonyms)
        values["synonyms"] = list(filter(None, map(one_line, parts)))
    if written := text.get("aphia_id"):
        if not (number := _APHIA_ID.fullmatch(written)):
            raise InputError(f"the AphiaID is '{written[:60]}'; write a whole number, such as 159559")
        values["aphia_id"] = int(number[1])
    if given := [each for each in _WEIGHT_FIELDS if each in text]:
        numbers = sheet.table.numbers([text[each] for each in given], [sheet.headers[each] for each in given])
        values.update(zip(given, numbers, strict=True))
    return SheetEntry(line, name, values)


def _full_name(genus: str, species: str) -> str:
    """The whole name. The Species column holds the epithet in some lists, and the whole name in others."""
    if not (genus and species) or species == genus:
        return species or genus
    first, _, rest = species.partition(" ")
    if first.casefold() == genus.casefold() and rest:
        return species
    if first == f"{genus[0]}." and rest:
        return f"{genus} {rest}"
    if not rest:
        return f"{genus} {species.lower()}"
    return f"{genus} {species}" if first.islower() else species
