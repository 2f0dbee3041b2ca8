"""Whether any worker is running, even an idle one."""

import time

from django.conf import settings

SILENCE_SECONDS = 20


def beat() -> None:
    (settings.DATA / "worker.pulse").touch()


def worker_is_alive() -> bool:
    pulse = settings.DATA / "worker.pulse"
    return pulse.exists() and time.time() - pulse.stat().st_mtime < SILENCE_SECONDS
