"""Gunicorn's hooks, which give each web process a core of its own when there is no core to spare.

Left alone, Linux often runs two web processes on one core and a low-priority job on the other. The
job then yields to nobody, and requests queue.
"""

import os
from typing import Any


def pre_fork(server: Any, worker: Any) -> None:
    """A process that replaces another takes over its core."""
    worker.core = None
    if hasattr(os, "sched_getaffinity") and server.num_workers >= len(cores := os.sched_getaffinity(0)):
        taken = [each.core for each in server.WORKERS.values()]
        worker.core = min(sorted(cores), key=taken.count)


def post_fork(_server: Any, worker: Any) -> None:
    if worker.core is not None:
        os.sched_setaffinity(0, {worker.core})
