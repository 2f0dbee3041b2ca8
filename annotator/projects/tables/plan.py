"""What importing a table would do, worked out before anything is stored."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model

from annotator.core.errors import InputError
from annotator.core.tables.sheet import Entry, Listing

Row = TypeVar("Row", bound=Model)


class Skip(Exception):
    """The entry is passed over, for this reason."""


@dataclass(frozen=True)
class Change:
    line: int
    name: str
    cells: list[tuple[str, str]]  # each column before and after


@dataclass
class Plan(Generic[Row]):
    columns: Mapping[str, str]  # each field's header
    added: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    skipped: list[Entry] = field(default_factory=list)
    unchanged: int = 0
    rows: list[Row] = field(default_factory=list)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.added, self.changed)).encode()).hexdigest()

    def fill(
        self,
        listing: Listing,
        row_for: Callable[[Entry], Row],
        edit: Callable[[Row, dict[str, Any]], None],
        shown: Callable[[Row], Iterable[str]],
    ) -> None:
        """`row_for` finds or makes an entry's row, and `edit` gives it the entry's values."""
        seen: dict[int, tuple[Row, Entry]] = {}
        for entry in listing.entries:
            try:
                if entry.skip:
                    raise Skip(entry.skip)
                row = row_for(entry)
                _refuse_repeat(entry, seen.setdefault(id(row), (row, entry))[1], self.columns)
                before = list(shown(row)) if row.pk else [""] * len(self.columns)
                edit(row, entry.values)
                self._note(row, Change(entry.line, entry.name, list(zip(before, shown(row), strict=True))))
            except Skip as reason:
                self.skipped.append(Entry(entry.line, entry.name, skip=str(reason)))
            except InputError as error:
                raise InputError(f"{listing.place}, line {entry.line}: {error}") from error

    def _note(self, row: Row, change: Change) -> None:
        if row.pk and all(old == new for old, new in change.cells):
            self.unchanged += 1
            return
        try:
            row.clean_fields(exclude=["project"])
        except ValidationError as error:
            name, reasons = next(iter(error.message_dict.items()))
            value = str(getattr(row, name))[:40]
            raise InputError(f"{self.columns.get(name, 'The name')} is '{value}'. {reasons[0]}") from error
        (self.changed if row.pk else self.added).append(change)
        self.rows.append(row)

    def store(self) -> None:
        if self.rows:
            type(self.rows[0])._default_manager.bulk_create(
                self.rows, 500, update_conflicts=True, update_fields=list(self.columns), unique_fields=["pk"]
            )


def _refuse_repeat(entry: Entry, first: Entry, columns: Mapping[str, str]) -> None:
    if entry is first:
        return
    for name, header in columns.items():
        if name in entry.values and entry.values[name] != first.values.get(name):
            raise InputError(f"{entry.name} is also on line {first.line}, and {header} differs; keep one row")
    raise Skip(f"It repeats line {first.line}.")
