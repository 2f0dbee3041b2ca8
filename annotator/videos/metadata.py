"""Where and when a video was filmed: what people enter, what imports fill in, and a project's deployments as
a table to download or import.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell
from annotator.core.formats.interface import plain_number
from annotator.core.survey.timeline import AnalysedPeriod
from annotator.core.tables.spreadsheet import SheetEntry, SheetListing
from annotator.projects.models import Project
from annotator.projects.signals import context_changed
from annotator.projects.table_import import TableImportPlan
from annotator.videos.models import UNSORTED, Deployment, Video


def get_or_create_deployment(project: Project, name: str) -> Deployment:
    deployment = Deployment(project=project, name=name.strip())
    _validate_fields(deployment)
    return project.deployments.get_or_create(name=deployment.name)[0]


def save_deployment(deployment: Deployment) -> Deployment:
    _validate_fields(deployment)
    if deployment.project.deployments.filter(name=deployment.name).exclude(pk=deployment.pk).exists():
        raise InputError(f'There is already a deployment called "{deployment.name}".')
    deployment.save()
    context_changed.send(deployment.project_id)
    return deployment


@transaction.atomic
def delete_deployment(deployment: Deployment) -> None:
    if deployment.videos.exists():
        raise InputError(f'Move the videos of "{deployment.name}" to another deployment first.')
    if Video.with_deleted.filter(deployment=deployment).exists():  # it comes back with them
        Deployment.objects.filter(pk=deployment.pk).update(deleted=True)
    else:
        Deployment.objects.filter(pk=deployment.pk).delete()


@transaction.atomic
def edit_video(video: Video, **changes: Any) -> None:
    """Check and save a person's changes to `name`, `deployment`, `recorded_at` or `frame_rate`."""
    deployment = changes.get("deployment", video.deployment)
    if deployment.project_id != video.project_id:
        raise InputError("There is no such deployment in this project.")
    if deployment != video.deployment:
        changes["deployment_chosen"] = True
    if changes.get("frame_rate", video.frame_rate) != video.frame_rate and not video.frame_count:
        raise InputError("The frame rate can be set once the video is ready.")
    for field, value in changes.items():
        setattr(video, field, value)
    _validate_fields(video)
    if deployment.videos.filter(name=video.name).exclude(pk=video.pk).exists():
        raise InputError(f'The deployment "{deployment.name}" already has a video called "{video.name}".')
    video.save(update_fields=list(changes))
    context_changed.send(video.project_id)


@transaction.atomic
def fill_metadata(
    video: Video,
    *,
    site: str = "",
    camera: str = "",
    latitude: float | None = None,
    longitude: float | None = None,
    depth: float | None = None,
    recorded_at: datetime | None = None,
) -> None:
    """Fill blanks with what an imported file says, and move an unsorted video to its site and camera.

    Nothing that is already set changes, and a value that is out of range is passed over.
    """
    video.refresh_from_db(fields=["deployment", "deployment_chosen", "recorded_at"])
    video.recorded_at = video.recorded_at or recorded_at
    site, camera, old = site.strip()[:90], camera.strip()[:90], video.deployment
    if (site or camera) and not video.deployment_chosen and not (old.site or old.camera):
        home = video.project.deployments.filter(site=site, camera=camera).first() or get_or_create_deployment(
            video.project, ", ".join(filter(None, [site, camera and f"camera {camera}"]))
        )
        if not home.videos.filter(name=video.name).exclude(pk=video.pk).exists():
            video.deployment = home
    video.save(update_fields=["deployment", "recorded_at"])
    if old.name == UNSORTED and not old.videos.exists():
        delete_deployment(old)

    home = video.deployment
    # Unsorted videos come from anywhere, and a file about another camera says nothing of this one.
    elsewhere = any(
        ours and theirs and ours != theirs for ours, theirs in [(home.site, site), (home.camera, camera)]
    )
    if home.name == UNSORTED or elsewhere:
        return
    found = {"site": site, "camera": camera, "latitude": latitude, "longitude": longitude, "depth": depth}
    for field, value in found.items():
        if getattr(home, field) in ("", None):
            setattr(home, field, value)
    with suppress(InputError):
        save_deployment(home)


def _validate_fields(row: Deployment | Video) -> None:
    # NaN passes every range check.
    if any(isinstance(value, float) and math.isnan(value) for value in vars(row).values()):
        raise InputError("A number is not valid.")
    try:
        row.clean_fields()
    except ValidationError as error:
        field, problems = next(iter(error.message_dict.items()))
        raise InputError(f"{field}: {problems[0]}") from error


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
