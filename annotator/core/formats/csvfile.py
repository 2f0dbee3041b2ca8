"""Delimited tables as people save them: the one reader and the one writer of CSV and its kin."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from annotator.core.errors import InputError
from annotator.core.formats.interface import SourceFile, plain_number

SEPARATORS = (",", ";", "\t", "|", " ")
MAX_TITLE_LINES = 50
MAX_CELL_LENGTH = 1024**2
csv.field_size_limit(MAX_CELL_LENGTH)
EMPTY_CELLS = ("", "NA")  # R writes NA for an empty cell
NUMERIC_CELL = re.compile(r"[-+]?\d+([.,]\d*)?(e[-+]?\d+)?", re.IGNORECASE)

_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# Thousands set apart by spaces or apostrophes, or by a comma or point that cannot be the decimal mark.
_IN_THOUSANDS = re.compile(
    r"[-+]?[1-9]\d{0,2}(?:([\s'’]|[.,](?=\d{3}[.,]))\d{3})(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
)
FULL_WIDTH_MARKS = str.maketrans("\uff0b\uff0c\uff0d\uff0e", "+,-.")  # Python reads the digits as they are
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_MARKDOWN_FENCE = re.compile(r"(`{3,}|~{3,})\w*")  # around a table that was copied from a page or a chat
_FORMULA = re.compile(r"\s*[-=+@]|[\t\r]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")

Cell = str | int | float | None
FirstRowTest = Callable[[list[str]], bool]
"""Whether these cells are a table's first row. Whatever stands above that row is a title."""


def normalise_heading(cell: str) -> str:
    """A column's name without capitals or spacing, so that `Op Code` and `op_code` are both `opcode`."""
    return re.sub(r"[\s_\-\ufeff]+", "", cell).casefold()


def header_with(*names: str) -> FirstRowTest:
    """A test for a header row that has all these columns."""
    wanted = set(map(normalise_heading, names))
    return lambda cells: wanted <= set(map(normalise_heading, cells))


