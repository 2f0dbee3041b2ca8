"""Background work: making the tables that rules read, and exporting a dataset."""

from typing import Any

from django.core.files.storage import default_storage

from annotator.behaviours import exporting, tables
from annotator.behaviours.models import Dataset, Source
from annotator.best.services import Built
from annotator.core.errors import InputError
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress
from annotator.groundtruth.models import GroundTruth
from annotator.jobs.models import Job, JobState
from annotator.jobs.registry import follow_up, job_kind
from annotator.jobs.services import enqueue, latest_job
from annotator.projects.models import User

EXPORT = "behaviours.export"


@follow_up("best.built")
def prepare_best(built: Built) -> None:
    tables.keep_best(built.best.pk, built.annotation.tracks, built.taxa)


@follow_up("assist.detected")
def prepare_detected(run: GroundTruth) -> None:
    tables.prepare(Source.DETECTOR, run.pk)


def _key(dataset: Dataset) -> str:
    return f"behaviour-export:{dataset.pk}"


def _state(dataset: Dataset) -> list[Any]:
    """Changes with a save, and when a video takes its samples with it."""
    return [dataset.updated_at.isoformat(), dataset.samples.count()]


def queue_export(dataset: Dataset, user: User, *, with_clips: bool) -> Job:
    given = {"dataset": dataset.pk, "clips": with_clips}
    title = f"Export {dataset.label}"
    return enqueue(EXPORT, dataset.project, title=title, input=given, user=user, key=_key(dataset))


def current_export(dataset: Dataset) -> Job | None:
    """The latest, unless it is of the dataset as it used to be."""
    job = latest_job(EXPORT, _key(dataset))
    return None if job and job.state == JobState.DONE and job.result["of"] != _state(dataset) else job


def has_archive(dataset: Dataset) -> bool:
    job = current_export(dataset)
    return bool(
        job and job.state == JobState.DONE and default_storage.exists(exporting.archive_name(dataset))
    )


@job_kind(EXPORT)
def export(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = Dataset.objects.filter(pk=job.input["dataset"]).first()
    if dataset is None:
        raise InputError("The dataset has been deleted.")
    state = _state(dataset)
    count, problems = exporting.export(dataset, with_clips=job.input["clips"], progress=progress)
    clips = f" and {counted(count - len(problems), 'clip')}" if job.input["clips"] else ""
    missing = f" {counted(len(problems), 'clip')} could not be made. {problems[0]}" if problems else ""
    summary = f"Exported {counted(count, 'sample')}{clips}.{missing}"
    return {"summary": summary, "url": dataset.get_absolute_url(), "of": state}
