"""With no proxy in front, the web server meets browsers' connections itself."""

import sys
from collections import defaultdict
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from annotator.site import connections, processes
from tests.paths import ROOT
from tests.servers import running

IDLE = 200  # plain gunicorn would wait for them for a minute or more
PATIENCE_SECONDS = 30
REQUEST = b"GET / HTTP/1.1\r\nHost: here\r\n\r\n"
LAST_REQUEST = b"GET / HTTP/1.1\r\nHost: here\r\nConnection: close\r\n\r\n"


@pytest.fixture(scope="module")
def port():
    with processes.listen("127.0.0.1", 0) as listener:
        server, _, *options = processes.web(listener).arguments
        options += ["--workers=2", "--keep-alive=120"]
        command = [sys.executable, "-m", server, "tests.deploy.holding:application", *options]
        with running(command, cwd=ROOT, pass_fds=[listener.fileno()]):
            yield listener.getsockname()[1]


@pytest.fixture
def connect(port):
    def connected():
        visitor = held.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)))
        visitor.connect()
        return visitor

    with ExitStack() as held:
        yield connected


def ask(visitor):
    """Gives the id of the process that answered."""
    visitor.request("GET", "/")
    process, address = visitor.getresponse().read().split()
    assert address == b"127.0.0.1"
    return process


def hold(visitor):
    """Keeps a thread busy, until the function that it returns is called."""
    visitor.request("POST", "/hold", headers={"Content-Length": "1"})
    response = visitor.getresponse()
    process = response.readline().split()[0]

    def release():
        visitor.send(b"!")
        assert response.read() == b"!"

    return process, release


def keep_one_process_busy(connect, tries=10):
    """Gives its id, one more of its connections, and the functions that free its threads."""
    for _ in range(tries):
        accepted, ours = defaultdict(list), []
        while len(ours) <= processes.WEB_THREADS:
            first = ask(visitor := connect())
            (ours := accepted[first]).append(visitor)
        waiting = ours.pop()
        holders, releases = zip(*map(hold, ours), strict=True)
        if set(holders) == {first}:
            return first, waiting, releases
        for release in releases:  # a thread was still tidying up after its reply, so one was passed on early
            release()
    return pytest.fail("A process passed connections on while it had free threads.")


def replies_to(visitor):
    with visitor.sock.makefile("rb") as replies:
        return replies.read().count(b"200 OK")


@pytest.mark.parametrize("sent", [b"", LAST_REQUEST], ids=["silent", "slow to close"])
def test_idle_connections_keep_nobody_waiting(connect, sent):
    for _ in range(IDLE):
        (idle := connect()).send(sent)
    assert ask(connect())
    idle.send(b"" if sent else LAST_REQUEST)
    assert replies_to(idle) == 1


@pytest.mark.skipif(not connections.SHARING, reason="Only Linux passes connections between processes.")
def test_a_process_whose_threads_are_busy_passes_a_connection_on(connect):
    first, waiting, releases = keep_one_process_busy(connect)
    other = ask(waiting)
    for release in releases:
        release()
    assert other != first and ask(waiting) == other


@pytest.mark.skipif(not connections.SHARING, reason="Only Linux passes connections between processes.")
@pytest.mark.parametrize("crowd", [1, 400], ids=["one", "more than the queue holds"])
def test_requests_that_come_while_every_thread_is_busy_are_each_answered_once(connect, crowd):
    releases = [hold(connect())[1] for _ in range(2 * processes.WEB_THREADS)]
    visitors = [connect() for _ in range(crowd)]
    connect().close()
    for visitor in visitors:
        visitor.send(REQUEST + LAST_REQUEST)
    for release in releases:
        release()
    assert [replies_to(each) for each in visitors] == [2] * crowd
