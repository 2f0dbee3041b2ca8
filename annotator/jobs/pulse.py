"""Whether any worker is running, even an idle one."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from annotator.jobs.models import Pulse

SILENCE = timedelta(seconds=20)


def beat() -> None:
    Pulse.objects.update_or_create(pk=1, defaults={"beat_at": timezone.now()})
    if settings.PULSE_FILE:
        Path(settings.PULSE_FILE).touch()


def worker_is_alive() -> bool:
    return Pulse.objects.filter(beat_at__gt=timezone.now() - SILENCE).exists()
