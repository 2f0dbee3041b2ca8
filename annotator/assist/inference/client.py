"""A web process's side of inference. If the inference process is down, it does the work itself."""

import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import urlsplit

from django.conf import settings
from rest_framework.exceptions import Throttled

from annotator.assist.inference import wire
from annotator.assist.inference.engine import Engine
from annotator.assist.inference.wire import Json, Lines
from annotator.core.errors import InputError
from annotator.videos.models import Video

CONNECT_SECONDS = 2
OUTLINE_SECONDS = 20
STEP_SECONDS = 300  # a refit may look at its whole span before its first step
TURN_SECONDS = 1  # a stream that was just stopped keeps its slot until its next step
DOWN = "The inference process is not answering, so the classical method was used."

# A web process has eight threads, and at least two must stay free for saving edits.
_streams = threading.BoundedSemaphore(3)
_outlines = threading.BoundedSemaphore(3)


@cache
def _stand_in() -> Engine:
    return Engine(notice=DOWN)


@contextmanager
def _turn(turns: threading.BoundedSemaphore) -> Iterator[None]:
    if not turns.acquire(timeout=TURN_SECONDS):
        raise Throttled(
            detail="The server is busy following and outlining other fish. Try again in a moment."
        )
    try:
        yield
    finally:
        turns.release()


def _ask(task: str, video: Video, asked: Json, patience: float) -> HTTPResponse:
    # http.client, because urllib would send this through any proxy that the environment names.
    address = urlsplit(settings.INFERENCE_URL or wire.address_file().read_text()).netloc
    with closing(HTTPConnection(address, timeout=CONNECT_SECONDS)) as connection:
        connection.request("POST", "/", wire.seal(task, video.pk, asked))
        connection.sock.settimeout(patience)
        response = connection.getresponse()  # takes over the socket, since the server speaks HTTP/1.0
    if response.status != HTTPStatus.OK:
        response.close()
        raise HTTPException(response.reason)
    return response


def _answer(task: str, video: Video, asked: Json, patience: float) -> Lines:
    """Yield a complete answer, which is an outline, or steps and then an ending.

    If the inference process cannot be reached, this process does the work itself.
    """
    begun = False
    with suppress(OSError, HTTPException), _ask(task, video, asked, patience) as response:
        while (text := response.readline()).endswith(b"\n"):
            begun = True
            yield text
            if wire.is_ending(text):
                return
    if begun:
        yield wire.ending("error", "The inference process stopped. Try again from the last frame done.")
    else:
        yield from _stand_in().answer(task, video, asked)


def prepare_model(video: Video) -> None:
    """Have the outline model loaded, so that it is ready by the first click. This does not wait for it."""
    with suppress(OSError, HTTPException):
        _ask("prepare", video, {}, CONNECT_SECONDS).close()


def outline(video: Video, prompt: Json) -> Json:
    with _turn(_outlines), closing(_answer("outline", video, prompt, OUTLINE_SECONDS)) as lines:
        answer = json.loads(next(lines))
    if "end" in answer:
        raise InputError(answer["detail"])
    return answer


def stream(task: str, video: Video, asked: Json) -> Lines:
    """Start a propagation or a refit, and return its lines. Closing the generator stops the work."""

    def lines() -> Lines:
        with _turn(_streams):
            yield b""
            yield from _answer(task, video, asked, STEP_SECONDS)

    started = lines()
    next(started)  # This takes a slot now, while a refusal can still be sent as an HTTP status.
    return started
