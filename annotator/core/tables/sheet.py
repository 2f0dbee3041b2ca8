"""A table in CSV or Excel whose columns go by several names, and the entries read from it."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.formats.table import MAX_TITLE_LINES, Table, cells_of, heading, table_at, unguarded
from annotator.core.tables.workbook import sheets_of

MAX_MB = 10
MAX_ROWS = 10_000
MAX_CELL = 2000
_SEPARATORS = ",;\t|"  # not the space, or the title "Species list" would be a header
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "-", "–", "?"}
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass
class Entry:
    """The values in one row. Empty cells are left out."""

    line: int
    name: str
    values: dict[str, Any] = field(default_factory=dict)
    skip: str = ""  # why it cannot be used


@dataclass
class Listing:
    place: str  # the file, and the sheet of a workbook
    read: list[str]  # the headers that were used
    ignored: list[str]
    entries: list[Entry] = field(default_factory=list)


def _plain(header: str) -> str:
    return heading(re.sub(r"[.,()\[\]/°*:#]", "", unicodedata.normalize("NFKC", header)))


class Columns:
    """The headers that each field may have, the most specific first.

    A table must have at least one of the fields in `keys`.
    """

    def __init__(self, headers: Mapping[str, str], keys: set[str], expected: str) -> None:
        self._headers = {name: list(map(_plain, each.split(","))) for name, each in headers.items()}
        self._keys = keys
        self.expected = expected

    def match_headers(self, cells: list[str]) -> dict[str, str]:
        """Map each field to the cell that is its header. The map is empty if this is no header row."""
        given = {_plain(cell): cell for cell in cells}
        found = {
            name: given[header]
            for name, headers in self._headers.items()
            for header in reversed(headers)
            if header in given
        }
        return found if self._keys & found.keys() else {}

    def best_header_line(self, head: list[str], separators: str) -> tuple[int, int, str]:
        """The line that names most fields: how many it names, the lines above it, and its separator."""
        tries = (
            (len(self.match_headers(cells_of(line, separator))), skipped, separator)
            for skipped, line in enumerate(head)
            for separator in separators
        )
        return max(tries, key=lambda each: each[0], default=(0, 0, ","))

    def find_header(self, head: list[str], separators: str = _SEPARATORS) -> tuple[int, str] | None:
        named, skipped, separator = self.best_header_line(head, separators)
        return (skipped, separator) if named else None


class Sheet:
    def __init__(self, table: Table, columns: Columns, place: str) -> None:
        self.table = table
        self.headers = columns.match_headers(table.first)
        used = self.headers.values()
        self.listing = Listing(
            place, [c for c in table.first if c in used], [c[:60] for c in table.first if c and c not in used]
        )

    def read(self, entry_of: Callable[[int, dict[str, str]], Entry]) -> Listing:
        """Read every row. `entry_of` takes a row's line number, and its non-empty cells by field."""
        entries = self.listing.entries
        for cells in self.table.records(*self.headers.values()):
            if len(entries) == MAX_ROWS:
                raise InputError(f"a table can have {MAX_ROWS:,} rows; split the file")
            if max(map(len, cells)) > MAX_CELL:
                raise InputError(f"a cell is longer than {MAX_CELL:,} characters")
            if any("\0" in cell for cell in cells):
                raise InputError("a cell holds a null character; save the file again as UTF-8")
            row = zip(self.headers, (unguarded(cell).replace("\xa0", " ") for cell in cells), strict=True)
            filled = {name: cell for name, cell in row if cell and cell.casefold() not in _MISSING}
            if any(_TOTAL.fullmatch(cell) for cell in filled.values()):
                entries.append(Entry(self.table.line, "", skip="It is a row of totals."))
            else:
                entries.append(entry_of(self.table.line, filled))
        if not entries:
            raise InputError("there are no rows under the header")
        return self.listing


@contextmanager
def open_sheet(source: Source, columns: Columns) -> Iterator[Sheet]:
    """Open a CSV file, or the sheet of a workbook whose header names the most fields.

    An InputError raised inside the block gets the file's name and the line.
    """
    with source.open() as file:
        if source.path.stat().st_size > MAX_MB * 1024**2:
            raise source.error(f"the file is larger than {MAX_MB} MB")
        if file.read(4) not in (_ZIP, _OLD_EXCEL):
            with table_at(source, columns.find_header, columns.expected) as table:
                yield Sheet(table, columns, source.name)
            return
        sheets = sheets_of(source, file)
        try:
            heads = {title: list(islice(lines, MAX_TITLE_LINES + 1)) for title, lines in sheets.items()}
        except InputError as error:
            raise source.error(str(error)) from error
        title = max(heads, key=lambda each: columns.best_header_line(heads[each], ",")[0], default="")
        if (found := columns.find_header(heads.get(title, []), ",")) is None:
            raise source.error(f"expected {columns.expected}")
        table = Table(chain(heads[title][found[0] :], sheets[title]), ",", found[0])
        try:
            yield Sheet(table, columns, f"{source.name}, sheet {title}")
        except (InputError, csv.Error) as error:
            raise source.error(str(error), f"sheet {title}, line {table.line}") from error


def one_line(text: str) -> str:
    return " ".join(text.split())
