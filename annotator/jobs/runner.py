"""A worker's side of a job: find its handler, claim it, run it under a heartbeat, and record how it ended.
Each app registers its handlers in its `tasks.py`.

The pulse tells whether any worker is running, even an idle one.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotator.common.outages import Outage, diagnose_outage
from annotator.common.signals import load_from_every_app
from annotator.core.errors import InputError
from annotator.core.progress import Progress
from annotator.jobs.models import Job, JobState, Pulse

JobHandler = Callable[[Job, Progress], dict[str, Any] | None]

job_handlers: dict[str, JobHandler] = {}


def job_kind(kind: str) -> Callable[[JobHandler], JobHandler]:
    """The function does the job and returns its result. It must be harmless to run twice.

    Its `progress` raises `Interrupted` once the job is paused or cancelled, so call that often. Whatever it
    puts in `job.checkpoint` is stored along with the progress.
    """

    def register(handler: JobHandler) -> JobHandler:
        job_handlers[kind] = handler
        return handler

    return register


def get_job_handler(kind: str) -> JobHandler:
    load_from_every_app("tasks")
    return job_handlers[kind]


logger = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5
HEARTBEAT_TIMEOUT = timedelta(seconds=45)
MAX_CRASHES = 3
REPORT_SECONDS = 0.4
BREAK_SECONDS = 1.0  # how often long work looks for more urgent work

heart = ThreadPoolExecutor(1)  # one thread, which beats for each job in turn


class JobInterrupted(BaseException):
    """The job was paused or cancelled. Not an Exception, so that a handler cannot swallow it by accident."""


def _claimed_jobs() -> QuerySet[Job]:
    return Job.with_deleted.exclude(claim="")


def _claimable_jobs() -> QuerySet[Job]:
    busy_keys = _claimed_jobs().exclude(key="").values("key")
    waiting = Job.objects.filter(state=JobState.QUEUED, claim="").exclude(key__in=busy_keys)
    due = waiting.exclude(due_at__gt=timezone.now()).exclude(project__deleted=True)
    return due.order_by("-priority", "pk")


def _claim_next_job(waiting: QuerySet[Job], claim: str) -> Job | None:
    while job := waiting.first():
        changes = {"state": JobState.RUNNING, "claim": claim, "heartbeat_at": timezone.now()}
        if Job.objects.filter(pk=job.pk, state=JobState.QUEUED, claim="").update(**changes):
            job.refresh_from_db()
            return job
    return None


def run_waiting_jobs() -> None:
    """Run jobs, most urgent first, until none is waiting."""
    while job := _claim_next_job(_claimable_jobs(), uuid.uuid4().hex):
        _run_job(job)


def _run_job(job: Job) -> None:
    mine = Job.with_deleted.filter(pk=job.pk, claim=job.claim)
    running = mine.filter(state=JobState.RUNNING)
    try:
        with _heartbeat(Job.with_deleted.filter(claim=job.claim)):
            job.result = get_job_handler(job.kind)(job, _progress_reporter(job, running)) or {}
        done: dict[str, Any] = {"progress": 1, "message": "", "finished_at": timezone.now()}
        # Work that is complete is recorded as that, even if a pause or a cancel came at the last moment.
        # A job whose video was deleted under it may have found nothing to do, so a restore runs it again.
        mine.filter(deleted=False).update(state=JobState.DONE, result=job.result, **done)
    except JobInterrupted:
        mine.update(checkpoint=job.checkpoint)
    except Exception as error:
        if diagnose_outage(error) is Outage.DATABASE:
            logger.exception("Job %s (%s) lost the database", job.pk, job.kind)
            _await_database()
            _requeue_or_fail(running, f"The database stopped answering {MAX_CRASHES} times in this job.")
        else:
            # One that was stopped meanwhile, as when its video is deleted, has not failed.
            failed = running.update(
                state=JobState.FAILED, error=_error_message(error), finished_at=timezone.now()
            )
            if failed and not isinstance(error, InputError):
                logger.exception("Job %s (%s) failed", job.pk, job.kind)
    mine.update(claim="")


def yield_to_urgent_jobs(job: Job) -> None:
    """Go back into the queue if more urgent work is waiting. For a long job that can carry on later."""
    job.refresh_from_db(fields=["priority"])
    if _claimable_jobs().filter(priority__gt=job.priority).exists():
        Job.objects.filter(pk=job.pk, claim=job.claim, state=JobState.RUNNING).update(state=JobState.QUEUED)
        raise JobInterrupted


def run_urgent_jobs(job: Job) -> None:
    """Run the more urgent jobs that wait, and return. For a long job that would lose much by stopping.

    They share its claim, and so its heartbeat. For one of its own kind it goes back into the queue instead,
    so that no worker holds two such jobs in memory.
    """
    job.refresh_from_db(fields=["priority"])
    while urgent := _claim_next_job(
        _claimable_jobs().filter(priority__gt=job.priority).exclude(kind=job.kind), job.claim
    ):
        _run_job(urgent)
    if _claimable_jobs().filter(priority__gt=job.priority, kind=job.kind).exists():
        yield_to_urgent_jobs(job)


def with_breaks(progress: Progress, give_way: Callable[[], None]) -> Progress:
    """A `Progress` that also calls `give_way` now and then, such as to run more urgent jobs."""
    due = time.monotonic() + BREAK_SECONDS

    def report(fraction: float, message: str = "") -> None:
        nonlocal due
        progress(fraction, message)
        if time.monotonic() >= due:
            give_way()
            due = time.monotonic() + BREAK_SECONDS

    return report


def _await_database() -> None:
    """For no longer than it takes the sweep to count this job as abandoned."""
    deadline = time.monotonic() + HEARTBEAT_TIMEOUT.total_seconds()
    while not connection.is_usable() and time.monotonic() < deadline:
        connection.close()
        time.sleep(1)
        with suppress(DatabaseError):
            connection.ensure_connection()


def _requeue_or_fail(stopped: QuerySet[Job], last_words: str) -> None:
    spent = stopped.filter(crashes__gte=MAX_CRASHES - 1)
    spent.update(state=JobState.FAILED, error=last_words, finished_at=timezone.now())
    stopped.update(state=JobState.QUEUED, crashes=F("crashes") + 1)


def _error_message(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if outage := diagnose_outage(error):
        return outage.explanation
    if isinstance(error, OSError) and error.strerror:
        return f"The server could not read or write a file: {error.strerror}."
    return f"Something went wrong ({type(error).__name__}). The server's log has the details."


def _progress_reporter(job: Job, running: QuerySet[Job]) -> Progress:
    due = 0.0

    def report(fraction: float, message: str = "") -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + REPORT_SECONDS
        if not running.update(progress=min(max(fraction, 0), 1), message=message, checkpoint=job.checkpoint):
            raise JobInterrupted

    return report


@contextmanager
def _heartbeat(mine: QuerySet[Job]) -> Iterator[None]:
    finished = threading.Event()

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            try:
                mine.update(heartbeat_at=timezone.now())
            except DatabaseError:
                logger.warning("A job's heartbeat did not reach the database")
            finally:
                connection.close()

    heart.submit(beat)
    try:
        yield
    finally:
        finished.set()


@transaction.atomic
def recover_abandoned_jobs() -> None:
    """Queue again the jobs whose worker died. One that keeps killing its worker fails instead."""
    dead = _claimed_jobs().filter(heartbeat_at__lt=timezone.now() - HEARTBEAT_TIMEOUT)
    why = f"The worker stopped {MAX_CRASHES} times in this job. The input may be damaged or too large."
    _requeue_or_fail(dead.filter(state=JobState.RUNNING), why)
    dead.update(claim="")


def work_is_waiting() -> bool:
    return _claimable_jobs().exists()


PULSE_TIMEOUT = timedelta(seconds=20)


def record_pulse() -> None:
    Pulse.objects.update_or_create(pk=1, defaults={"beat_at": timezone.now()})
    if settings.PULSE_FILE:
        Path(settings.PULSE_FILE).touch()


def worker_is_alive() -> bool:
    return Pulse.objects.filter(beat_at__gt=timezone.now() - PULSE_TIMEOUT).exists()
