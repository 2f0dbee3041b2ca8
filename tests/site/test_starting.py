"""The `shoalmark` command itself, before any of its commands runs."""

import tomllib

from tests.paths import ROOT
from tests.servers import run_command


def test_the_version_is_shoalmarks(tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run_command(tmp_path, "--version").stdout == f"{declared}\n"


def test_a_bad_setting_is_told_in_one_line(tmp_path):
    done = run_command(tmp_path, "serve", DATABASE_URL="localhost")
    assert done.returncode == 1
    assert done.stderr == "DATABASE_URL must look like postgresql://user:password@host/name.\n"


def test_commands_run_with_the_garbage_collector_on(tmp_path):
    assert run_command(tmp_path, "shell", "-v0", "-c", "import gc; print(gc.isenabled())").stdout == "True\n"
