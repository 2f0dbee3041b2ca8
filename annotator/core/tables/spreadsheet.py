"""A table in CSV or Excel whose columns go by several names, and the entries read from it.

A workbook's sheets are turned into lines of CSV, so that one reader serves both.
"""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta
from itertools import chain, islice
from typing import Any, BinaryIO

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import (
    EMPTY_CELLS,
    MAX_TITLE_LINES,
    TableReader,
    normalise_heading,
    open_table_at,
    says_total,
    split_cells,
    unescape_formula,
)
from annotator.core.formats.interface import SourceFile

MAX_EXPANDED_MB = 100
MAX_COLUMNS = 200
MAX_SHEETS = 50
EXCEL_ROWS = 2**20
NOT_XLSX = "this is not a readable Excel workbook; save it as .xlsx with no password, or as CSV"


@contextmanager
def _report_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip, XML and number parsers do
        raise InputError(NOT_XLSX) from error


def read_workbook(source: SourceFile, file: BinaryIO) -> dict[str, Iterator[str]]:
    """The visible sheets by title. Each is read lazily, and gives a line of CSV for each row."""
    import openpyxl  # slow to import, and most processes never need it

    try:
        with _report_damage(), warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_EXPANDED_MB * 1024**2:
                raise InputError(f"it unpacks to over {MAX_EXPANDED_MB} MB; save the one sheet as CSV")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    except InputError as error:
        raise source.error(str(error)) from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _sheet_lines(sheet) for sheet in visible[:MAX_SHEETS]}


def _sheet_lines(sheet: Any) -> Iterator[str]:
    with _report_damage():
        sheet.reset_dimensions()  # some programs state too few rows
        for number, row in enumerate(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True)):
            if number >= EXCEL_ROWS:
                raise InputError(NOT_XLSX)
            line = io.StringIO()
            if row.count(None) < len(row):
                csv.writer(line).writerow(map(_cell_text, row))
            yield line.getvalue()


def _cell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # the digits that Excel shows
        case datetime() if value.time() == time.min:
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(value.total_seconds(), 60)
            return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(value)


MAX_MB = 30
MAX_ROWS = 50_000
MAX_CELL = 2000
MAX_HEADER = 200
_SEPARATORS = ",;\t|"  # not the space, or the title "Species list" would be a header
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "-", "–", "?"}
_FORMULA_ERRORS = {"#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#SPILL!"}
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass
class SheetEntry:
    """The values in one row. Empty cells are left out."""

    line: int
    name: str
    values: dict[str, Any] = field(default_factory=dict)
    skip: str = ""  # why it cannot be used
    others: dict[str, str] = field(default_factory=dict)  # the text in the columns that are kept, by header


@dataclass
class SheetListing:
    place: str  # the file, and the sheet of a workbook
    read: list[str]  # the headers that were used
    ignored: list[str]
    entries: list[SheetEntry] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # the headers of the columns that are kept as they are


def _normalise_header(header: str) -> str:
    return normalise_heading(re.sub(r"[.,()\[\]/°*:#]", "", unicodedata.normalize("NFKC", header)))


def distinct_headers(headers: Iterable[str]) -> list[str]:
    """Number the headers that repeat an earlier one, so that a second Notes becomes Notes (2)."""
    taken: dict[str, str] = {}
    for header in headers:
        unused, number = header, 1
        while normalise_heading(unused) in taken:
            number += 1
            unused = f"{header} ({number})"
        taken[normalise_heading(unused)] = unused
    return list(taken.values())


class SheetColumns:
    """The headers that each field may have, the most specific first.

    A table must have at least one of the fields in `keys`.
    """

    def __init__(self, headers: Mapping[str, str], keys: set[str], expected: str) -> None:
        self._headers = {
            name: list(map(_normalise_header, each.split(","))) for name, each in headers.items()
        }
        self._keys = keys
        self.expected = expected

    def match_headers(self, cells: list[str]) -> dict[str, str]:
        """Map each field to the cell that is its header. The map is empty if this is no header row."""
        given = {_normalise_header(cell): cell for cell in cells}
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
            (len(self.match_headers(split_cells(line, separator))), skipped, separator)
            for skipped, line in enumerate(head)
            for separator in separators
        )
        return max(tries, key=lambda each: each[0], default=(0, 0, ","))

    def find_header(self, head: list[str], separators: str = _SEPARATORS) -> tuple[int, str] | None:
        named, skipped, separator = self.best_header_line(head, separators)
        return (skipped, separator) if named else None


