"""With no proxy in front, the web server meets browsers' connections itself."""

import sys
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from random import Random

import psutil
import pytest

from annotator.site import processes, web_server
from tests.deploy.holding import MAX_BODY_BYTES, PROCESSES
from tests.paths import ROOT
from tests.servers import running

THREADS = PROCESSES * web_server.THREADS
PATIENCE_SECONDS = 30
VIDEO = Random(0).randbytes(2**20) * 40  # more than the system and the server buffer for one connection
REQUEST = b"GET / HTTP/1.1\r\nHost: here\r\n\r\n"
LAST_REQUEST = b"GET / HTTP/1.1\r\nHost: here\r\nConnection: close\r\n\r\n"
LAST_POST = b"POST / HTTP/1.1\r\nHost: here\r\nConnection: close\r\nContent-Length: 2\r\n\r\nhi"


@contextmanager
def small_site(folder):
    """Yields its first process and its port."""
    with processes.open_listener("127.0.0.1", 0) as listener:
        command = [sys.executable, "-m", "tests.deploy.holding", str(listener.fileno()), folder]
        with running(command, cwd=ROOT, pass_fds=[listener.fileno()]) as process:
            yield process, listener.getsockname()[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("served")
    (made / "video").write_bytes(VIDEO)
    return made


@pytest.fixture(scope="module")
def port(folder):
    with small_site(folder) as (_, number):
        yield number


@pytest.fixture
def connect(port):
    def connected(port=port):
        visitor = held.enter_context(closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE_SECONDS)))
        visitor.connect()
        return visitor

    with ExitStack() as held:
        yield connected


def ask(visitor, body=None, headers=()):
    """Gives the address that the site saw, the one that was forwarded, and the length of the body."""
    visitor.request("POST" if body else "GET", "/", body, dict(headers))
    return visitor.getresponse().read().decode().split()[1:]


def replies_to(visitor):
    with visitor.sock.makefile("rb") as replies:
        return replies.read().count(b"200 OK")


@pytest.mark.parametrize(
    ("sent", "rest", "replies"),
    [
        pytest.param(b"", LAST_REQUEST, 1, id="silent"),
        pytest.param(REQUEST, LAST_REQUEST, 2, id="idle"),
        pytest.param(LAST_REQUEST[:20], LAST_REQUEST[20:], 1, id="slow to send its headers"),
        pytest.param(LAST_POST[:-1], LAST_POST[-1:], 1, id="slow to send its body"),
        pytest.param(LAST_REQUEST, b"", 1, id="slow to close"),
    ],
)
def test_slow_connections_keep_nobody_waiting(connect, sent, rest, replies):
    for _ in range(200):
        (slow := connect()).send(sent)
    assert ask(connect()) == ["127.0.0.1", "None", "0"]
    slow.send(rest)
    assert replies_to(slow) == replies


@pytest.mark.parametrize(
    ("headers", "part"),
    [
        ({}, slice(None)),
        ({"Range": "bytes=0-"}, slice(None)),
        ({"Range": "bytes=5-39999999"}, slice(5, 40_000_000)),
    ],
)
def test_paused_videos_keep_nobody_waiting(connect, headers, part):
    for _ in range(2 * THREADS):
        (paused := connect()).request("GET", "/video", headers=headers)
        response = paused.getresponse()
    assert ask(connect())
    assert response.read() == VIDEO[part]
    assert ask(paused)


def test_streams_begin_at_once_and_requests_that_wait_for_a_thread_are_each_answered_once(connect, folder):
    holders = [connect() for _ in range(2 * THREADS)]
    holders[0].request("GET", "/hold")
    stream = holders[0].getresponse()
    assert stream.readline() == b"held\n"
    for holder in holders[1:]:
        holder.request("GET", "/hold")
    visitors = [connect() for _ in range(400)]
    connect().close()
    for visitor in visitors:
        visitor.send(REQUEST + LAST_REQUEST)
    (folder / "released").touch()
    assert [replies_to(each) for each in visitors] == [2] * 400
    assert stream.read() == b"released\n"


def test_a_large_upload_and_a_proxys_header_reach_the_site(connect):
    assert ask(connect(), VIDEO, {"X-Forwarded-For": "192.0.2.7"}) == [
        "127.0.0.1",
        "192.0.2.7",
        str(len(VIDEO)),
    ]


def test_a_body_past_the_limit_is_refused_unread(connect):
    (visitor := connect()).request("POST", "/", headers={"Content-Length": str(MAX_BODY_BYTES)})
    assert visitor.getresponse().status == 413


def test_a_refused_body_is_not_read_as_a_request(connect):
    refused = LAST_POST.replace(b"Connection: close\r\n", b"").replace(b": 2", b": %d" % MAX_BODY_BYTES)
    (visitor := connect()).send(refused.removesuffix(b"hi") + REQUEST)
    assert replies_to(visitor) == 0


def test_a_body_of_unknown_length_is_refused_unread(connect):
    (visitor := connect()).request("POST", "/", headers={"Transfer-Encoding": "chunked"})
    assert visitor.getresponse().status == 400


def test_a_request_is_stamped_when_all_of_it_has_arrived_whatever_its_sender_claims(connect):
    (visitor := connect()).request(
        "POST", "/stamp", headers={"X-Request-Start": "1.0", "Content-Length": "2"}
    )
    time.sleep(0.2)
    before = time.time()
    visitor.send(b"hi")
    assert before <= float(visitor.getresponse().read()) <= time.time()


def test_a_process_that_crashes_is_replaced(connect):
    for _ in range(PROCESSES + 1):
        (visitor := connect()).request("GET", "/crash")
        with pytest.raises(ConnectionError):
            visitor.getresponse()
    assert ask(connect())


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_process_outlives_the_first(connect, folder, ending):
    with small_site(folder) as (first, port):
        ask(connect(port))
        others = psutil.Process(first.pid).children()
        getattr(first, ending)()
        first.wait(PATIENCE_SECONDS)
        left = psutil.wait_procs(others, PATIENCE_SECONDS)[1]
        assert others and all(each.status() == psutil.STATUS_ZOMBIE for each in left)
