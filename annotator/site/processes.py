"""The processes behind `serve`, started together and stopped together."""

import runpy
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psutil
from django.conf import settings

from annotator.core.errors import InputError

STOP_SECONDS = 4
SHORTEST_LIFE_SECONDS = 10  # a process that ends sooner than this will not start, so is not restarted
RETRY_SECONDS = 30  # between the starts of a service that is not essential


@dataclass
class SupervisedProcess:
    name: str
    arguments: list[str]
    keep_open: tuple[int, ...] = ()
    essential: bool = True  # if not, the rest carry on while it cannot start
    process: subprocess.Popen[bytes] = field(init=False)
    started: float = field(init=False)

    def start(self) -> None:
        # A terminal sends Ctrl+C to every process, and one that is still starting would print a traceback.
        # So a child inherits a mask that blocks it, and `supervise` stops the child in good order.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.process = subprocess.Popen([sys.executable, "-m", *self.arguments], pass_fds=self.keep_open)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self.started = time.monotonic()

    def run_here(self) -> None:
        """In this process, for when something else, such as Docker, does the supervising."""
        sys.argv = self.arguments
        runpy.run_module(self.arguments[0], run_name="__main__")


def open_listener(host: str, port: int) -> socket.socket:
    """Take the port before anything else, so that a busy one is told at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error}. Try another --port.") from error


def web_process(listener: socket.socket) -> SupervisedProcess:
    return SupervisedProcess(
        "web server", ["annotator.site.web_server", str(listener.fileno())], (listener.fileno(),)
    )


def worker_process() -> SupervisedProcess:
    arguments = [
        *("celery", "--quiet", "--app=annotator.config.celery", "worker", "--loglevel=warning"),
        *(
            f"--concurrency={settings.JOB_WORKERS}",
            "--without-gossip",
            "--without-mingle",
            "--without-heartbeat",
        ),
    ]
    return SupervisedProcess("worker", arguments)


def inference_process() -> SupervisedProcess:
    return SupervisedProcess(
        "inference process", ["annotator", "inference", "--port=0", "--verbosity=0"], essential=False
    )


def supervise(listener: socket.socket, others: list[SupervisedProcess]) -> None:
    """Run the web server and the others until interrupted, starting again any that dies.

    The others start once the web server answers, so that the first page does not wait for a processor.
    """
    services = [web_process(listener), *others]

    def interrupt(*_: Any) -> None:
        raise KeyboardInterrupt

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, interrupt)
    try:
        services[0].start()
        _await_answer(listener, services[0])
        for service in others:
            service.start()
        while True:
            time.sleep(0.5)
            for service in services:
                if service.process.poll() is None:
                    continue
                age = time.monotonic() - service.started
                if service.essential and age < SHORTEST_LIFE_SECONDS:
                    raise InputError(f"The {service.name} could not start. Its own message is above.")
                if service.essential or age > RETRY_SECONDS:
                    service.start()
    except KeyboardInterrupt:
        pass
    finally:
        for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):  # a second one would leave orphans
            signal.signal(ending, signal.SIG_IGN)
        _stop_children()


def _await_answer(listener: socket.socket, server: SupervisedProcess) -> None:
    """The port is already open, so a request waits there until the server has loaded, or has died."""
    host, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port
    with suppress(OSError), socket.create_connection(address, timeout=1) as probe:
        probe.sendall(b"HEAD /static/logo.svg HTTP/1.0\r\n\r\n")  # needs no database and no host name
        while server.process.poll() is None and not select.select([probe], [], [], 0.5)[0]:
            pass


def _stop_children() -> None:
    """A job that is cut off here is queued again at the next start."""
    everyone = psutil.Process().children(recursive=True)
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            child.terminate()
    for survivor in psutil.wait_procs(everyone, timeout=STOP_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            survivor.kill()
