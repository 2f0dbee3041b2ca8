"""Importing a table into a project: choose a file, preview what it would change, and confirm. Nothing is
stored before that. Every kind of table shares these pages, and the download.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from django import forms
from django.contrib import messages
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.common.downloads import send_table
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell
from annotator.core.formats.interface import SourceFile
from annotator.core.tables.spreadsheet import MAX_MB, MAX_ROWS, SheetEntry, SheetListing
from annotator.projects.models import Project
from annotator.projects.signals import context_changed

Row = TypeVar("Row", bound=Model)


class SkipTableRow(Exception):
    """The entry is passed over, for this reason."""


@dataclass(frozen=True)
class TableRowChange:
    line: int
    name: str
    cells: list[tuple[str, str]]  # each column before and after


@dataclass
class TableImportPlan(Generic[Row]):
    columns: Mapping[str, str]  # each field's header
    added: list[TableRowChange] = field(default_factory=list)
    changed: list[TableRowChange] = field(default_factory=list)
    skipped: list[SheetEntry] = field(default_factory=list)
    unchanged: int = 0
    rows: list[Row] = field(default_factory=list)

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.added, self.changed)).encode()).hexdigest()

    def fill(
        self,
        listing: SheetListing,
        row_for: Callable[[SheetEntry], Row],
        edit: Callable[[Row, dict[str, Any]], None],
        shown: Callable[[Row], Iterable[str]],
    ) -> None:
        """`row_for` finds or makes an entry's row, and `edit` gives it the entry's values."""
        seen: dict[int, tuple[Row, SheetEntry]] = {}
        for entry in listing.entries:
            try:
                if entry.skip:
                    raise SkipTableRow(entry.skip)
                row = row_for(entry)
                _refuse_repeat(entry, seen.setdefault(id(row), (row, entry))[1], self.columns)
                before = list(shown(row)) if row.pk else [""] * len(self.columns)
                edit(row, entry.values)
                self._note(
                    row, TableRowChange(entry.line, entry.name, list(zip(before, shown(row), strict=True)))
                )
            except SkipTableRow as reason:
                self.skipped.append(SheetEntry(entry.line, entry.name, skip=str(reason)))
            except InputError as error:
                raise InputError(f"{listing.place}, line {entry.line}: {error}") from error

    def _note(self, row: Row, change: TableRowChange) -> None:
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

    @property
    def summary(self) -> str:
        return f"{len(self.added):,} added, {len(self.changed):,} changed"

    def stored_fields(self) -> list[str]:
        return list(self.columns)

    def store(self) -> None:
        if self.rows:
            type(self.rows[0])._default_manager.bulk_create(
                self.rows,
                500,
                update_conflicts=True,
                update_fields=self.stored_fields(),
                unique_fields=["pk"],
            )


def _refuse_repeat(entry: SheetEntry, first: SheetEntry, columns: Mapping[str, str]) -> None:
    if entry is first:
        return
    for name, header in columns.items():
        if name in entry.values and entry.values[name] != first.values.get(name):
            raise InputError(f"{entry.name} is also on line {first.line}, and {header} differs; keep one row")
    raise SkipTableRow(f"It repeats line {first.line}.")


PREVIEW_ROWS = 300  # rows in each part of a preview
MAX_PREVIEW_BYTES = 2_500_000  # a preview carries its entries in the form, which is limited to 2.5 MiB


class TableForm(forms.Form):
    file = forms.FileField(
        label="CSV or Excel file",
        help_text=f"Up to {MAX_ROWS:,} rows and {MAX_MB} MB.",
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx,.xlsm"}),
    )


@dataclass(frozen=True)
class TableKind:
    noun: str
    list_url: str
    download_url: str
    guide: Sequence[tuple[str, str]]  # each column, and what it may hold
    read: Callable[..., SheetListing]  # given the file, and the form's other fields by name
    plan: Callable[[Project, SheetListing], TableImportPlan]
    form: type[TableForm] = TableForm


@transaction.atomic
def import_listing(
    project: Project, kind: TableKind, listing: SheetListing, previewed: str | None = None
) -> TableImportPlan:
    """Store all of a table. Given the digest of a preview, it stores nothing if the plan is now another."""
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # imports take turns
    plan = kind.plan(project, listing)
    if previewed in (None, plan.digest):
        plan.store()
        context_changed.send(project.pk)
    return plan


def table_import_page(request: HttpRequest, project: Project, kind: TableKind) -> HttpResponse:
    confirming = "listing" in request.POST
    form = kind.form(request.POST, request.FILES) if request.method == "POST" else kind.form()
    context = {"project": project, "kind": kind, "form": kind.form() if confirming else form}
    try:
        if confirming:
            return _confirm_import(request, project, kind)
        if form.is_valid():
            listing = _read_upload(kind, **form.cleaned_data)
            return _render_preview(request, project, kind, listing, kind.plan(project, listing))
    except InputError as error:
        context["problem"] = str(error)
    return render(request, "projects/table_import.html", context)


def _read_upload(kind: TableKind, file: Any, **options: str) -> SheetListing:
    if file.size > MAX_MB * 1024**2:
        raise InputError(f"{file.name} is larger than {MAX_MB} MB.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        path.write_bytes(file.read())
        return kind.read(SourceFile(file.name, path), **options)


def _render_preview(
    request: HttpRequest, project: Project, kind: TableKind, listing: SheetListing, plan: TableImportPlan
) -> HttpResponse:
    carried = signing.dumps(asdict(listing), salt=request.path, compress=True)
    if len(carried) > MAX_PREVIEW_BYTES:
        raise InputError(f"{listing.place} holds too much text for one import. Split it.")
    context = {
        "project": project,
        "kind": kind,
        "listing": listing,
        "plan": plan,
        "carried": carried,
        "parts": [("Changed", plan.changed), ("Added", plan.added)],
        "shown": PREVIEW_ROWS,
    }
    return render(request, "projects/table_preview.html", context)


def _confirm_import(request: HttpRequest, project: Project, kind: TableKind) -> HttpResponse:
    try:
        carried = signing.loads(request.POST["listing"], salt=request.path)
    except signing.BadSignature as error:
        raise InputError("That preview cannot be used. Choose the file again.") from error
    listing = SheetListing(**carried | {"entries": [SheetEntry(**entry) for entry in carried["entries"]]})
    previewed = request.POST.get("digest", "")
    plan = import_listing(project, kind, listing, previewed)
    if plan.digest != previewed:
        messages.warning(request, f"The {kind.noun} changed after your preview. Check this one.")
        return _render_preview(request, project, kind, listing, plan)
    messages.success(request, f"{listing.place}: {plan.summary}.")
    return redirect(kind.list_url, project.pk)


def download_table(name: str, rows: Iterable[Sequence[Cell]]) -> HttpResponse:
    """The first row is the header."""
    header, *body = rows
    # Excel reads accents rightly only after a byte-order mark.
    return send_table(name, list(map(str, header)), body, "utf-8-sig")
