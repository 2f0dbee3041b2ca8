"""The pages that every table shares: choose a file, see what it would do, confirm; and download."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django import forms
from django.contrib import messages
from django.core import signing
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotator.core.errors import InputError
from annotator.core.formats.base import Source
from annotator.core.formats.table import Cell
from annotator.core.tables.sheet import MAX_MB, MAX_ROWS, Entry, Listing
from annotator.projects.models import Project
from annotator.projects.sending import send_table
from annotator.projects.signals import context_changed
from annotator.projects.tables.plan import Plan

SHOWN = 300  # rows in each part of a preview
MAX_CARRIED = 2_000_000  # a preview carries its entries in the form, which Django limits to 2.5 MB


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
    read: Callable[..., Listing]  # given the file, and the form's other fields by name
    plan: Callable[[Project, Listing], Plan]
    form: type[TableForm] = TableForm


def import_page(request: HttpRequest, project: Project, kind: TableKind) -> HttpResponse:
    confirming = "listing" in request.POST
    form = kind.form(request.POST, request.FILES) if request.method == "POST" else kind.form()
    context = {"project": project, "kind": kind, "form": kind.form() if confirming else form}
    try:
        if confirming:
            return _confirm(request, project, kind)
        if form.is_valid():
            listing = _read(kind, **form.cleaned_data)
            return _preview(request, project, kind, listing, kind.plan(project, listing))
    except InputError as error:
        context["problem"] = str(error)
    return render(request, "projects/table_import.html", context)


def _read(kind: TableKind, file: Any, **options: str) -> Listing:
    if file.size > MAX_MB * 1024**2:
        raise InputError(f"{file.name} is larger than {MAX_MB} MB.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "table")
        path.write_bytes(file.read())
        return kind.read(Source(file.name, path), **options)


def _preview(
    request: HttpRequest, project: Project, kind: TableKind, listing: Listing, plan: Plan
) -> HttpResponse:
    carried = signing.dumps(asdict(listing), salt=request.path, compress=True)
    if len(carried) > MAX_CARRIED:
        raise InputError(f"{listing.place} holds too much text for one import. Split it.")
    context = {
        "project": project,
        "kind": kind,
        "listing": listing,
        "plan": plan,
        "carried": carried,
        "parts": [("Changed", plan.changed), ("Added", plan.added)],
        "shown": SHOWN,
    }
    return render(request, "projects/table_preview.html", context)


def _confirm(request: HttpRequest, project: Project, kind: TableKind) -> HttpResponse:
    try:
        carried = signing.loads(request.POST["listing"], salt=request.path)
    except signing.BadSignature as error:
        raise InputError("That preview cannot be used. Choose the file again.") from error
    listing = Listing(**carried | {"entries": [Entry(**entry) for entry in carried["entries"]]})
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # imports take turns
        plan = kind.plan(project, listing)
        if as_previewed := plan.digest == request.POST.get("digest"):
            plan.store()
            context_changed.send(project.pk)
    if not as_previewed:
        messages.warning(request, f"The {kind.noun} changed after your preview. Check this one.")
        return _preview(request, project, kind, listing, plan)
    messages.success(request, f"{listing.place}: {len(plan.added):,} added, {len(plan.changed):,} changed.")
    return redirect(kind.list_url, project.pk)


def download(name: str, rows: Iterable[Sequence[Cell]]) -> HttpResponse:
    """The first row is the header."""
    header, *body = rows
    # Excel reads accents rightly only after a byte-order mark.
    return send_table(name, list(map(str, header)), body, "utf-8-sig")
