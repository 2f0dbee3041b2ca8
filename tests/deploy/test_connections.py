"""With no proxy in front, the web server meets browsers' idle connections itself."""

import socket
import sys
from contextlib import ExitStack
from http.client import HTTPConnection

import pytest

from annotator.site import processes
from tests.paths import ROOT
from tests.servers import running

IDLE = 200  # plain gunicorn would wait for them for a minute or more
PATIENCE_SECONDS = 30
REQUEST = b"GET / HTTP/1.1\r\nHost: here\r\nConnection: close\r\n\r\n"


@pytest.fixture(scope="module")
def port():
    """Shoalmark's own server, around Python's example application."""
    with processes.listen("127.0.0.1", 0) as listener:
        server, _, *options = processes.web(listener).arguments
        command = [sys.executable, "-m", server, "wsgiref.simple_server:demo_app", *options]
        with running(command, cwd=ROOT, pass_fds=[listener.fileno()]):
            yield listener.getsockname()[1]


@pytest.mark.parametrize("sent", [b"", REQUEST], ids=["silent", "slow to close"])
def test_idle_connections_keep_nobody_waiting(port, sent):
    with ExitStack() as held:
        for _ in range(IDLE):
            idle = held.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS))
            idle.sendall(sent)
        visitor = HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)
        held.callback(visitor.close)
        for _ in range(2):
            visitor.request("GET", "/")
            assert visitor.getresponse().read().startswith(b"Hello world!")
        if not sent:
            idle.sendall(REQUEST)
        assert b"Hello world!" in held.enter_context(idle.makefile("rb")).read()