def split_cells(line: str, separator: str, longest: int = 10_000) -> list[str]:
    """A line's first cells, for telling whether it starts a table."""
    cells = next(csv.reader([line[:longest]], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def find_table_start(lines: Iterable[str], start: FirstRowTest) -> tuple[int, str] | None:
    """The number of lines above the table, and its separator. None if no line passes the test `start`."""
    for skipped, line in enumerate(islice(lines, MAX_TITLE_LINES + 1)):
        for separator in SEPARATORS:
            if start(split_cells(line, separator)):
                return skipped, separator
    return None


def starts_table(head: bytes, start: FirstRowTest) -> bool:
    """Whether a file's first bytes hold a row that passes the test `start`."""
    return heading_above(head, start) is not None


def heading_above(head: bytes, start: FirstRowTest) -> list[str] | None:
    """The normalised names of the columns, if they stand above the first row that passes the test `start`.

    It is empty if nothing but a title stands there, and None if no row passes. A format with no header uses
    it to tell its files from other tables of numbers.
    """
    if head.lstrip().startswith((b"<", b"{", b"[")):
        return None
    text = io.StringIO(head.decode(), newline="")
    lines = list(islice(text, MAX_TITLE_LINES + 1))
    if (found := find_table_start(lines, start)) is None:
        return None
    skipped, separator = found
    width = sum(map(bool, split_cells(lines[skipped], separator)))
    for line in lines[:skipped] if separator != " " else ():
        names = [normalise_heading(cell) for cell in split_cells(line, separator)]
        words = [name for name in names if name and not NUMERIC_CELL.fullmatch(name)]
        if len(words) >= width and not names[0].startswith("#"):
            return names
    return []


class TableReader:
    """A table being read. It can be read only once: by `rows`, or by `records` if it has a header."""

    def __init__(self, lines: Iterable[str], separator: str, skipped: int) -> None:
        self._reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        self._skipped = skipped
        self.line = skipped + 1  # where the row being read starts
        self._saw_decimal_point = self._saw_decimal_comma = False
        self._ambiguous_cell: tuple[int, str] | None = None
        self._rows = self._read()

    @cached_property
    def first(self) -> list[str]:
        return next(self._rows)

    def _read(self) -> Iterator[list[str]]:
        reader = self._reader
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells) and not _MARKDOWN_FENCE.fullmatch(cells[0]):
                yield cells
            self.line = self._skipped + reader.line_num + 1
        if self._ambiguous_cell and not self._saw_decimal_comma:
            self.line, cell = self._ambiguous_cell
            readings = " or ".join(cell.replace(",", mark) for mark in (".", ""))
            raise InputError(f"'{cell}' could be {readings}; write it as one of those")

    def rows(self) -> Iterator[list[str]]:
        """Every row that is not blank, with the space around its cells removed."""
        return chain([self.first], self._rows)

    def has(self, *names: str) -> bool:
        return header_with(*names)(self.first)

    def records(self, *names: str) -> Iterator[list[str]]:
        """The named columns of every row under the header."""
        places = self.column_places(*names)
        for cells in self.whole_records():
            yield [cells[place] for place in places]

    def column_places(self, *names: str) -> list[int]:
        headings = list(map(normalise_heading, self.first))
        for name in names:
            if (count := headings.count(normalise_heading(name))) != 1:
                raise InputError(f"the header needs one column called {name}, and has {count}")
        return [headings.index(normalise_heading(name)) for name in names]

    def whole_records(self) -> Iterator[list[str]]:
        """Every row under the header. A short row is padded with empty cells."""
        width = len(self.first)
        for cells in self._rows:
            if len(cells) != width:
                if any(cells[width:]):
                    raise InputError(
                        f"this row has {len(cells)} cells, and the header {width}; "
                        "put quotes around a cell that holds the separator"
                    )
                cells += [""] * (width - len(cells))
            if cells != self.first:  # files that were joined end to end repeat their header
                yield cells

    def numbers(self, cells: Sequence[str], names: Sequence[str]) -> list[float]:
        """Read cells as finite numbers. `names` says what to call each cell in an error.

        A comma is read as a decimal mark only if the file leaves no doubt that it is one.
        """
        try:
            values = list(map(float, cells))
        except ValueError:
            values = [math.nan]
        if not math.isfinite(sum(values)):
            cells = list(map(_plain_digits, cells))
            values = list(map(self._parse_number, cells, names))
        self._saw_decimal_point = self._saw_decimal_point or "." in "".join(cells)
        if self._saw_decimal_point and (self._saw_decimal_comma or self._ambiguous_cell):
            if self._ambiguous_cell:
                self.line = self._ambiguous_cell[0]
            raise InputError(
                "some numbers have a comma and some a point; "
                "use one decimal mark, and no separator for thousands"
            )
        return values

    def _parse_number(self, cell: str, name: str) -> float:
        if not cell:
            raise InputError(f"{name} is empty")
        try:
            value = float(cell.replace(",", ".").replace("\u2212", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{name} is '{cell[:40]}', which is not a number such as 12 or 12.5")
        if _MAY_BE_THOUSANDS.fullmatch(cell):
            self._ambiguous_cell = self._ambiguous_cell or (self.line, cell)
        elif "," in cell:
            self._saw_decimal_comma = True
        return value


def _plain_digits(cell: str) -> str:
    """A number without full-width marks, and without any thousands separator that is sure to be one."""
    cell = cell.translate(FULL_WIDTH_MARKS)
    grouped = _IN_THOUSANDS.fullmatch(cell)
    return cell.replace(grouped[1], "") if grouped else cell


def says_total(cell: str) -> bool:
    """Whether the cell heads the row of sums that people put under a table."""
    return bool(_TOTAL.fullmatch(cell))


def open_table(source: SourceFile, start: FirstRowTest, expected: str) -> AbstractContextManager[TableReader]:
    """Open the table whose first row passes the test `start`.

    `expected` describes that row, for the error if there is none. An InputError raised inside the block gets
    the file's name and the line.
    """
    return open_table_at(source, lambda head: find_table_start(head, start), expected)


@contextmanager
def open_table_at(
    source: SourceFile, find: Callable[[list[str]], tuple[int, str] | None], expected: str
) -> Iterator[TableReader]:
    """Like `open_table`, but `find` locates the table from the first lines, as `find_table_start` does."""
    with source.open_text() as text:
        try:
            head = list(islice(text, MAX_TITLE_LINES + 1))
            if (found := find(head)) is None:
                raise source.error(f"expected {expected}" if "".join(head).strip() else "the file is empty")
            skipped, separator = found
            table = TableReader(chain(head[skipped:], text), separator, skipped)
            try:
                yield table
            except InputError as error:
                raise source.error(str(error), f"line {table.line}") from error
        except csv.Error as error:
            cause = f"a quote is out of place or never closed, or a cell is over 1 MB ({error})"
            raise source.error(cause, f"line {table.line}") from error


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Write a CSV file. None is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. Numbers stay numbers.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_format_cell, row) for row in chain([header], rows))


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `write_table` puts before text that a spreadsheet would run."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _format_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    return plain_number(float(cell)) if isinstance(cell, float) else cell
