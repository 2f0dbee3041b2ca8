"""How often browsers may send clicks, given the size of the crowd and the speed of this machine."""

import os
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from statistics import median

from django.conf import settings
from django.core.cache import cache
from django.utils import timezone

from games.flash.models import Attempt, AttemptState
from games.flash.rules import clock, levels

# The share of a web process's time that scoring may take. With HTTP, authentication and the database, the
# whole request costs about two and a half times as much.
SCORING_SHARE = 0.05
LONGEST_LEVEL = timedelta(seconds=levels.level(1).seconds)
KEPT_SECONDS = 1
_costs = deque([0.003], 100)  # processor seconds of the latest requests, after a first guess


@contextmanager
def scoring() -> Iterator[None]:
    began = time.thread_time()
    yield
    _costs.append(time.thread_time() - began)


def _work_out_gap() -> float:
    # This counts over the whole server. An abandoned attempt stays "playing", so only recent ones are
    # counted.
    since = timezone.now() - LONGEST_LEVEL
    playing = Attempt.objects.filter(stored=False, clock_at__gt=since, state=AttemptState.PLAYING).count()
    cores = min(settings.WEB_WORKERS, os.cpu_count() or 1)
    return clock.click_gap(playing, median(_costs), SCORING_SHARE * cores)


def click_gap() -> float:
    return cache.get_or_set("flash-click-gap", _work_out_gap, KEPT_SECONDS) or 0
