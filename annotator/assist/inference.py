"""Outlines, propagations, refits and the features of fish, for the editor.

The inference process keeps one engine behind a small HTTP server, with a thread for each request. A web
process sends it a signed request and reads back lines of JSON. If the inference process is down, the web
process does the work itself.
"""

import json
import logging
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, lru_cache
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from django.conf import settings
from django.core import signing
from django.core.signing import BadSignature
from django.db import connection
from filelock import FileLock
from rest_framework.exceptions import Throttled

from annotator.assist.serializers import MAX_SPAN
from annotator.core.annotation import Floats, Track
from annotator.core.appearance import Embedder, available_embedder, embedder
from annotator.core.appearance.naming import cut_view
from annotator.core.errors import InputError
from annotator.core.gallery import follow_drawn_fish
from annotator.core.geometry.boxes import bounding_box
from annotator.core.video import RGB, Footage
from annotator.core.vision.outline import DEFAULT_SAM, ClassicalOutliner, OutlinePrompt, Outliner, SamOutliner
from annotator.core.vision.pretrained import ModelMissing
from annotator.core.vision.propagation import MarkedFish, PropagatedStep, Propagator
from annotator.videos.files import pooled_footage
from annotator.videos.models import Video

Json = dict[str, Any]
JsonLines = Generator[bytes, None, None]

NDJSON = "application/x-ndjson"
MAX_REQUEST_BYTES = 1_000_000
_SALT = "shoalmark.inference"
_MAX_AGE_SECONDS = 300  # leaves room for two machines' clocks to differ


def address_file() -> Path:
    """Where a running inference process leaves its address, for the others that share its data folder."""
    return settings.DATA / "inference-address"


def sign_request(task: str, video_id: int, asked: Json) -> bytes:
    """The secret key signs the question, and is itself never sent."""
    return signing.dumps([task, video_id, asked], salt=_SALT).encode()


def verify_request(body: bytes) -> tuple[str, int, Json]:
    """Raises BadSignature."""
    task, video_id, asked = signing.loads(body.decode("latin-1"), salt=_SALT, max_age=_MAX_AGE_SECONDS)
    return task, video_id, asked


def encode_line(value: Json) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def encode_ending(end: str, detail: str = "") -> bytes:
    return encode_line({"end": end, "detail": detail})


def is_ending(text: bytes) -> bool:
    return text.startswith(b'{"end":')


logger = logging.getLogger(__name__)

CACHED_VIDEOS = 6
CACHED_PICTURES = 8
CACHED_FISH = 500
FAULT_MESSAGE = "Something went wrong. The server's log has the details."


