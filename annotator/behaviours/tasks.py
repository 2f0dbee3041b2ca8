"""The jobs that export a dataset, train its classifier and detect events with it."""

from typing import Any
from urllib.parse import urlencode

from django.core.files.storage import default_storage
from django.urls import reverse

from annotator.behaviours import classifiers, exporter
from annotator.behaviours.models import Classifier, Dataset
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.core.wording import format_count
from annotator.jobs.models import Job, JobState
from annotator.jobs.runner import job_kind
from annotator.jobs.services import enqueue_job, latest_job
from annotator.projects.models import User

EXPORT = "behaviours.export"
TRAIN, DETECT = "behaviours.train", "behaviours.detect"


def _export_job_key(dataset: Dataset) -> str:
    return f"behaviour-export:{dataset.pk}"


def _dataset_state(dataset: Dataset) -> list[Any]:
    """A value that changes when the dataset is saved, or loses samples with a deleted video."""
    return [dataset.updated_at.isoformat(), dataset.samples.count()]


def queue_export(dataset: Dataset, user: User, *, with_clips: bool) -> Job:
    given = {"dataset": dataset.pk, "clips": with_clips}
    title = f"Export {dataset.label}"
    return enqueue_job(
        EXPORT, dataset.project, title=title, input=given, user=user, key=_export_job_key(dataset)
    )


def current_export(dataset: Dataset) -> Job | None:
    """The latest export job, or None if it finished on an earlier state of the dataset."""
    job = latest_job(EXPORT, _export_job_key(dataset))
    outdated = job and job.state == JobState.DONE and job.result["of"] != _dataset_state(dataset)
    return None if outdated else job


def has_archive(dataset: Dataset) -> bool:
    job = current_export(dataset)
    return bool(
        job and job.state == JobState.DONE and default_storage.exists(exporter.dataset_archive_name(dataset))
    )


@job_kind(EXPORT)
def run_export(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = _require_dataset(job)
    state = _dataset_state(dataset)
    count, problems = exporter.export_dataset(dataset, with_clips=job.input["clips"], progress=progress)
    clips = f" and {format_count(count - len(problems), 'clip')}" if job.input["clips"] else ""
    missing = f" {format_count(len(problems), 'clip')} could not be made. {problems[0]}" if problems else ""
    summary = f"Exported {format_count(count, 'sample')}{clips}.{missing}"
    return {"summary": summary, "url": dataset.get_absolute_url(), "of": state}


def classifier_job_key(dataset: Dataset) -> str:
    return f"behaviour-classifier:{dataset.pk}"


def review_url(dataset: Dataset) -> str:
    return f"{reverse('events:review', args=[dataset.project_id])}?{urlencode({'label': dataset.label})}"


def queue_training(dataset: Dataset, user: User) -> Job:
    if missing := classifiers.describe_shortfall(dataset):
        raise InputError(missing)
    return _queue_classifier_job(TRAIN, f"Train on {dataset.label}", dataset, user)


def queue_detection(dataset: Dataset, user: User) -> Job:
    _require_classifier(dataset)
    return _queue_classifier_job(DETECT, f"Detect {dataset.label}", dataset, user)


@job_kind(TRAIN)
def run_training(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = _require_dataset(job)
    counts = classifiers.train_classifier(dataset, progress).counts
    learnt, tested = (counts[side]["accepted"] + counts[side]["discarded"] for side in ("training", "test"))
    summary = f"Learnt from {learnt} samples, and was tested on {tested}."
    return {"summary": summary, "url": dataset.get_absolute_url()}


@job_kind(DETECT)
def run_detection(job: Job, progress: Progress) -> dict[str, Any]:
    dataset = _require_dataset(job)
    tally = classifiers.detect_events(_require_classifier(dataset), progress)
    videos, matches, new = tally["videos"], tally["matches"], tally["new"]
    skipped = f" You had discarded {tally['discarded']}." if tally["discarded"] else ""
    summary = (
        f"The rule found {format_count(matches, 'excerpt')} in {format_count(videos, 'video')}.{skipped} "
        f"The HMM agreed on {tally['agreed']:,}, which gave {format_count(new, 'new event')} to review."
    )
    return {"summary": summary, "url": review_url(dataset)}


def _queue_classifier_job(kind: str, title: str, dataset: Dataset, user: User) -> Job:
    return enqueue_job(
        kind,
        dataset.project,
        title=title,
        input={"dataset": dataset.pk},
        user=user,
        key=classifier_job_key(dataset),
    )


def _require_dataset(job: Job) -> Dataset:
    if dataset := Dataset.objects.filter(pk=job.input["dataset"]).first():
        return dataset
    raise InputError("The dataset has been deleted.")


def _require_classifier(dataset: Dataset) -> Classifier:
    if classifier := classifiers.find_classifier(dataset):
        return classifier
    raise InputError("Train the classifier before detecting with it.")
