from typing import Any

from annotator.core.progress import Progress, sub_progress
from annotator.jobs.models import Job
from annotator.jobs.runner import job_kind
from annotator.learning import scoring, store, training
from annotator.learning.models import TrainedModel

FITTING_SHARE = 0.85  # of the progress bar; scoring takes the rest


@job_kind(training.TRAIN_JOB)
def run_training(job: Job, progress: Progress) -> dict[str, Any]:
    """Train a model and score it.

    If interrupted, the job fits again from the start, unless the model was already stored.
    """
    model = TrainedModel.with_deleted.filter(job=job).first() or _fit_and_store(
        job, sub_progress(progress, 0, FITTING_SHARE)
    )
    return _score_and_report(model if model.file else None, sub_progress(progress, FITTING_SHARE, 1))


@job_kind(training.SCORE_JOB)
def run_scoring(job: Job, progress: Progress) -> dict[str, Any]:
    return _score_and_report(job.project.trained_models.filter(pk=job.input["model"]).first(), progress)


def _fit_and_store(job: Job, progress: Progress) -> TrainedModel:
    project, held = job.project, training.choose_recordings_to_hold(job.project)
    with store.scratch_file() as path:
        trained = training.train_model(project, path, progress, job.input["effort"], held)
        return store.add_model(project, path, job=job, created_by=job.created_by, **vars(trained))


def _score_and_report(model: TrainedModel | None, progress: Progress) -> dict[str, Any]:
    if model is None:
        return {"summary": "The model has been deleted."}
    report = scoring.score_trained_model(model, progress)
    return {"summary": f"{model.name}: {scoring.summarise_report(report)}", "url": model.get_absolute_url()}
