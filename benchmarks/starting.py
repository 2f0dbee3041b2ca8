"""What starting costs, beside another checkout: a command, the demo's first page, and an idle server.

python -m benchmarks.starting EARLIER_CHECKOUT [--port N]

Both run with this Python, in turns. Times are CPU seconds of every process, which other load hardly changes.
Memory needs Linux. The earlier checkout is given time to load its outline model, if it does so unasked.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import psutil

from tests.paths import ROOT

COMMANDS = (["help"], ["changepassword", "nobody"], ["backup", "--help"], ["consolidate", "Reef"])
RUNS = 5
PATIENCE_SECONDS = 900
QUIET_SECONDS, QUIET_CPU_SECONDS = 10, 0.3  # a server that uses less than this over that long is idle

Figures = dict[str, float]


def start(checkout: Path, data: Path, arguments: list[str]) -> subprocess.Popen[bytes]:
    environment = {**os.environ, "PYTHONPATH": str(checkout), "SHOALMARK_DATA": str(data), "DATABASE_URL": ""}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, "-m", "annotator", *arguments]
    return subprocess.Popen(command, cwd=checkout, env=environment, **quiet)


def command_seconds(checkout: Path, data: Path, arguments: list[str]) -> float:
    with start(checkout, data, arguments) as process:
        _, _, used = os.wait4(process.pid, 0)
    return used.ru_utime + used.ru_stime


def family(server: psutil.Process) -> list[psutil.Process]:
    return [server, *server.children(recursive=True)]


def cpu_seconds(server: psutil.Process) -> float:
    total = 0.0
    for process in family(server):
        with suppress(psutil.NoSuchProcess):  # its parent counts it instead
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def serving(checkout: Path, data: Path, port: int, *options: str) -> Iterator[psutil.Process]:
    """From the moment that its sign-in page has been sent."""
    browser = build_opener(ProxyHandler({}))
    with start(checkout, data, ["serve", f"--port={port}", *options]) as process:
        try:
            while True:
                assert process.poll() is None, f"{checkout} did not start"
                with suppress(OSError):
                    browser.open(f"http://127.0.0.1:{port}/", timeout=PATIENCE_SECONDS).read()
                    break
                time.sleep(0.05)
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def measure_server(checkout: Path, folder: Path, port: int) -> Figures:
    with serving(checkout, folder / "demo", port, "--demo") as server:
        figures = {"first page of serve --demo, CPU s": cpu_seconds(server)}
    with serving(checkout, folder / "data", port) as server:
        before = 0.0
        while (now := cpu_seconds(server)) - before > QUIET_CPU_SECONDS:
            before = now
            time.sleep(QUIET_SECONDS)
        memory = [process.memory_full_info() for process in family(server)]
    return figures | {
        "serve until idle, CPU s": now,
        "idle serve, PSS MB": sum(each.pss for each in memory) / 1e6,
        "idle serve, summed RSS MB": sum(each.rss for each in memory) / 1e6,
    }


def main(earlier: Path, port: int) -> None:
    checkouts = [earlier.resolve(), ROOT]
    print(f"{'':42}{'earlier':>9}{'now':>9}{'ratio':>7}")

    def show(label: str, before: float, now: float) -> None:
        print(f"{label:42}{before:9.2f}{now:9.2f}{now / before:7.2f}", flush=True)

    with TemporaryDirectory() as name:
        places = [(checkout, Path(name, str(number))) for number, checkout in enumerate(checkouts)]
        for checkout, folder in places:  # compiles the modules, and creates the database
            for arguments in (["check"], ["consolidate", "Reef"]):
                command_seconds(checkout, folder / "data", arguments)
        for arguments in COMMANDS:
            runs = [
                [command_seconds(checkout, folder / "data", arguments) for checkout, folder in places]
                for _ in range(RUNS)
            ]
            show(f"{' '.join(arguments)}, CPU s", *map(median, zip(*runs, strict=True)))
        before, now = (measure_server(checkout, folder, port) for checkout, folder in places)
        for label in now:
            show(label, before[label], now[label])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="What starting costs, beside another checkout.")
    parser.add_argument("earlier", type=Path)
    parser.add_argument("--port", type=int, default=8000)
    main(**vars(parser.parse_args()))
