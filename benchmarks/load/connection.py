"""One HTTP connection. With `http.client`, the simulated crowd would take a tenth of the machine."""

import socket

import httptools

TIMEOUT_SECONDS = 60


class Reply:
    """The parser calls its `on_` methods."""

    def __init__(self):
        self.status, self.headers, self.body, self.complete = None, [], bytearray(), False

    def on_header(self, name, value):
        self.headers.append((name.decode().lower(), value.decode()))

    def on_body(self, part):
        self.body += part

    def on_message_complete(self):
        self.complete = True


class Connection:
    def __init__(self, port):
        self.port, self.socket = port, None

    @property
    def is_open(self):
        return self.socket is not None

    def ask(self, method, path, body, headers):
        self.socket = self.socket or socket.create_connection(("127.0.0.1", self.port), TIMEOUT_SECONDS)
        fields = {"Host": f"127.0.0.1:{self.port}", "Content-Length": len(body), **headers}
        lines = [f"{method} {path} HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items()), "", ""]
        self.socket.sendall("\r\n".join(lines).encode() + body)
        reply = Reply()
        parser = httptools.HttpResponseParser(reply)
        while not reply.complete:
            if not (received := self.socket.recv(2**17)):
                raise ConnectionResetError
            parser.feed_data(received)
        reply.status = parser.get_status_code()
        return reply

    def close(self):
        if self.socket:
            self.socket.close()
        self.socket = None
