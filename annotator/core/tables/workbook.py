"""An Excel workbook's sheets as lines of CSV, so that one reader serves both."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from typing import Any, BinaryIO

from annotator.core.errors import InputError
from annotator.core.formats.base import Source

MAX_EXPANDED_MB = 40
MAX_COLUMNS = 200
MAX_SHEETS = 50
EXCEL_ROWS = 2**20
NOT_XLSX = "this is not a readable Excel workbook; save it as .xlsx with no password, or as CSV"


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip, XML and number parsers do
        raise InputError(NOT_XLSX) from error


def sheets_of(source: Source, file: BinaryIO) -> dict[str, Iterator[str]]:
    """The visible sheets by title. Each is read lazily, and gives a line of CSV for each row."""
    import openpyxl  # slow to import, and most processes never need it

    try:
        with _damage(), warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_EXPANDED_MB * 1024**2:
                raise InputError(f"it unpacks to over {MAX_EXPANDED_MB} MB; save the one sheet as CSV")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
    except InputError as error:
        raise source.error(str(error)) from error
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _lines(sheet) for sheet in visible[:MAX_SHEETS]}


def _lines(sheet: Any) -> Iterator[str]:
    with _damage():
        sheet.reset_dimensions()  # some programs state too few rows
        for number, row in enumerate(sheet.iter_rows(max_col=MAX_COLUMNS, values_only=True)):
            if number >= EXCEL_ROWS:
                raise InputError(NOT_XLSX)
            line = io.StringIO()
            if row.count(None) < len(row):
                csv.writer(line).writerow(map(_text, row))
            yield line.getvalue()


def _text(value: object) -> str:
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