class InferenceEngine:
    """Safe to share between threads. `notice` says why there is no model, until `load` brings one.

    The model and its libraries take most of a gigabyte, so `source` is loaded only once an editor opens
    or an outline is asked for. So is `crop_model`, until which fish are described by colour and texture.
    """

    def __init__(self, notice: str, source: str = "", crop_model: str = "off") -> None:
        self._notice = notice
        self._unloaded = [(source, crop_model)]
        self._model: Outliner | None = None
        # Only outlines take this lock, so that a propagation never delays a click.
        self._model_lock = threading.Lock()
        self._classical = ClassicalOutliner()
        self._propagator = lru_cache(CACHED_VIDEOS)(Propagator)
        self._picture = lru_cache(CACHED_PICTURES)(_decode_picture)
        self._embedder = embedder(None)
        self._features = lru_cache(CACHED_FISH)(self._embed_fish)

    def start_loading(self) -> None:
        with suppress(IndexError):  # of many threads, only one gets the sources
            threading.Thread(target=self._load_models, args=self._unloaded.pop(), daemon=True).start()

    def _load_models(self, source: str, crop_model: str) -> None:
        """One after the other, since their libraries cannot be imported by two threads at once."""
        if source:
            self.load(source)
        loaded, _ = available_embedder(crop_model)
        loaded.embed([np.zeros((64, 64, 3), np.uint8)])
        self._embedder = loaded

    def load(self, source: str) -> None:
        try:
            model = SamOutliner(source)
            # A model's first run is much its slowest, and should not be a person's first click.
            model.outline(np.zeros((64, 64, 3), np.uint8), OutlinePrompt(box=(16, 16, 32, 32)), None)
            self._model = model
        except ModelMissing as error:
            self._notice = f"{error} The classical method was used."
        except Exception:
            logger.exception("The outline model could not be loaded")
            self._notice = "The outline model could not be loaded, so the classical method was used."

    def answer(self, task: str, video: Video, asked: Json) -> JsonLines:
        """Yield the lines of an answer.

        A failure is sent as an ending, because steps may already have been sent.
        """
        if task in ("prepare", "outline", "describe"):
            self.start_loading()
        if task == "prepare":
            return
        try:
            answer = {
                "outline": self._outline,
                "propagate": self._propagate,
                "refit": self._refit,
                "follow": self._follow,
                "describe": self._describe,
            }[task]
            yield from answer(pooled_footage(video), asked)
        except InputError as error:
            yield encode_ending("error", str(error))
        except Exception:
            logger.exception("The %s of video %s failed", task, video.pk)
            yield encode_ending("error", FAULT_MESSAGE)

    def _outline(self, footage: Footage, asked: Json) -> Iterator[bytes]:
        include, exclude = ([(x, y) for x, y in asked.get(name, ())] for name in ("include", "exclude"))
        prompt = OutlinePrompt(include, exclude, tuple(asked["box"]) if asked.get("box") else None)
        picture = self._picture(footage, asked["frame"])
        key = (footage, asked["frame"])
        if model := self._model:
            with self._model_lock:
                found = model.outline(picture, prompt, key)
        else:
            found = self._classical.outline(picture, prompt, key)
        yield encode_line(
            {
                "contour": found and _rounded_list(found.contour),
                "box": found and _rounded_list(bounding_box(found.contour)),
                "certainty": found and round(float(found.certainty), 3),
                "method": "model" if model else "classical",
                "notice": "" if model else self._notice,
            }
        )

    def _describe(self, footage: Footage, asked: Json) -> Iterator[bytes]:
        using = self._embedder
        rows = [self._features(using, footage, fish["frame"], tuple(fish["box"])) for fish in asked["fish"]]
        yield encode_line({"embedder": using.name, "features": rows})

    def _embed_fish(
        self, using: Embedder, footage: Footage, frame: int, box: tuple[float, ...]
    ) -> list[float]:
        return using.embed([cut_view(self._picture(footage, frame), np.array(box, float))])[0].tolist()

    def _propagate(self, footage: Footage, asked: Json) -> Iterator[bytes]:
        propagator = self._propagator(footage)
        start = _parse_sighting(asked["start"])
        last = start.frame
        until = min(max(asked["until"], last - MAX_SPAN), last + MAX_SPAN)
        for step in propagator.follow(start, until):
            last = step.frame
            yield _encode_step(step)
        if last != until:
            yield encode_ending("lost", f"The fish was lost after frame {last:,}.")
        elif until != asked["until"]:
            yield encode_ending("reached", f"Stopped after {MAX_SPAN:,} frames. Follow it again from there.")
        else:
            yield encode_ending("reached")

    def _refit(self, footage: Footage, asked: Json) -> Iterator[bytes]:
        propagator = self._propagator(footage)
        yield from map(
            _encode_step, propagator.refit(_parse_sighting(asked["a"]), _parse_sighting(asked["b"]))
        )
        yield encode_ending("reached")

    def _follow(self, footage: Footage, asked: Json) -> Iterator[bytes]:
        known = [Track.of(frames, boxes) for frames, boxes in asked["known"]]
        fish = follow_drawn_fish(self._propagator(footage), asked["frame"], np.array(asked["box"]), known)
        certainty = fish.certainty.round(3).tolist()
        yield encode_line(
            {"frames": fish.frames.tolist(), "boxes": _rounded_list(fish.boxes), "certainty": certainty}
        )


