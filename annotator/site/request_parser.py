"""Two things that the site must know before waitress gives it a request, or from before then.

Waitress stores a whole body before the site sees who sent it, so a large upload is first asked about, or a
stranger could fill the disk. And a request is stamped as it arrives, so that a wait for a thread is not held
against its sender. Waitress has a setting for neither, so its parser is subclassed, which its manual does not
cover. tests/deploy/test_connections.py holds the behaviour.
"""

import time
from contextlib import closing
from typing import Any
from wsgiref.types import WSGIApplication
from wsgiref.util import setup_testing_defaults

from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError

ALLOWANCE_PATH = "/api/upload-allowance/"
LARGE_BYTES = 9 * 1024**2  # a smaller body is held in memory. A piece of a video's upload is smaller.


def install_request_parser(server: Any, application: WSGIApplication) -> None:
    class ScreeningParser(HTTPRequestParser):
        sender = ""
        is_refused = False

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.chunked:
                raise ParsingError("A request with a body needs a Content-Length.")
            if self.content_length > LARGE_BYTES and not _is_allowed(application, self.sender, self.headers):
                # The site gets the request without its body, and refuses it in its own words.
                self.is_refused, self.body_rcv, self.expect_continue = True, None, False
                self.headers = {**self.headers, "CONNECTION": "close"}

        def received(self, data: bytes) -> int:
            consumed = super().received(data)
            if self.completed:
                self.headers = {**self.headers, "X_REQUEST_START": str(time.time())}
            return len(data) if self.is_refused else consumed  # or the body would be read as a request

    class ScreeningChannel(HTTPChannel):
        def parser_class(self, adjustments: Any) -> HTTPRequestParser:  # type: ignore[override]
            parser = ScreeningParser(adjustments)
            parser.sender = self.addr[0]
            return parser

    server.channel_class = ScreeningChannel


def _is_allowed(application: WSGIApplication, sender: str, headers: Any) -> bool:
    """Ask the site, with the sender's own cookie or token."""
    environ = {f"HTTP_{name}": value for name, value in headers.items() if not name.startswith("CONTENT_")}
    environ |= {
        "PATH_INFO": ALLOWANCE_PATH,
        "SCRIPT_NAME": "",
        "REMOTE_ADDR": sender,
        "HTTP_ACCEPT": "*/*",
        "HTTP_X_UPLOAD_LENGTH": headers["CONTENT_LENGTH"],
    }
    setup_testing_defaults(environ)
    statuses: list[str] = []
    response: Any = application(environ, lambda status, *_: statuses.append(status))  # type: ignore
    with closing(response):
        return statuses[0].startswith("204")
