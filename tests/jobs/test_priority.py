import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from annotator.jobs import runner, tasks


def priority():
    return os.sched_getscheduler(0), os.nice(0)


@pytest.mark.skipif(not hasattr(os, "SCHED_IDLE"), reason="only Linux has a priority for each thread")
def test_a_job_yields_the_processor_and_its_heartbeat_does_not(monkeypatch):
    with ThreadPoolExecutor(1) as heart, ThreadPoolExecutor(1) as worker:
        monkeypatch.setattr(runner, "heart", heart)
        worker.submit(tasks.lower_priority).result()
        assert worker.submit(priority).result() == (os.SCHED_IDLE, tasks.NICENESS)
        assert worker.submit(heart.submit, priority).result().result() == priority()
