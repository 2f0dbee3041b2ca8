"""Queueing jobs, and what people can do to them."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotator.core.errors import InputError
from annotator.jobs.models import UNFINISHED, Job, JobState
from annotator.projects.models import Project, User

WORK_TASK = "shoalmark.work"

# For each action, the states that allow it.
JOB_ACTIONS: dict[str, tuple[JobState, ...]] = {
    "raise": (JobState.QUEUED,),
    "pause": (JobState.QUEUED, JobState.RUNNING),
    "resume": (JobState.PAUSED,),
    "retry": (JobState.FAILED, JobState.CANCELLED),
    "cancel": UNFINISHED,
}


def wake_worker() -> None:
    """If the broker is down the job still waits in the database, and the next sweep finds it."""

    def send() -> None:
        from annotator.config.celery import app  # slow to import, and most commands queue no job

        app.send_task(WORK_TASK)

    transaction.on_commit(send, robust=True)


@transaction.atomic(savepoint=False)
def enqueue_job(
    kind: str,
    project: Project | None,
    *,
    title: str,
    input: dict[str, Any],
    user: User | None = None,
    key: str = "",
    priority: int = 0,
    due_at: datetime | None = None,
) -> Job:
    """Queue a job. With a key, an identical job that has yet to start is returned instead.

    The site's own jobs have no project.
    """
    waiting = (
        Job.objects.filter(project=project, kind=kind, key=key, state=JobState.QUEUED, progress=0)
        if key
        else ()
    )
    if twin := next((each for each in waiting if each.input == input), None):

        def again_if_missed() -> None:
            """A worker may have started it before the caller's changes could be seen."""
            if not Job.objects.filter(pk=twin.pk, state=JobState.QUEUED).exists():
                enqueue_job(
                    kind,
                    project,
                    title=title,
                    input=input,
                    user=user,
                    key=key,
                    priority=priority,
                    due_at=due_at,
                )

        transaction.on_commit(again_if_missed, robust=True)
        return twin
    if not due_at or due_at <= timezone.now():  # the sweep finds the others when they fall due
        wake_worker()
    return Job.objects.create(
        project=project,
        kind=kind,
        key=key,
        title=title,
        input=input,
        created_by=user,
        priority=priority,
        due_at=due_at,
    )


def apply_job_action(job: Job, action: str) -> None:
    """Do one of ACTIONS. A running job notices at its next report of progress."""
    if action not in JOB_ACTIONS:
        raise InputError(f"A job's actions are: {', '.join(JOB_ACTIONS)}.")
    changes: dict[str, Any]
    match action:
        case "raise":
            waiting = Job.objects.filter(state=JobState.QUEUED)
            changes = {
                "priority": waiting.aggregate(top=Max("priority", default=0))["top"] + 1,
                "due_at": None,
            }
        case "pause":
            changes = {"state": JobState.PAUSED}
        case "cancel":
            changes = {"state": JobState.CANCELLED, "finished_at": timezone.now()}
        case _:
            changes = {"state": JobState.QUEUED, "error": "", "crashes": 0, "finished_at": None}
    changed = Job.objects.filter(pk=job.pk, state__in=JOB_ACTIONS[action]).update(**changes)
    job.refresh_from_db()
    if not changed:
        raise InputError(f"Cannot {action} this job: it is {job.state}.")
    if job.state == JobState.QUEUED:
        wake_worker()


def allowed_actions(job: Job) -> list[str]:
    return [action for action, states in JOB_ACTIONS.items() if job.state in states]


def latest_job(kind: str, key: str) -> Job | None:
    return Job.objects.filter(kind=kind, key=key).first()
