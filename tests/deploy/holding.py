"""A WSGI application that says which process answered, and on `/hold` waits for one byte of a body."""

import os


def application(environ, start_response):
    said = f"{os.getpid()} {environ['REMOTE_ADDR']}\n".encode()
    holding = environ["PATH_INFO"] == "/hold"
    start_response("200 OK", [("Content-Length", str(len(said) + holding))])
    yield said
    if holding:
        yield environ["wsgi.input"].read(1)
