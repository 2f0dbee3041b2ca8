"""The web server: waitress, in several processes that accept connections from one socket.

Waitress gives a request to a thread only once all of it has arrived, and sends answers and files without one.
So a connection that is idle or slow, such as a phone's or a paused video's, keeps nobody waiting.
"""

import logging
import multiprocessing
import multiprocessing.connection
import os
import resource
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from wsgiref.types import WSGIApplication

from django.conf import settings
from waitress.server import create_server

from annotator.site.request_parser import LARGE_BYTES, install_request_parser

THREADS = 6  # in each process, and each keeps a connection to the database
MAX_CONNECTIONS = 1000  # for each process
# A larger answer goes by way of a temporary file. A level's pictures are smaller,
# so a full disk stops no game.
IN_MEMORY_RESPONSE_BYTES = 32 * 1024**2


def run_web_server(application: WSGIApplication, listener: socket.socket, processes: int) -> None:
    """Until SIGTERM or SIGINT. A process that dies, as when a video crashes the decoder, is replaced."""

    def start_process() -> multiprocessing.process.BaseProcess:
        # Forked, so that the processes share the loaded application's memory. Daemons end with this one.
        process = multiprocessing.get_context("fork").Process(
            target=_answer_requests, args=(application, listener), daemon=True
        )
        process.start()
        return process

    _allow_open_files(3 * MAX_CONNECTIONS)  # a socket, and a temporary or served file in each direction
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        running = [start_process() for _ in range(processes)]
        while True:
            multiprocessing.connection.wait([each.sentinel for each in running])
            running = [each if each.is_alive() else start_process() for each in running]


def _allow_open_files(count: int) -> None:
    """macOS starts a program with room for 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard) if hard > 0 else count, hard))


def _answer_requests(application: WSGIApplication, listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which sends SIGTERM
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # waitress lets the requests under way finish
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
    server = create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=MAX_CONNECTIONS,
        asyncore_use_poll=True,  # `select` stops at 1,024 open files
        recv_bytes=256 * 1024,
        max_request_body_size=sys.maxsize,  # the site has the limits
        inbuf_overflow=LARGE_BYTES,
        outbuf_overflow=IN_MEMORY_RESPONSE_BYTES,
        clear_untrusted_proxy_headers=False,  # SHOALMARK_PROXIES and SHOALMARK_URL say which are believed
        log_socket_errors=False,
    )
    install_request_parser(server, application)
    server.run()


def _stop_with_parent() -> None:
    """If that is killed, nothing else would free the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    from annotator.config.wsgi import application as site

    tempfile.tempdir = str(settings.FILE_UPLOAD_TEMP_DIR)  # the system's may be small, or held in memory
    run_web_server(site, socket.socket(fileno=int(sys.argv[1])), settings.WEB_WORKERS)
