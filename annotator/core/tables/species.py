"""A species list."""

import re
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile
from annotator.core.open_names import is_only_qualifier
from annotator.core.species_names import name_key
from annotator.core.tables.spreadsheet import SheetColumns, SheetEntry, SheetListing, one_line, open_sheet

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
    },
    keys={"name", "species", "genus"},
    expected="a header with a column called Scientific name, or Genus and Species",
)
_RANKS = {
    **dict.fromkeys(("species", "sp", "subspecies", "subsp", "ssp"), "species"),
    **{"genus": "genus", "gen": "genus", "family": "family", "fam": "family"},
}
_APHIA_ID = re.compile(r"(?:urn:lsid:marinespecies\.org:taxname:)?(\d{1,9})(?:[.,]0)?", re.IGNORECASE)


def read_species(source: SourceFile) -> SheetListing:
    with open_sheet(source, COLUMNS) as sheet:
        return sheet.read(_parse_row)


def _parse_row(line: int, cells: dict[str, str]) -> SheetEntry:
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
