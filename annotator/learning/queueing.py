"""Training and scoring as jobs. A project's take turns."""

from django.db import transaction
from django.db.models import QuerySet

from annotator.core.errors import InputError
from annotator.jobs.models import UNFINISHED, Job
from annotator.jobs.services import enqueue
from annotator.learning import training
from annotator.learning.models import TrainedModel
from annotator.projects.models import Project, User

TRAIN, SCORE = "learning.train", "learning.score"
PRIORITY = -1  # behind ingests and imports, and ahead of pre-annotation that nobody is waiting for


@transaction.atomic
def queue_training(project: Project, user: User, effort: str) -> Job:
    if effort not in training.EFFORTS:
        raise InputError(f"The effort is one of: {', '.join(training.EFFORTS)}.")
    training.require_material(project)
    if jobs(project).filter(kind=TRAIN, state__in=UNFINISHED).exists():
        raise InputError("A model is being trained already. Wait for it, or stop it.")
    return _queue(TRAIN, project, user, f"Train a model ({effort})", effort=effort)


def queue_scoring(model: TrainedModel, user: User) -> Job:
    return _queue(SCORE, model.project, user, f"Score {model.name}", model=model.pk)


def _queue(kind: str, project: Project, user: User, title: str, **input: object) -> Job:
    return enqueue(kind, project, title=title, input=input, user=user, key=_key(project), priority=PRIORITY)


def _key(project: Project) -> str:
    return f"learning:{project.pk}"


def jobs(project: Project) -> QuerySet[Job]:
    """The project's training and scoring jobs, newest first."""
    return Job.objects.filter(kind__in=[TRAIN, SCORE], key=_key(project))


def job_on(model: TrainedModel) -> Job | None:
    """The latest job that was to score this model, or else the job that trained it."""
    return jobs(model.project).filter(kind=SCORE, input__model=model.pk).first() or model.job
