"""A light stand-in for a browser: one kept-alive connection, cookies, and the real clients' retries."""

import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from msgspec.json import decode, encode

from benchmarks.load.connection import Connection

FIRST_WAIT, LONGEST_WAIT, GIVE_UP_SECONDS = 0.3, 3, 120
NO_REPLY = 0
# Any secret will do, as long as the cookie and the header agree.
CSRF = "s" * 32


class Refused(Exception):
    def __init__(self, route, status, body):
        super().__init__(f"{route}: {status} {body[:200].decode(errors='replace')}")
        self.status = status


@dataclass(frozen=True, slots=True)
class Request:
    route: str
    status: int
    sent: float  # by `time.monotonic`
    seconds: float


def by_route(requests):
    routes = defaultdict(list)
    for each in requests:
        routes[each.route].append(each)
    return routes


class Browser:
    """Every request that it makes, and every repeat of one, is added to `log`."""

    def __init__(self, port, log, session=None):
        self.connection, self.log = Connection(port), log
        self.cookies = {"shoalmark_csrf": CSRF} | ({"shoalmark_session": session} if session else {})
        self.cached = set()

    def get(self, path, **query):
        return decode(self.fetch("GET", f"{path}?{urlencode(query)}" if query else path))

    def post(self, path, body=None):
        return decode(self.fetch("POST", path, encode(body or {})))

    def submit(self, path, **fields):
        """Send a form, and give the address that it leads to."""
        self.fetch("POST", path, urlencode(fields).encode(), "application/x-www-form-urlencoded")
        return self.location

    def visit(self, path):
        """A page, with those of its scripts and styles that this browser has not seen."""
        for asset in set(re.findall(r'"(/static/[^"]+)"', self.fetch("GET", path).decode())) - self.cached:
            self.cached.add(asset)
            self.fetch("GET", asset)

    def fetch(self, method, path, body=None, kind="application/json", *, patient=True, **headers):
        """Tries until the server answers with a success or a refusal, unless it is not `patient`."""
        route = f"{method} " + re.sub(r"(?<=^/play/)[^/]+|(?<=^/static/).*|\d+", "*", path.partition("?")[0])
        began, wait = time.monotonic(), 0
        while True:
            sent = time.monotonic()
            status, content = self._exchange(method, path, body, {"Content-Type": kind, **headers})
            self.log.append(Request(route, status, sent, time.monotonic() - sent))
            if 200 <= status < 400:
                return content
            passing = status in (NO_REPLY, 429) or status >= 500
            if not (passing and patient) or time.monotonic() - began > GIVE_UP_SECONDS:
                raise Refused(route, status, content)
            time.sleep(wait := min(wait + FIRST_WAIT, LONGEST_WAIT))

    def _exchange(self, method, path, body, headers):
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers["X-CSRFToken"] = self.cookies["shoalmark_csrf"]
        # A browser quietly opens a new connection if the server has closed an idle one.
        for _ in range(2 if self.connection.is_open else 1):
            with suppress(OSError):
                reply = self.connection.ask(method, path, body or b"", headers)
                for name, value in reply.headers:
                    if name == "set-cookie":
                        cookie, _, self.cookies[cookie] = value.partition(";")[0].partition("=")
                self.location = dict(reply.headers).get("location")
                return reply.status, reply.body
            self.connection.close()
        return NO_REPLY, b""
