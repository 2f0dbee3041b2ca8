"""The `shoalmark` command itself, before any of its commands runs."""

import os
import re
import signal
import subprocess
import threading
import tomllib

import psutil
import pytest

from tests.paths import ROOT
from tests.servers import COMMAND, START_SECONDS, run_command, running

HEAVY = {"av", "boto3", "cv2", "scipy", "shapely", "sklearn", "torch", "transformers"}


def test_the_version_is_shoalmarks(tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run_command(tmp_path, "--version").stdout == f"{declared}\n"


def test_a_bad_setting_is_told_in_one_line(tmp_path):
    done = run_command(tmp_path, "serve", DATABASE_URL="localhost")
    assert done.returncode == 1
    assert done.stderr == "DATABASE_URL must look like postgresql://user:password@host/name.\n"


def test_commands_run_with_the_garbage_collector_on(tmp_path):
    assert run_command(tmp_path, "shell", "-v0", "-c", "import gc; print(gc.isenabled())").stdout == "True\n"


def imported_packages(log):
    return set(re.findall(r"^import time:.*\| +(\w+)", log, re.MULTILINE))


@pytest.mark.parametrize("command", ["help", "changepassword --help", "serve --help", "worker --help"])
def test_a_trivial_command_loads_no_heavy_library(tmp_path, command):
    """If this fails, a models.py or the command imports too much. `python -X importtime` shows the chain."""
    done = run_command(tmp_path, *command.split(), PYTHONPROFILEIMPORTTIME="1")
    loaded = imported_packages(done.stderr)
    assert (done.returncode, "django" in loaded, loaded & HEAVY) == (0, True, set())


def test_an_import_and_an_export_load_nothing_that_is_slow_and_unused(tmp_path):
    (tmp_path / "reef.txt").write_text("1,1,10,10,20,20,1,-1,-1,-1\n")
    for command in (
        ["import_annotations", "Reef", str(tmp_path / "reef.txt"), "--user=ana", "--add-videos"],
        ["export_annotations", "Reef", "--format=mot", "--source=ana", f"--out={tmp_path / 'out'}"],
    ):
        done = run_command(tmp_path / "data", *command, PYTHONPROFILEIMPORTTIME="1")
        slow = re.findall(r"\| +(celery|requests|scipy\._lib\._array_api|sklearn|torch)$", done.stderr, re.M)
        assert (done.returncode, "django" in imported_packages(done.stderr), slow) == (0, True, [])


def test_the_process_that_supervises_loads_no_heavy_library(tmp_path):
    script = """
import sys
from django.core.management import call_command
from annotator.site import processes
processes.supervise = lambda *services: print(*sys.modules)
call_command("serve", "--demo", "--port=0")
"""
    loaded = set(run_command(tmp_path, "shell", "-v0", "-c", script).stdout.splitlines()[-1].split())
    assert ("django" in loaded, loaded & HEAVY) == (True, set())


@pytest.mark.parametrize(
    ("command", "moment", "status"),
    [
        ("consolidate Reef", "django.db.models", 130),
        ("consolidate Reef", "annotator.core.consensus", 130),
        ("serve --port=0", "waitress", 0),  # while the web server loads
        ("serve --port=0", "celery.bin", 0),  # while the worker and the inference process load
        ("serve --port=0 --web-only", "waitress", 130),
        ("worker", "sklearn", None),  # Celery chooses the status
    ],
)
def test_ctrl_c_prints_no_traceback_and_leaves_no_process(tmp_path, command, moment, status):
    """It comes once the module `moment` is loading, and goes to every process, as a terminal's does."""
    given = {
        **os.environ,
        "DATABASE_URL": "",
        "SHOALMARK_DATA": str(tmp_path),
        "PYTHONPROFILEIMPORTTIME": "1",
    }
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True, "process_group": 0}
    # A test run in a shell's background ignores Ctrl+C, and its children would too.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)
    with running([*COMMAND, *command.split()], env=given, **options) as process:
        patience = threading.Timer(START_SECONDS, process.terminate)
        patience.start()
        loading = any(f" {moment}" in line for line in process.stderr)
        assert loading
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        said = [line for line in process.stderr if not line.startswith("import time:")]
        patience.cancel()
        # Interrupted inside `exec`, as when making a dataclass, Python ends by the signal. A shell shows 130.
        assert status in (130 if process.wait() == -signal.SIGINT else process.returncode, None)
    assert len(said) <= 2, "".join(said)
    assert not any(child.is_running() for child in children)