def _decode_picture(footage: Footage, frame: int) -> RGB:
    [(_, picture)] = footage.read([frame])
    return picture


def _rounded_list(array: Floats) -> list[float]:
    return np.asarray(array, float).round(2).ravel().tolist()


def _parse_sighting(given: Json) -> MarkedFish:
    contour = np.array(given["contour"], float).reshape(-1, 2) if given.get("contour") else None
    return MarkedFish(given["frame"], np.array(given["box"], float), contour)


def _encode_step(step: PropagatedStep) -> bytes:
    return encode_line(
        {
            "frame": int(step.frame),
            "box": _rounded_list(step.box),
            "contour": _rounded_list(step.contour),
            "certainty": round(float(step.certainty), 3),
            "doubtful": bool(step.doubtful),
        }
    )


STANDBY_SECONDS = 0.5
LOADING_NOTICE = "The outline model is still loading, so the classical method was used."
TURNED_OFF_NOTICE = "The outline model is turned off on this server, so the classical method was used."


def start_engine() -> InferenceEngine:
    """It answers at once, classically until its model has loaded."""
    if settings.OUTLINE_MODEL.lower() == "off":
        return InferenceEngine(TURNED_OFF_NOTICE, crop_model=settings.CROP_MODEL)
    return InferenceEngine(LOADING_NOTICE, settings.OUTLINE_MODEL or DEFAULT_SAM, settings.CROP_MODEL)


@contextmanager
def advertise_address(url: str) -> Iterator[None]:
    """Have the web processes that share this data folder ask at `url`.

    If another inference process is there first, this one stands by, and takes over when that one stops.
    """
    turn = FileLock(address_file().with_suffix(".lock"), thread_local=False)

    def take_turn() -> None:
        turn.acquire(poll_interval=STANDBY_SECONDS)
        address_file().write_text(url)

    threading.Thread(target=take_turn, daemon=True).start()
    try:
        yield
    finally:
        if turn.is_locked:
            address_file().unlink(missing_ok=True)
            turn.release()


class InferenceServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, host: str, port: int, engine: InferenceEngine) -> None:
        super().__init__((host, port), InferenceHandler)
        self.engine = engine

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()
        return f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"


