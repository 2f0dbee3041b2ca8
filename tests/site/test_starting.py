"""The `shoalmark` command itself, before any of its commands runs."""

import os
import subprocess
import sys
import tomllib

from tests.paths import ROOT


def shoalmark(folder, *arguments, **environment):
    given = {**os.environ, "SHOALMARK_DATA": str(folder), "DATABASE_URL": "", **environment}
    command = [sys.executable, "-m", "annotator", *arguments]
    return subprocess.run(command, env=given, capture_output=True, text=True)


def test_the_version_is_shoalmarks(tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert shoalmark(tmp_path, "--version").stdout == f"{declared}\n"


def test_a_bad_setting_is_told_in_one_line(tmp_path):
    done = shoalmark(tmp_path, "serve", DATABASE_URL="localhost")
    assert done.returncode == 1
    assert done.stderr == "DATABASE_URL must look like postgresql://user:password@host/name.\n"


def test_commands_run_with_the_garbage_collector_on(tmp_path):
    assert shoalmark(tmp_path, "shell", "-v0", "-c", "import gc; print(gc.isenabled())").stdout == "True\n"
