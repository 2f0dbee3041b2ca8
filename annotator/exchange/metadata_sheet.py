"""The sheet of deployments that lies beside a survey's annotations. Like its layout, it only fills blanks."""

from dataclasses import replace

from annotator.core.errors import InputError
from annotator.core.formats.csvfile import normalise_heading
from annotator.core.formats.eventmeasure import find_metadata_sheet
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.tables.deployments import read_deployments
from annotator.core.tables.spreadsheet import SheetEntry, SheetListing
from annotator.projects.models import Project
from annotator.videos.deployment_table import DEPLOYMENT_COLUMNS, DeploymentImportPlan
from annotator.videos.models import Deployment
from annotator.videos.selectors import file_name_key


def read_metadata_sheet(source: SourceFile, notes: Notes) -> SheetListing | None:
    try:
        return read_deployments(sheet) if (sheet := find_metadata_sheet(source)) else None
    except InputError as error:
        _note_fault(error, notes)
        return None


def _note_fault(error: InputError, notes: Notes) -> None:
    """A fault in the sheet does not hold up the annotations."""
    cause = str(error).removesuffix(".")
    notes.add(f"The Metadata file was not read. Import it as a table of deployments. {cause}")


def plan_metadata_sheet(project: Project, listing: SheetListing, notes: Notes) -> SheetListing | None:
    """What the sheet adds to the project."""
    known = {file_name_key(each.name): each for each in project.deployments.all()}
    try:
        whole = DeploymentImportPlan(project, listing)
    except InputError as error:
        _note_fault(error, notes)
        return None
    entries = [_unset_only(each, known.get(file_name_key(each.name))) for each in listing.entries]
    differing = sum(any(old and old != new for old, new in each.cells) for each in whole.changed)
    text = "Where the Metadata file differs from what is set, it was left out. To replace that, import it as "
    notes.add(text + "a table of deployments", differing, "deployment")
    notes.add("Rows of the Metadata file with no name were skipped", sum(not e.name for e in entries), "row")
    return replace(listing, entries=entries)


def _unset_only(entry: SheetEntry, deployment: Deployment | None) -> SheetEntry:
    """Periods are left to the Period file, which knows their frames."""
    fields = [name for name in DEPLOYMENT_COLUMNS if getattr(deployment, name, None) in (None, "")]
    filled = (
        {normalise_heading(name) for name, text in deployment.columns.items() if text} if deployment else ()
    )
    return replace(
        entry,
        values={name: value for name, value in entry.values.items() if name in fields},
        others={name: text for name, text in entry.others.items() if normalise_heading(name) not in filled},
    )
