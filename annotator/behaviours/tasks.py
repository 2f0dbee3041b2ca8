"""The jobs that export a dataset, train its classifier and detect events with it."""

from typing import Any
from urllib.parse import urlencode

from django.core.files.storage import default_storage
from django.urls import reverse

from annotator.behaviours import exporting
from annotator.behaviours.classifiers import selectors, services
from annotator.behaviours.classifiers.models import Classifier
from annotator.behaviours.models import Dataset
from annotator.core.errors import InputError
from annotator.core.formats.notes import counted
from annotator.core.progress import Progress
from annotator.jobs.models import Job, JobState
from annotator.jobs.registry import job_kind
from annotator.jobs.services import enqueue, latest_job
from annotator.projects.models import User

EXPORT = "behaviours.export"
TRAIN, DETECT = "behaviours.train", "behaviours.detect"


def _key(dataset: Dataset) -> str:
    return f"behaviour-export:{dataset.pk}"


def _state(dataset: Dataset) -> list[Any]:
    """A value that changes when the dataset is saved, or loses samples with a deleted video."""
    return [dataset.updated_at.isoformat(), dataset.samples.count()]


def queue_export(dataset: Dataset, user: User, *, with_clips: bool) -> Job:
    given = {"dataset": dataset.pk, "clips": with_clips}
    title = f"Export {dataset.label}"
    return enqueue(EXPORT, dataset.project, title=title, input=given, user=user, key=_key(dataset))


def current_export(dataset: Dataset) -> Job | None:
    """The latest export job, or None if it finished on an earlier state of the dataset."""
    job = latest_job(EXPORT, _key(dataset))
    outdated = job and job.state == JobState.DONE and job.result["of"] != _state(dataset)
    return None if outdated else job


def has_archive(dataset: Dataset) -> bool:
    job = current_export(dataset)
    return bool(
        job and job.state == JobState.DONE and default_storage.exists(exporting.archive_name(dataset))
    )


@job_kind(EXPORT)
def export(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = _dataset(job)
    state = _state(dataset)
    count, problems = exporting.export(dataset, with_clips=job.input["clips"], progress=progress)
    clips = f" and {counted(count - len(problems), 'clip')}" if job.input["clips"] else ""
    missing = f" {counted(len(problems), 'clip')} could not be made. {problems[0]}" if problems else ""
    summary = f"Exported {counted(count, 'sample')}{clips}.{missing}"
    return {"summary": summary, "url": dataset.get_absolute_url(), "of": state}


def key_of(dataset: Dataset) -> str:
    return f"behaviour-classifier:{dataset.pk}"


def review_url(dataset: Dataset) -> str:
    return f"{reverse('events:review', args=[dataset.project_id])}?{urlencode({'label': dataset.label})}"


def queue_training(dataset: Dataset, user: User) -> Job:
    if missing := selectors.shortfall(dataset):
        raise InputError(missing)
    return _queue(TRAIN, f"Train on {dataset.label}", dataset, user)


def queue_detection(dataset: Dataset, user: User) -> Job:
    _classifier(dataset)
    return _queue(DETECT, f"Detect {dataset.label}", dataset, user)


@job_kind(TRAIN)
def train(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = _dataset(job)
    counts = services.train(dataset, progress).counts
    learnt, tested = (counts[side]["accepted"] + counts[side]["discarded"] for side in ("training", "test"))
    summary = f"Learnt from {learnt} samples, and was tested on {tested}."
    return {"summary": summary, "url": dataset.get_absolute_url()}


@job_kind(DETECT)
def detect(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = _dataset(job)
    tally = services.detect(_classifier(dataset), progress)
    videos, matches, new = tally["videos"], tally["matches"], tally["new"]
    skipped = f" You had discarded {tally['discarded']}." if tally["discarded"] else ""
    summary = (
        f"The rule found {counted(matches, 'excerpt')} in {counted(videos, 'video')}.{skipped} "
        f"The HMM agreed on {tally['agreed']:,}, which gave {counted(new, 'new event')} to review."
    )
    return {"summary": summary, "url": review_url(dataset)}


def _queue(kind: str, title: str, dataset: Dataset, user: User) -> Job:
    return enqueue(
        kind, dataset.project, title=title, input={"dataset": dataset.pk}, user=user, key=key_of(dataset)
    )


def _dataset(job: Job) -> Dataset:
    if dataset := Dataset.objects.filter(pk=job.input["dataset"]).first():
        return dataset
    raise InputError("The dataset has been deleted.")


def _classifier(dataset: Dataset) -> Classifier:
    if classifier := selectors.classifier_of(dataset):
        return classifier
    raise InputError("Train the classifier before detecting with it.")
