"""Throwaway PostgreSQL, Redis and Shoalmark servers on the loopback address."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from tests.paths import ROOT
from tests.prerequisites import skip_or_fail

START_SECONDS = 180

COMMAND = sys.executable, "-m", "annotator"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def program(name):
    """A program's path. Without it the test skips, or in CI fails."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*os.get_exec_path(), "/usr/sbin", *debian, ROOT / ".programs" / "bin"]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    return skip_or_fail(f"{name} is not installed")


def wait_for(ready, what, every=0.1):
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError):
            if found := ready():
                return found
        time.sleep(every)
    raise TimeoutError(f"{what} did not start")


@contextmanager
def running(arguments, **options):
    with subprocess.Popen(arguments, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def postgresql(kept=None):
    """Yields a DATABASE_URL. Its files go when it stops, unless they are `kept` in a given folder."""
    initdb, pg_ctl, port = program("initdb"), program("pg_ctl"), free_port()
    owner = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with nullcontext(kept) if kept else tempfile.TemporaryDirectory(prefix="shoalmark-pg-") as folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
        if owner:
            shutil.chown(folder, owner)

        def run(*arguments):
            subprocess.run(arguments, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        if not Path(folder, "db").exists():
            settings = ["--username=shoalmark", "--auth=trust", "-E", "UTF8", "--locale=C", "--no-sync"]
            run(initdb, "--pgdata=db", *settings)
        options = f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off"
        run(pg_ctl, "start", "--pgdata=db", "--log=log", "--wait", "-o", options)
        try:
            yield f"postgresql://shoalmark@127.0.0.1:{port}/postgres"
        finally:
            run(pg_ctl, "stop", "--pgdata=db", "--mode=fast" if kept else "--mode=immediate")


@contextmanager
def redis():
    """Yields a REDIS_URL."""
    port = free_port()
    arguments = [program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with running(arguments, stdout=subprocess.DEVNULL):
        wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close() or True, "Redis")
        yield f"redis://127.0.0.1:{port}/0"


@dataclass
class Site:
    address: str
    setup_link: str
    log: Path


def _settings(folder, environment):
    return {**os.environ, "DATABASE_URL": "", "SHOALMARK_DATA": str(folder / "data"), **environment}


def run_command(folder, *arguments, **environment):
    """Any other command, on the data of `shoalmark(folder)`."""
    given = _settings(folder, environment)
    return subprocess.run([*COMMAND, *arguments], env=given, capture_output=True, text=True)


@contextmanager
def shoalmark(folder, *options, command=COMMAND, **environment):
    """`shoalmark serve` on an empty data folder, as a user starts it."""
    log, environment = folder / "serve.log", _settings(folder, environment)
    arguments = [*command, "serve", "--port", "0", *options]
    with (
        log.open("w") as output,
        running(arguments, env=environment, cwd=folder, stdout=output, stderr=output) as process,
    ):

        def setup_link():
            assert process.poll() is None, log.read_text()
            return re.search(r"(http://[^/\s]+)/setup/\S+", log.read_text())

        link = wait_for(setup_link, "Shoalmark")
        wait_for(lambda: urlopen(f"{link[1]}/health/", timeout=30).read(), "The web server")
        yield Site(link[1], link[0], log)
