"""Celery's side: one task that runs whatever is waiting, and a sweep that mends lost messages and workers."""

import gc
import logging
import os
import threading
import time
from contextlib import suppress

from celery import signals
from celery.worker import state as worker_state
from django.conf import settings
from django.db import connection

from annotator.common.signals import load_from_every_app
from annotator.config.celery import app
from annotator.jobs import runner
from annotator.jobs.services import WORK_TASK, wake_worker
from annotator.jobs.signals import worker_started, worker_sweeping

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 5
NICENESS = 19  # batch work yields the processor to people who are waiting for a page


def _load_before_forking(**_: object) -> None:
    """So that the worker's processes share one copy of the code, which the garbage collector leaves alone."""
    gc.disable()
    for module in ("tasks", "receivers"):
        load_from_every_app(module)
    gc.freeze()
    gc.enable()


def lower_priority(**_: object) -> None:
    """On Linux it holds for this thread and those that it starts, so the heartbeat's is started first.

    On a full machine a job hardly runs, and must not be taken for dead.
    """
    runner.heart.submit(int).result()
    os.nice(NICENESS)
    if hasattr(os, "SCHED_IDLE"):
        # Linux then counts this core as free, and hands it over at once. At any niceness, a request
        # waits for the end of the job's turn each time that it wakes, which is after every query.
        with suppress(OSError):  # some sandboxes refuse it
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _sweep_for_ever() -> None:
    started = False
    while True:
        try:
            runner.record_pulse()
            if not started:
                worker_started.send()
                started = True
            worker_sweeping.send()
            runner.recover_abandoned_jobs()
            if len(worker_state.active_requests) < settings.JOB_WORKERS and runner.work_is_waiting():
                wake_worker()
        except Exception:
            logger.exception("The job sweep failed, and will try again")
        finally:
            connection.close()  # this process forks, and a child must not inherit a connection
        time.sleep(SWEEP_SECONDS)


def _start_sweep(**_: object) -> None:
    threading.Thread(target=_sweep_for_ever, daemon=True).start()


app.task(name=WORK_TASK)(runner.run_waiting_jobs)
signals.worker_init.connect(_load_before_forking)
signals.worker_process_init.connect(lower_priority)
signals.worker_ready.connect(_start_sweep)
