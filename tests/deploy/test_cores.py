import os
from types import SimpleNamespace

import pytest

from annotator.site import cores


def fork(server, name):
    """As gunicorn does: a process is listed only once it is forked."""
    worker = SimpleNamespace()
    cores.pre_fork(server, worker)
    cores.post_fork(server, worker)
    server.WORKERS[name] = worker


@pytest.fixture
def pinned(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {5, 2}, raising=False)
    monkeypatch.setattr(os, "sched_setaffinity", lambda _, chosen: calls.append(chosen), raising=False)
    return calls


@pytest.mark.parametrize(("count", "expected"), [(1, []), (2, [{2}, {5}]), (4, [{2}, {5}, {2}, {5}])])
def test_web_processes_share_out_the_cores_only_when_none_is_spare(pinned, count, expected):
    server = SimpleNamespace(num_workers=count, WORKERS={})
    for name in range(count):
        fork(server, name)
    assert pinned == expected


def test_a_replacement_takes_the_core_of_the_process_that_died(pinned):
    server = SimpleNamespace(num_workers=2, WORKERS={})
    fork(server, "first")
    fork(server, "second")
    del server.WORKERS["second"]
    fork(server, "third")
    assert pinned == [{2}, {5}, {5}]


def test_a_system_without_affinity_is_left_alone(pinned, monkeypatch):
    monkeypatch.delattr(os, "sched_getaffinity")
    fork(SimpleNamespace(num_workers=2, WORKERS={}), "first")
    assert pinned == []
