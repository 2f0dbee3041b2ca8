"""Importing and downloading a project's deployments as a table, which has a row for each period."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell, normalise_heading
from annotator.core.formats.interface import plain_number
from annotator.core.survey.dates import in_zone
from annotator.core.survey.timeline import WHOLE_DEPLOYMENT, AnalysedPeriod, format_clock
from annotator.core.tables.deployments import DATE_AND_TIME, DAY_FIRST, MONTH_FIRST, read_deployments
from annotator.core.tables.periods import merge_periods
from annotator.core.tables.spreadsheet import SheetEntry, SheetListing, distinct_headers
from annotator.projects.access import get_project
from annotator.projects.models import Project, Role
from annotator.projects.table_import import (
    TableForm,
    TableImportPlan,
    TableKind,
    download_table,
    table_import_page,
)
from annotator.videos.models import Deployment, Period
from annotator.videos.periods import save_many_periods, validate_period
from annotator.videos.selectors import file_name_key, periods_by_deployment

_PLACE_AND_DATE = {
    "site": "Site",
    "camera": "Camera",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "depth": "Depth (m)",
    "started_at": DATE_AND_TIME,
}
DEPLOYMENT_COLUMNS = _PLACE_AND_DATE | {"time_zone": "Time zone"}


def other_column_names(deployments: Iterable[Deployment]) -> list[str]:
    """The headers of the columns that these deployments kept from their tables, in the tables' order."""
    return list(dict.fromkeys(name for deployment in deployments for name in deployment.columns))


def _cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return str(plain_number(float(f"{value:.15g}")))  # all the digits that Excel keeps
    return "" if value is None else str(value)


def deployment_rows(project: Project) -> Iterator[list[Cell]]:
    deployments, periods = list(project.deployments.all()), periods_by_deployment(project)
    others = other_column_names(deployments)
    period_headers = ["Period start (s)", "Period end (s)", "Period name"]
    yield [
        *distinct_headers(["Deployment", *_PLACE_AND_DATE.values(), *period_headers, "Time zone", *others])
    ]
    for deployment in deployments:
        place = [getattr(deployment, name) for name in _PLACE_AND_DATE]
        rest = [deployment.time_zone, *map(deployment.columns.get, others)]
        for period in periods[deployment.pk] or [WHOLE_DEPLOYMENT]:
            yield [*map(_cell_text, [deployment.name, *place, period.start, period.end, period.name, *rest])]


class DeploymentImportPlan(TableImportPlan[Deployment]):
    def __init__(self, project: Project, listing: SheetListing) -> None:
        self._project = project
        self._by_name = {deployment.name: deployment for deployment in project.deployments.all()}
        self._by_folded_name = {file_name_key(name): each for name, each in self._by_name.items()}
        stored = periods_by_deployment(project)
        self._periods = defaultdict(list, {name: stored[each.pk] for name, each in self._by_name.items()})
        self._periods_to_save: list[Period] = []
        # A column that is known under another spelling stays one column.
        known = {normalise_heading(name): name for name in other_column_names(self._by_name.values())}
        self._kept = {header: known.get(normalise_heading(header), header) for header in listing.kept}
        kept_columns = {f"columns.{name}": name for name in self._kept.values()}
        super().__init__(DEPLOYMENT_COLUMNS | {"periods": "Periods"} | kept_columns)
        self.fill(self._one_entry_each(listing), self._deployment_for, self._apply, self._cells)

    def stored_fields(self) -> list[str]:
        return [*DEPLOYMENT_COLUMNS, "columns"]

    def store(self) -> None:
        super().store()
        save_many_periods(self._periods_to_save)

    def _deployment_for(self, entry: SheetEntry) -> Deployment:
        if found := self._by_name.get(entry.name):
            return found
        key = file_name_key(entry.name)
        # A data frame writes the OpCode 10 as 10.0.
        if found := self._by_folded_name.get(key) or self._by_folded_name.get(key.removesuffix(".0")):
            return found
        return self._by_name.setdefault(entry.name, Deployment(project=self._project, name=entry.name))

    def _one_entry_each(self, listing: SheetListing) -> SheetListing:
        """Gather each deployment's rows into its first."""
        entries: list[SheetEntry] = []
        firsts: dict[str, SheetEntry] = {}
        for row in listing.entries:
            if row.skip:
                entries.append(row)
                continue
            empty = SheetEntry(row.line, row.name, {"periods": [], "columns": {}})
            first = firsts.setdefault(self._deployment_for(row).name, empty)
            try:
                says_more = _gather_row(first, row)
            except InputError as error:
                raise InputError(f"{listing.place}, line {row.line}: {error}") from error
            if first is empty:
                entries.append(first)
            elif not says_more:
                entries.append(SheetEntry(row.line, row.name, skip=f"It repeats line {first.line}."))
        return replace(listing, entries=entries)

    def _apply(self, deployment: Deployment, values: dict[str, Any]) -> None:
        for name in ("site", "camera", "latitude", "longitude", "depth"):
            setattr(deployment, name, values.get(name, getattr(deployment, name)))
        _apply_start(deployment, values.get("started_at"), values.get("time_zone"))
        for header, name in self._kept.items():  # even an empty column keeps its place
            text = "; ".join(values["columns"].get(header, []))
            deployment.columns[name] = text or deployment.columns.get(name, "")
        self._apply_periods(deployment, values["periods"])

    def _apply_periods(self, deployment: Deployment, rows: Sequence[AnalysedPeriod]) -> None:
        stored = self._periods[deployment.name]
        merged = self._periods[deployment.name] = merge_periods(stored, rows)
        last_number = max((period.number for period in stored), default=0)
        for period in merged:
            if period in stored:
                continue
            if period.id is None:
                last_number += 1
            changed = Period(
                pk=period.id,
                deployment=deployment,
                name=period.name,
                number=last_number if period.id is None else period.number,
                start=period.start,
                end=period.end,
            )
            validate_period(changed)
            self._periods_to_save.append(changed)

    def _cells(self, deployment: Deployment) -> list[str]:
        return [
            *(_cell_text(getattr(deployment, name)) for name in DEPLOYMENT_COLUMNS),
            "; ".join(map(_describe_period, self._periods[deployment.name])),
            *(deployment.columns.get(name, "") for name in dict.fromkeys(self._kept.values())),
        ]