class InferenceHandler(BaseHTTPRequestHandler):
    server: InferenceServer
    timeout = 60  # for a peer that neither reads nor hangs up
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > MAX_REQUEST_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
            return
        try:
            task, video_id, asked = verify_request(self.rfile.read(int(length)))
            with closing(connection):
                video = Video.objects.get(pk=video_id)
        except BadSignature:
            self.send_error(HTTPStatus.FORBIDDEN, "The secret keys or the clocks differ")
        except Video.DoesNotExist:
            self.send_error(HTTPStatus.NOT_FOUND, "The video is not in this database")
        else:
            with closing(connection):  # reading stills opens it again
                self._send(self.server.engine.answer(task, video, asked))

    def _send(self, lines: JsonLines) -> None:
        """A peer that hangs up makes the next write fail, which ends the work."""
        with closing(lines), suppress(ConnectionError, TimeoutError):
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", NDJSON)
            self.end_headers()
            for text in lines:
                self.wfile.write(text)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Only refusals are logged."""


CONNECT_SECONDS = 2
OUTLINE_SECONDS = 20
STEP_SECONDS = 300  # a refit may look at its whole span before its first step
SLOT_WAIT_SECONDS = 1  # a stream that was just stopped keeps its slot until its next step
PROCESS_DOWN_NOTICE = "The inference process is not answering, so the classical method was used."

# A web process has eight threads, and at least two must stay free for saving edits.
_stream_slots = threading.BoundedSemaphore(3)
_outline_slots = threading.BoundedSemaphore(3)


@cache
def _fallback_engine() -> InferenceEngine:
    return InferenceEngine(notice=PROCESS_DOWN_NOTICE)


@contextmanager
def _hold_slot(turns: threading.BoundedSemaphore) -> Iterator[None]:
    if not turns.acquire(timeout=SLOT_WAIT_SECONDS):
        raise Throttled(
            detail="The server is busy following and outlining other fish. Try again in a moment."
        )
    try:
        yield
    finally:
        turns.release()


def _send_request(task: str, video: Video, asked: Json, patience: float) -> HTTPResponse:
    # http.client, because urllib would send this through any proxy that the environment names.
    address = urlsplit(settings.INFERENCE_URL or address_file().read_text()).netloc
    with closing(HTTPConnection(address, timeout=CONNECT_SECONDS)) as connection:
        connection.request("POST", "/", sign_request(task, video.pk, asked))
        connection.sock.settimeout(patience)
        response = connection.getresponse()  # takes over the socket, since the server speaks HTTP/1.0
    if response.status != HTTPStatus.OK:
        response.close()
        raise HTTPException(response.reason)
    return response


def _answer_lines(task: str, video: Video, asked: Json, patience: float) -> JsonLines:
    """Yield a complete answer, which is one line, or steps and then an ending.

    If the inference process cannot be reached, this process does the work itself.
    """
    begun = False
    with suppress(OSError, HTTPException), _send_request(task, video, asked, patience) as response:
        while (text := response.readline()).endswith(b"\n"):
            begun = True
            yield text
            if is_ending(text):
                return
    if begun:
        yield encode_ending("error", "The inference process stopped. Try again from the last frame done.")
    else:
        yield from _fallback_engine().answer(task, video, asked)


def prepare_model(video: Video) -> None:
    """Have the models loaded, so that they are ready by the first click. This does not wait for them."""
    with suppress(OSError, HTTPException):
        _send_request("prepare", video, {}, CONNECT_SECONDS).close()


def request_outline(video: Video, prompt: Json) -> Json:
    return _request_line("outline", video, prompt)


def request_features(video: Video, fish: list[Json]) -> tuple[str, list[list[float]]]:
    """The embedder's name, and the features of each fish, which is a `frame` and a `box` or a dot."""
    answer = _request_line("describe", video, {"fish": fish})
    return answer["embedder"], answer["features"]


def _request_line(task: str, video: Video, asked: Json) -> Json:
    with (
        _hold_slot(_outline_slots),
        closing(_answer_lines(task, video, asked, OUTLINE_SECONDS)) as lines,
    ):
        answer = json.loads(next(lines))
    if "end" in answer:
        raise InputError(answer["detail"])
    return answer


def request_drawn_fish(video: Video, frame: int, box: Floats, known: Sequence[Track]) -> Track:
    """Follow a fish both ways from one box, until it is lost or runs into one of the `known` fish."""
    others = [(track.frames.tolist(), _rounded_list(track.boxes)) for track in known if len(track)]
    asked = {"frame": frame, "box": _rounded_list(box), "known": others}
    with _hold_slot(_stream_slots), closing(_answer_lines("follow", video, asked, STEP_SECONDS)) as lines:
        answer = json.loads(next(lines))
    if "end" in answer:
        raise InputError(answer["detail"])
    return Track.of(answer["frames"], answer["boxes"], certainty=answer["certainty"])


def request_stream(task: str, video: Video, asked: Json) -> JsonLines:
    """Start a propagation or a refit, and return its lines. Closing the generator stops the work."""

    def lines() -> JsonLines:
        with _hold_slot(_stream_slots):
            yield b""
            yield from _answer_lines(task, video, asked, STEP_SECONDS)

    started = lines()
    next(started)  # This takes a slot now, while a refusal can still be sent as an HTTP status.
    return started
