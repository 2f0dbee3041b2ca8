"""Gunicorn's threaded worker, changed so that no request waits while a web process could be answering it.

It uses gunicorn's internals. tests/deploy/test_connections.py tells whether they still hold.
"""

import selectors
import socket
import sys
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any

from gunicorn.workers import gthread

# A connection stays with the process that accepted it, and Linux can give one process two thirds of them.
# So one whose threads are all busy puts a ready connection in this queue, which is made before they fork.
# macOS can lose a socket that is closed while it is on its way.
SHARING = sys.platform == "linux"
_back, _front = socket.socketpair(type=socket.SOCK_DGRAM)
_back.setblocking(False)
_front.setblocking(False)


class Worker(gthread.ThreadWorker):  # type: ignore[misc]
    busy = 0  # requests that have been given to the threads

    def run(self) -> None:
        self._watch_queue()
        super().run()

    def enqueue_req(self, conn: Any) -> None:
        if not conn.initialized and not conn.data_ready:
            self._set_aside(conn)
        elif not (self._is_full() and self._pass_on(conn)):
            super().enqueue_req(conn)
            self.busy += 1
            self._watch_queue()

    def finish_request(self, conn: Any, fs: Future[object]) -> None:
        self.busy -= 1
        if fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
        else:  # gunicorn would stop the whole process for up to two seconds, until the client has closed
            self.nr_conns -= 1
            Thread(target=conn.close, kwargs={"graceful": True}, daemon=True).start()
        self._watch_queue()

    def _set_aside(self, conn: Any) -> None:
        """Until it speaks. Browsers open spare connections, and each would hold a thread for five seconds."""
        silent: Future[object] = Future()
        silent.set_result(gthread._DEFER)
        super().finish_request(conn, silent)

    def _is_full(self) -> bool:
        return bool(self.busy >= self.cfg.threads)

    def _pass_on(self, conn: Any) -> bool:
        """Not if part of its request has been read here, or the queue is full."""
        if not SHARING or (conn.parser and conn.parser.unreader.buf.getvalue()):
            return False
        try:
            socket.send_fds(_back, [b"."], [conn.sock.fileno()])
        except OSError:
            return False
        self.nr_conns -= 1
        conn.close()
        return True

    def _watch_queue(self) -> None:
        watching = _front.fileno() in self.poller.get_map()
        if watching and self._is_full():
            self.poller.unregister(_front)
        elif not watching and not self._is_full():
            self.poller.register(_front, selectors.EVENT_READ, self._take_over)

    def _take_over(self, queue: socket.socket) -> None:
        if self._is_full():
            return
        with suppress(OSError):  # another process was quicker, or the client has gone
            for descriptor in socket.recv_fds(queue, 1, 1)[1]:
                taken = socket.socket(fileno=descriptor)
                conn = gthread.TConn(self.cfg, taken, taken.getpeername(), taken.getsockname())
                conn.data_ready = True
                self.nr_conns += 1
                self.enqueue_req(conn)
