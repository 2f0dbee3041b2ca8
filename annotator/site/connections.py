"""Gunicorn's threaded worker, changed so that nobody waits for a connection that is doing nothing.

It uses gunicorn's internals. tests/deploy/test_connections.py tells whether they still hold.
"""

from concurrent.futures import Future
from threading import Thread
from typing import Any

from gunicorn.workers import gthread


class Worker(gthread.ThreadWorker):  # type: ignore[misc]
    def enqueue_req(self, conn: Any) -> None:
        """Browsers open spare connections, and gunicorn would give each a thread for five seconds."""
        if conn.initialized or conn.data_ready:
            super().enqueue_req(conn)
        else:
            silent: Future[object] = Future()
            silent.set_result(gthread._DEFER)
            super().finish_request(conn, silent)

    def finish_request(self, conn: Any, fs: Future[object]) -> None:
        """Gunicorn would stop the whole process for up to two seconds, until a client has closed its end."""
        if fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
        else:
            self.nr_conns -= 1
            Thread(target=conn.close, kwargs={"graceful": True}, daemon=True).start()
