from django.apps import apps

from annotator.common.signals import Signal
from tests.paths import ROOT


def test_a_signal_returns_its_receivers_answers_in_order():
    asked = Signal[[int], int]()
    assert asked.send(1) == []
    asked.connect(lambda number: number + 1)
    asked.connect(lambda number: number * 10)
    assert asked.send(3) == [4, 30]


def test_whatever_registers_itself_is_in_a_module_that_gets_loaded():
    homes = {"@job_kind(": "tasks.py", "@panel(": "panels.py", ".connect\n": "receivers.py"}
    folders = {config.path for config in apps.get_app_configs()}
    sources = [path for package in ("annotator", "games") for path in (ROOT / package).rglob("*.py")]
    found = [
        (path, home)
        for path in sources
        for line in path.read_text().splitlines(keepends=True)
        for mark, home in homes.items()
        if line.startswith("@") and mark in line
    ]
    assert {home for _, home in found} == set(homes.values())
    assert [path for path, home in found if path.name != home or str(path.parent) not in folders] == []
