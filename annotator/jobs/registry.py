"""What each kind of job does, and what follows an event. Apps register both from `AppConfig.ready`."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from annotator.core.progress import Progress
from annotator.jobs.models import Job

Handler = Callable[[Job, Progress], dict[str, Any] | None]
FollowUp = Callable[[Any], object]

handlers: dict[str, Handler] = {}
_follow_ups: defaultdict[str, list[FollowUp]] = defaultdict(list)


def job_kind(kind: str) -> Callable[[Handler], Handler]:
    """The function does the job and returns its result. It must be harmless to run twice.

    Its `progress` raises `Interrupted` once the job is paused or cancelled, so call that often. Whatever it
    puts in `job.checkpoint` is stored along with the progress.
    """

    def register(handler: Handler) -> Handler:
        handlers[kind] = handler
        return handler

    return register


def follow_up(event: str) -> Callable[[FollowUp], FollowUp]:
    """Let a higher app queue work after a lower app's event.

    A job that ends well is an event named as its kind, whose subject is the Job.
    """

    def register(queue_work: FollowUp) -> FollowUp:
        _follow_ups[event].append(queue_work)
        return queue_work

    return register


def announce(event: str, subject: object) -> None:
    """A command announces nothing that queues a job: it returns when its own work is done."""
    for queue_work in _follow_ups[event]:
        queue_work(subject)
