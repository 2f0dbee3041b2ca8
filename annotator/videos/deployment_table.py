"""Importing and downloading a project's deployments as a table."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_http_methods

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell
from annotator.core.formats.interface import plain_number
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.core.tables.deployments import DAY_FIRST, MONTH_FIRST, read_deployments
from annotator.core.tables.spreadsheet import SheetEntry, SheetListing
from annotator.projects.access import get_project
from annotator.projects.models import Project, Role
from annotator.projects.table_import import (
    TableForm,
    TableImportPlan,
    TableKind,
    download_table,
    table_import_page,
)
from annotator.videos.models import Deployment

DEPLOYMENT_COLUMNS = {
    "site": "Site",
    "camera": "Camera",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "depth": "Depth (m)",
    "started_at": "Date and time",
    "period_start": "Period start (s)",
    "period_end": "Period end (s)",
}


def _cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return str(plain_number(float(f"{value:.15g}")))  # all the digits that Excel keeps
    return "" if value is None else str(value)


def _deployment_cells(deployment: Deployment) -> list[str]:
    return [_cell_text(getattr(deployment, name)) for name in DEPLOYMENT_COLUMNS]


def deployment_rows(project: Project) -> Iterator[list[Cell]]:
    yield ["Deployment", *DEPLOYMENT_COLUMNS.values()]
    for deployment in project.deployments.all():
        yield [deployment.name, *_deployment_cells(deployment)]


def plan_deployment_import(project: Project, listing: SheetListing) -> TableImportPlan[Deployment]:
    known = {deployment.name: deployment for deployment in project.deployments.all()}
    folded = {name.casefold(): deployment for name, deployment in known.items()}

    def row_for(entry: SheetEntry) -> Deployment:
        if found := known.get(entry.name) or folded.get(entry.name.casefold()):
            return found
        return known.setdefault(entry.name, Deployment(project=project, name=entry.name))

    plan = TableImportPlan[Deployment](DEPLOYMENT_COLUMNS)
    plan.fill(listing, row_for, _apply_table_row, _deployment_cells)
    return plan


def _apply_table_row(deployment: Deployment, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if name != "started_at":
            setattr(deployment, name, value)
        # A date alone says nothing against the time that is known for that day.
        elif not (deployment.started_at and deployment.started_at.date().isoformat() == value):
            deployment.started_at = datetime.fromisoformat(value).replace(tzinfo=UTC)
    if fault := AnalysedPeriod(deployment.period_start, deployment.period_end).fault():
        raise InputError(fault)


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
        ("Date, Time", "In one column or two, by the camera's clock."),
        ("Period start, Period end", "The analysed period as h:mm:ss, or with (s) or (min) in the header."),
    ],
    read=read_deployments,
    plan=plan_deployment_import,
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