class SheetReader:
    def __init__(self, table: TableReader, columns: SheetColumns, place: str) -> None:
        self.table, self.place = table, place
        self.headers = columns.match_headers(table.first)
        self._kept: dict[int, str] = {}  # each kept column's header, by its place in a row

    def keep_other_columns(self, also: Iterable[str] = ()) -> None:
        """Have each entry carry the columns that are no field's, and `also` those of these fields."""
        used = set(self.headers.values()) - {self.headers.get(name) for name in also}
        names = {
            place: one_line(unescape_formula(header).replace("\0", ""))[:MAX_HEADER] or f"Column {place + 1}"
            for place, header in enumerate(self.table.first[:MAX_COLUMNS])
            if header not in used
        }
        self._kept = dict(zip(names, distinct_headers(names.values()), strict=True))

    def read(self, entry_of: Callable[[int, dict[str, str]], SheetEntry]) -> SheetListing:
        """Read every row. `entry_of` takes a row's line number, and its non-empty cells by field."""
        entries: list[SheetEntry] = []
        places = self.table.column_places(*self.headers.values())
        for row in self.table.whole_records():
            if len(entries) == MAX_ROWS:
                raise InputError(f"a table can have {MAX_ROWS:,} rows; split the file")
            cells = [row[place] for place in places]
            others = {
                name: unescape_formula(row[place]).replace("\xa0", " ")
                for place, name in self._kept.items()
                if row[place] not in EMPTY_CELLS
            }
            if max(map(len, cells)) > MAX_CELL:
                raise InputError(f"a cell is longer than {MAX_CELL:,} characters")
            if any("\0" in cell for cell in (*cells, *others.values())):
                raise InputError("a cell holds a null character")
            if failed := _FORMULA_ERRORS.intersection(cells):
                raise InputError(f"a cell holds {min(failed)}, from a formula that failed; mend or empty it")
            fields = zip(
                self.headers, (unescape_formula(cell).replace("\xa0", " ") for cell in cells), strict=True
            )
            filled = {name: cell for name, cell in fields if cell and cell.casefold() not in _MISSING}
            if any(map(says_total, filled.values())):
                entries.append(SheetEntry(self.table.line, "", skip="It is a row of totals."))
            else:
                entries.append(replace(entry_of(self.table.line, filled), others=others))
        if not entries:
            raise InputError("there are no rows under the header")
        return self._listing(entries)

    def _listing(self, entries: list[SheetEntry]) -> SheetListing:
        header, used = self.table.first, self.headers.values()
        filled = {name for entry in entries if not entry.skip for name in entry.others}
        unused = [cell for place, cell in enumerate(header) if cell not in used and place not in self._kept]
        return SheetListing(
            self.place,
            read=[cell for cell in header if cell in used],
            ignored=[cell[:60] for cell in unused if cell],
            entries=entries,
            kept=[name for place, name in self._kept.items() if header[place] or name in filled],
        )


@contextmanager
def open_sheet(source: SourceFile, columns: SheetColumns) -> Iterator[SheetReader]:
    """Open a CSV file, or the sheet of a workbook whose header names the most fields.

    An InputError raised inside the block gets the file's name and the line.
    """
    with source.open() as file:
        if source.path.stat().st_size > MAX_MB * 1024**2:
            raise source.error(f"the file is larger than {MAX_MB} MB")
        if file.read(4) not in (_ZIP, _OLD_EXCEL):
            with open_table_at(source, columns.find_header, columns.expected) as table:
                yield SheetReader(table, columns, source.name)
            return
        sheets = read_workbook(source, file)
        try:
            heads = {title: list(islice(lines, MAX_TITLE_LINES + 1)) for title, lines in sheets.items()}
        except InputError as error:
            raise source.error(str(error)) from error
        title = max(heads, key=lambda each: columns.best_header_line(heads[each], ",")[0], default="")
        if (found := columns.find_header(heads.get(title, []), ",")) is None:
            raise source.error(f"expected {columns.expected}")
        table = TableReader(chain(heads[title][found[0] :], sheets[title]), ",", found[0])
        try:
            yield SheetReader(table, columns, f"{source.name}, sheet {title}")
        except (InputError, csv.Error) as error:
            raise source.error(str(error), f"sheet {title}, line {table.line}") from error


def one_line(text: str) -> str:
    return " ".join(text.split())