def _gather_row(first: SheetEntry, row: SheetEntry) -> bool:
    """Add a row to the entry of its deployment, and return whether it said anything new."""
    gathered, says_more = first.values, False
    for name, header in DEPLOYMENT_COLUMNS.items():
        if name in row.values:
            says_more |= name not in gathered
            if gathered.setdefault(name, row.values[name]) != row.values[name]:
                raise InputError(
                    f"{row.name} is also on line {first.line}, and {header} differs; "
                    "a deployment has only one, so make them agree or give the rows different names"
                )
    for header, text in row.others.items():
        if text not in (texts := gathered["columns"].setdefault(header, [])):
            texts.append(text)
            says_more = True
    start, end = row.values.get("period_start"), row.values.get("period_end")
    period = AnalysedPeriod(start, end, row.values.get("period_name", ""))
    if period == WHOLE_DEPLOYMENT or period in gathered["periods"]:
        return says_more
    if fault := period.fault():
        raise InputError(fault)
    if period.name and any(period.name.casefold() == each.name.casefold() for each in gathered["periods"]):
        raise InputError(f"{row.name} has two periods called {period.name}; give each a name of its own")
    gathered["periods"].append(period)
    return True


def _apply_start(deployment: Deployment, start: str | None, zone: str | None) -> None:
    # A date alone says nothing against the time that is known for that day.
    if start and not (deployment.started_at and deployment.started_at.date().isoformat() == start):
        deployment.started_at = datetime.fromisoformat(start).replace(tzinfo=UTC)
    if not zone:
        return
    # Nor does an offset say anything against a named zone that had that offset at the time.
    when, known = deployment.started_at, deployment.time_zone
    if not (when and known and zone[0] in "+-" and in_zone(when, zone) == in_zone(when, known)):
        deployment.time_zone = zone


def _describe_period(period: AnalysedPeriod) -> str:
    start, end = (
        word if edge is None else format_clock(edge, 6).rstrip("0").rstrip(".")
        for edge, word in [(period.start, "start"), (period.end, "end")]
    )
    return f"{period.name} {start} to {end}".strip()


class DeploymentTableForm(TableForm):
    date_order = forms.ChoiceField(
        label="Order of dates",
        required=False,
        choices=[
            ("", "Tell from the file"),
            (DAY_FIRST, "Day first: 03/04/2024 is 3 April"),
            (MONTH_FIRST, "Month first: 03/04/2024 is 4 March"),
        ],
    )


DEPLOYMENT_TABLE = TableKind(
    noun="deployments",
    list_url="videos:deployments",
    download_url="videos:download-deployments",
    guide=[
        ("Deployment", "Or OpCode, Sample or Name. The rest are optional."),
        ("Site, Camera", "Any text."),
        ("Latitude, Longitude", "Such as -33.865, 33.865 S or 33° 51.9' S."),
        ("Depth", "In metres."),
        (
            "Date, Time",
            "Or Year, Month and Day. Local time; a zone after it, such as +08:00, is kept.",
        ),
        ("Time zone", "Such as Australia/Perth or +08:00."),
        ("Period start, Period end", "The analysed period as h:mm:ss, or with (s) or (min) in the header."),
        ("Period name", "For several periods in one deployment, give each a row."),
        ("Any other", "Kept as text, to filter and group by, and in the download."),
    ],
    read=read_deployments,
    plan=DeploymentImportPlan,
    form=DeploymentTableForm,
)


@require_http_methods(["GET", "POST"])
def import_deployments(request: HttpRequest, project_id: int) -> HttpResponse:
    return table_import_page(request, get_project(request.user, project_id, Role.ADMIN), DEPLOYMENT_TABLE)


@require_GET
def download_deployments(request: HttpRequest, project_id: int) -> HttpResponse:
    return download_table(
        "deployments.csv", deployment_rows(get_project(request.user, project_id, Role.ANNOTATOR))
    )


@transaction.atomic
def remove_columns(project: Project, names: Collection[str]) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # it takes turns with imports
    deployments = [each for each in project.deployments.all() if each.columns.keys() & set(names)]
    for deployment in deployments:
        deployment.columns = {name: text for name, text in deployment.columns.items() if name not in names}
    Deployment.objects.bulk_update(deployments, ["columns"], 500)


class RemoveColumnsForm(forms.Form):
    def __init__(self, project: Project, data: Any = None) -> None:
        super().__init__(data)
        self.fields["columns"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in other_column_names(project.deployments.all())],
            widget=forms.CheckboxSelectMultiple,
        )


@require_http_methods(["GET", "POST"])
def remove_columns_page(request: HttpRequest, project_id: int) -> HttpResponse:
    project = get_project(request.user, project_id, Role.ADMIN)
    form = RemoveColumnsForm(project, request.POST if request.method == "POST" else None)
    if form.is_valid():
        remove_columns(project, form.cleaned_data["columns"])
        return redirect("videos:deployments", project.pk)
    lead = "They go from every deployment, for good. To keep a copy, download the table first."
    context = {"project": project, "form": form, "title": "Remove columns", "lead": lead, "action": "Remove"}
    return render(request, "form.html", context)
