"""docs/limits.md says what the code does, and what is past a limit is refused before it costs anything."""

import json
import re
import subprocess
import sys
from pkgutil import resolve_name

import pytest
from django.urls import reverse

from annotator.challenges.runs import MAX_RUN_BYTES
from annotator.projects.rates import LocalRate, Rate
from annotator.projects.screening import MAX_ACCOUNT_BYTES
from tests.paths import ROOT

ROWS = re.findall(r"^\| .+ \| (.+) \| `([\w.]+)` \|$", (ROOT / "docs/limits.md").read_text(), re.MULTILINE)
SPANS = {60: "a minute", 600: "in 10 minutes", 3600: "an hour"}
REFUSALS = {
    "request": "the limit is 2.5",
    "picture": "more than 50 million pixels",
    "video": "over the limit of 8K",
    "drawn contour": "3 to 5000 vertices",
    "imported contour": "50,000",
    "annotation file": "larger than 1024 MB",
    "entities": "entities and DTDs are not accepted",
    "model": "larger than any model",
    "zip bomb in an import": "would expand to more than",
    "zip bomb in crops": "would unpack to more than",
    "zip bomb in a run": "more than 256 MB",
    "a million names in an import": "more than 250,000 files",
    "a million names in crops": "more than 200,000 files",
    "a million names in a run": "more than 20,000 files",
    "the cap itself": "MemoryError",
}


def constant(name):
    module, _, attribute = name.rpartition(".")
    return resolve_name(f"{'' if name.startswith('games.') else 'annotator.'}{module}:{attribute}")


def spelt(name, value):
    if isinstance(value, Rate | LocalRate):
        where = ", in each web process" * isinstance(value, LocalRate)
        return f"{value.requests:,} {SPANS[value.seconds]}{where}"
    if re.search("BYTES|SIZE|CELL_LENGTH", name):
        return f"{value / 1024**3:g} GB" if value >= 1024**3 else f"{value / 1024**2:g} MB"
    return f"{value:,}"


def test_the_table_gives_each_constant_as_it_is():
    assert len(ROWS) == (ROOT / "docs/limits.md").read_text().count("` |\n") > 40
    assert [(said, name) for said, name in ROWS] == [(spelt(name, constant(name)), name) for _, name in ROWS]


def test_every_rate_limit_is_in_the_table():
    sources = (
        path.read_text() for folder in ("annotator", "games") for path in (ROOT / folder).rglob("*.py")
    )
    rates = {
        name for text in sources for name in re.findall(r"^(\w+) = (?:Local)?Rate\(", text, re.MULTILINE)
    }
    assert rates - {name.rpartition(".")[2] for _, name in ROWS} == {"SWEEPS"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_oversized_input_is_refused_under_a_memory_cap(tmp_path):
    command = [sys.executable, "-m", "tests.guards.oversized", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    print(done.stderr)
    said = json.loads(done.stdout)
    assert said.keys() == REFUSALS.keys()
    assert {name: text for name, text in said.items() if REFUSALS[name] not in text} == {}


def test_how_much_a_request_may_hold_depends_on_who_sends_it(client, project, annotator, admin, settings):
    def is_too_large(path, length):
        return client.generic("POST", path, CONTENT_LENGTH=str(length)).status_code == 413

    page, api = (reverse(name, args=[project.pk]) for name in ("exchange:import", "exchange:api-imports"))
    assert is_too_large(page, settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
    assert not is_too_large(api, settings.MAX_UPLOAD_BYTES)  # it may have a token
    for user, limit in ((annotator, MAX_ACCOUNT_BYTES), (admin, settings.MAX_UPLOAD_BYTES)):
        client.force_login(user)
        assert [is_too_large(page, limit + extra) for extra in (0, 1)] == [False, True]
        assert is_too_large(api, limit + 1)
    assert MAX_ACCOUNT_BYTES > MAX_RUN_BYTES
