"""The inference process: one engine behind a small HTTP server, with a thread for each question."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.conf import settings
from django.core.signing import BadSignature
from django.db import connection
from filelock import FileLock

from annotator.assist.inference import wire
from annotator.assist.inference.engine import Engine
from annotator.core.vision.outline import DEFAULT_SAM
from annotator.videos.models import Video

STANDBY_SECONDS = 0.5
LOADING = "The outline model is still loading, so the classical method was used."
TURNED_OFF = "The outline model is turned off on this server, so the classical method was used."


def start_engine() -> Engine:
    """It answers at once, classically until its model has loaded."""
    if settings.OUTLINE_MODEL.lower() == "off":
        return Engine(TURNED_OFF)
    return Engine(LOADING, settings.OUTLINE_MODEL or DEFAULT_SAM)


@contextmanager
def advertised(url: str) -> Iterator[None]:
    """Have the web processes that share this data folder ask at `url`.

    If another inference process is there first, this one stands by, and takes over when that one stops.
    """
    turn = FileLock(wire.address_file().with_suffix(".lock"), thread_local=False)

    def take_turn() -> None:
        turn.acquire(poll_interval=STANDBY_SECONDS)
        wire.address_file().write_text(url)

    threading.Thread(target=take_turn, daemon=True).start()
    try:
        yield
    finally:
        if turn.is_locked:
            wire.address_file().unlink(missing_ok=True)
            turn.release()


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, host: str, port: int, engine: Engine) -> None:
        super().__init__((host, port), Handler)
        self.engine = engine

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()
        return f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"


class Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60  # for a peer that neither reads nor hangs up
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > wire.MAX_QUESTION_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            return
        try:
            task, video_id, asked = wire.unseal(self.rfile.read(int(length)))
            with closing(connection):
                video = Video.objects.get(pk=video_id)
        except BadSignature:
            self.send_error(HTTPStatus.FORBIDDEN, "The secret keys or the clocks differ")
        except Video.DoesNotExist:
            self.send_error(HTTPStatus.NOT_FOUND, "The video is not in this database")
        else:
            self._send(self.server.engine.answer(task, video, asked))

    def _send(self, lines: wire.Lines) -> None:
        """A peer that hangs up makes the next write fail, which ends the work."""
        with closing(lines), suppress(ConnectionError, TimeoutError):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", wire.NDJSON)
            self.end_headers()
            for text in lines:
                self.wfile.write(text)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Only refusals are logged."""
