"""A project's deployments as a table, in and out."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.base import plain_number
from annotator.core.formats.table import Cell
from annotator.core.survey.timeline import Period
from annotator.core.tables.sheet import Entry, Listing
from annotator.projects.models import Project
from annotator.projects.tables.plan import Plan
from annotator.videos.models import Deployment

COLUMNS = {
    "site": "Site",
    "camera": "Camera",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "depth": "Depth (m)",
    "started_at": "Date and time",
    "period_start": "Period start (s)",
    "period_end": "Period end (s)",
}


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if isinstance(value, float):
        return str(plain_number(float(f"{value:.15g}")))  # all the digits that Excel keeps
    return "" if value is None else str(value)


def _cells(deployment: Deployment) -> list[str]:
    return [_text(getattr(deployment, name)) for name in COLUMNS]


def deployment_rows(project: Project) -> Iterator[list[Cell]]:
    yield ["Deployment", *COLUMNS.values()]
    for deployment in project.deployments.all():
        yield [deployment.name, *_cells(deployment)]


def plan_deployments(project: Project, listing: Listing) -> Plan[Deployment]:
    known = {deployment.name: deployment for deployment in project.deployments.all()}
    folded = {name.casefold(): deployment for name, deployment in known.items()}

    def row_for(entry: Entry) -> Deployment:
        if found := known.get(entry.name) or folded.get(entry.name.casefold()):
            return found
        return known.setdefault(entry.name, Deployment(project=project, name=entry.name))

    plan = Plan[Deployment](COLUMNS)
    plan.fill(listing, row_for, _edit, _cells)
    return plan


def _edit(deployment: Deployment, values: dict[str, Any]) -> None:
    for name, value in values.items():
        if name != "started_at":
            setattr(deployment, name, value)
        # A date alone says nothing against the time that is known for that day.
        elif not (deployment.started_at and deployment.started_at.date().isoformat() == value):
            deployment.started_at = datetime.fromisoformat(value).replace(tzinfo=UTC)
    if fault := Period(deployment.period_start, deployment.period_end).fault():
        raise InputError(fault)
