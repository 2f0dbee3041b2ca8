"""Answers outline, propagate and refit questions, and keeps what makes the next answer quick."""

import logging
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from annotator.assist.inference.wire import Json, Lines, ending, line
from annotator.assist.serializers import MAX_SPAN
from annotator.core.annotation import Floats
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import bounds
from annotator.core.video import RGB, Footage
from annotator.core.vision.models import ModelMissing
from annotator.core.vision.outline import ClassicalOutliner, Outliner, Prompt, SamOutliner
from annotator.core.vision.propagation import Propagator, Sighting, Step
from annotator.videos.files import original_path
from annotator.videos.frames import footage_of
from annotator.videos.models import Video

logger = logging.getLogger(__name__)

KEPT_VIDEOS = 6
KEPT_PICTURES = 8
FAULT = "Something went wrong. The server's log has the details."


class Engine:
    """Safe to share between threads. `notice` says why there is no model, until `load` brings one.

    The model and its libraries take most of a gigabyte, so `source` is loaded only once an editor opens
    or an outline is asked for.
    """

    def __init__(self, notice: str, source: str = "") -> None:
        self._notice = notice
        self._unloaded = [source] if source else []
        self._model: Outliner | None = None
        # Only outlines take this lock, so that a propagation never delays a click.
        self._model_lock = threading.Lock()
        self._classical = ClassicalOutliner()
        self._opened = lru_cache(KEPT_VIDEOS)(self._open)
        self._picture = lru_cache(KEPT_PICTURES)(self._decode)

    def start_loading(self) -> None:
        with suppress(IndexError):  # of many threads, only one gets the source
            threading.Thread(target=self.load, args=[self._unloaded.pop()], daemon=True).start()

    def load(self, source: str) -> None:
        try:
            model = SamOutliner(source)
            # A model's first run is much its slowest, and should not be a person's first click.
            model.outline(np.zeros((64, 64, 3), np.uint8), Prompt(box=(16, 16, 32, 32)), None)
            self._model = model
        except ModelMissing as error:
            self._notice = f"{error} The classical method was used."
        except Exception:
            logger.exception("The outline model could not be loaded")
            self._notice = "The outline model could not be loaded, so the classical method was used."

    def answer(self, task: str, video: Video, asked: Json) -> Lines:
        """Yield the lines of an answer.

        A failure is sent as an ending, because steps may already have been sent.
        """
        if task in ("prepare", "outline"):
            self.start_loading()
        if task == "prepare":
            return
        try:
            original_path(video)  # a video that is kept open here may have lost its local copy since
            yield from {"outline": self._outline, "propagate": self._propagate, "refit": self._refit}[task](
                video, asked
            )
        except InputError as error:
            yield ending("error", str(error))
        except Exception:
            logger.exception("The %s of video %s failed", task, video.pk)
            yield ending("error", FAULT)

    def _open(self, video: Video, fingerprint: str) -> tuple[Footage, Propagator]:
        """The fingerprint is part of the cache's key, in case a video's file is replaced."""
        footage = footage_of(video)
        return footage, Propagator(footage)

    def _decode(self, video: Video, fingerprint: str, frame: int) -> RGB:
        footage, _ = self._opened(video, fingerprint)
        [(_, picture)] = footage.read([frame])
        return picture

    def _outline(self, video: Video, asked: Json) -> Iterator[bytes]:
        include, exclude = ([(x, y) for x, y in asked.get(name, ())] for name in ("include", "exclude"))
        prompt = Prompt(include, exclude, tuple(asked["box"]) if asked.get("box") else None)
        picture = self._picture(video, video.fingerprint, asked["frame"])
        key = (video.fingerprint, asked["frame"])
        if model := self._model:
            with self._model_lock:
                found = model.outline(picture, prompt, key)
        else:
            found = self._classical.outline(picture, prompt, key)
        yield line(
            {
                "contour": found and _numbers(found.contour),
                "box": found and _numbers(bounds(found.contour)),
                "certainty": found and round(float(found.certainty), 3),
                "method": "model" if model else "classical",
                "notice": "" if model else self._notice,
            }
        )

    def _propagate(self, video: Video, asked: Json) -> Iterator[bytes]:
        _, propagator = self._opened(video, video.fingerprint)
        start = _sighting(asked["start"])
        last = start.frame
        until = min(max(asked["until"], last - MAX_SPAN), last + MAX_SPAN)
        for step in propagator.follow(start, until):
            last = step.frame
            yield _step(step)
        if last != until:
            yield ending("lost", f"The fish was lost after frame {last:,}.")
        elif until != asked["until"]:
            yield ending("reached", f"Stopped after {MAX_SPAN:,} frames. Follow it again from there.")
        else:
            yield ending("reached")

    def _refit(self, video: Video, asked: Json) -> Iterator[bytes]:
        _, propagator = self._opened(video, video.fingerprint)
        yield from map(_step, propagator.refit(_sighting(asked["a"]), _sighting(asked["b"])))
        yield ending("reached")


def _numbers(array: Floats) -> list[float]:
    return np.asarray(array, float).round(2).ravel().tolist()


def _sighting(given: Json) -> Sighting:
    contour = np.array(given["contour"], float).reshape(-1, 2) if given.get("contour") else None
    return Sighting(given["frame"], np.array(given["box"], float), contour)


def _step(step: Step) -> bytes:
    return line(
        {
            "frame": int(step.frame),
            "box": _numbers(step.box),
            "contour": _numbers(step.contour),
            "certainty": round(float(step.certainty), 3),
            "doubtful": bool(step.doubtful),
        }
    )
