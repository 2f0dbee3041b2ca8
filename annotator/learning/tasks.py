from typing import Any

from annotator.core.learning.holdout import held_out
from annotator.core.progress import Progress, share
from annotator.jobs.models import Job
from annotator.jobs.registry import job_kind
from annotator.learning import material, queueing, scoring, store, training
from annotator.learning.models import TrainedModel

FITTING = 0.85  # of the progress bar; scoring takes the rest


@job_kind(queueing.TRAIN)
def train(job: Job, progress: Progress) -> dict[str, Any]:
    """Train a model and score it.

    If interrupted, the job fits again from the start, unless the model was already stored.
    """
    model = TrainedModel.with_deleted.filter(job=job).first() or _fit(job, share(progress, 0, FITTING))
    return _scored(model if model.file else None, share(progress, FITTING, 1))


@job_kind(queueing.SCORE)
def score(job: Job, progress: Progress) -> dict[str, Any]:
    return _scored(job.project.trained_models.filter(pk=job.input["model"]).first(), progress)


def _fit(job: Job, progress: Progress) -> TrainedModel:
    project, current = job.project, store.promoted(job.project)
    held = held_out(material.recordings(project), frozenset(current.seen if current else ()))
    with store.scratch_file() as path:
        trained = training.train(project, path, progress, job.input["effort"], held)
        return store.add(project, path, job=job, created_by=job.created_by, **vars(trained))


def _scored(model: TrainedModel | None, progress: Progress) -> dict[str, Any]:
    if model is None:
        return {"summary": "The model has been deleted."}
    report = scoring.assess(model, progress)
    return {"summary": f"{model.name}: {scoring.summary(report)}", "url": model.get_absolute_url()}
