"""What each kind of job does. Each app registers its kinds in its `tasks.py`."""

from collections.abc import Callable
from typing import Any

from annotator.common.signals import load_from_every_app
from annotator.core.progress import Progress
from annotator.jobs.models import Job

Handler = Callable[[Job, Progress], dict[str, Any] | None]

handlers: dict[str, Handler] = {}


def job_kind(kind: str) -> Callable[[Handler], Handler]:
    """The function does the job and returns its result. It must be harmless to run twice.

    Its `progress` raises `Interrupted` once the job is paused or cancelled, so call that often. Whatever it
    puts in `job.checkpoint` is stored along with the progress.
    """

    def register(handler: Handler) -> Handler:
        handlers[kind] = handler
        return handler

    return register


def handler_for(kind: str) -> Handler:
    load_from_every_app("tasks")
    return handlers[kind]
