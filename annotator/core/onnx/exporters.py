"""How the networks that Ultralytics and RF-DETR export are fed a picture, and how their answers are read.

Each does as its package's own `predict` does, so that a model gives the boxes that its maker saw.
"""

import ast
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import cv2
import msgspec
import numpy as np
import scipy

from annotator.core.annotation import Bools, Floats, Ints
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import iou
from annotator.core.onnx.session import Session, Tensor
from annotator.core.video.reader import RGB

MIN_SIDE, MAX_SIDE = 16, 4096  # of the network's input, in pixels
MAX_INPUT_PIXELS = MAX_SIDE**2  # of all the pictures of a batch
MAX_LABELS = 5000
MAX_LABEL_LENGTH = 200
MAX_METADATA_LENGTH = 1024**2
MAX_CANDIDATES, MAX_BOXES = 5000, 300  # on one view, before and after overlapping boxes are dropped
SAME_OBJECT = 0.7  # the IoU over which Ultralytics drops the weaker of two boxes
NOT_A_DETECTOR = "it is not a detector as Ultralytics or RF-DETR exports one"
BAD_METADATA = "what it says of its labels and size is damaged. Export it again"


@dataclass(frozen=True)
class Detections:
    boxes: Floats  # left, top, width and height
    scores: Floats
    classes: Ints

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Ints | Bools) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows], self.classes[rows])

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*((p.boxes, p.scores, p.classes) for p in parts), strict=True)))

    def surest(self, count: int) -> Self:
        return self[np.argsort(-self.scores, kind="stable")[:count]]

    def without_overlaps(self, groups: Ints, within: float, between: float) -> Self:
        """Non-maximum suppression, with one IoU limit for boxes of one group and another for the rest."""
        left, kept = np.argsort(-self.scores, kind="stable"), []
        while len(left):
            best, left = left[0], left[1:]
            kept.append(best)
            limits = np.where(groups[left] == groups[best], within, between)
            left = left[iou(self.boxes[best], self.boxes[left]) <= limits]
        return self[np.array(kept, np.int64)]


class Network(ABC):
    """An exported network. Making one tries it on a blank picture, so a file that cannot run is refused."""

    exporter: str
    usual_threshold: float  # the score from which its package shows a box
    labels: dict[int, str]  # by class; empty text where the file names none

    def __init__(self, session: Session, stated_size: tuple[int, int] | None = None) -> None:
        self.session = session
        ports = session.interface.inputs
        if len(ports) != 1 or len(ports[0].shape) != 4 or ports[0].shape[1] != 3:
            raise InputError(f"{NOT_A_DETECTOR}: it does not take one colour picture")
        batch, _, height, width = ports[0].shape
        size = (width, height) if width and height else stated_size
        if not size:
            raise InputError("it does not say what size of picture it takes. Export it with a fixed size")
        self.size, self._batch, self._takes_any_size = size, max(batch or 1, 1), not (width or height)
        if min(size) < MIN_SIDE or max(size) > MAX_SIDE:
            raise InputError(f"it takes {size[0]} × {size[1]} pixels. A side may be {MIN_SIDE} to {MAX_SIDE}")
        if self._batch * size[0] * size[1] > MAX_INPUT_PIXELS:
            raise InputError(f"it takes {self._batch:,} pictures at once. Export it with a batch of 1")

    def find(self, picture: RGB, min_score: float) -> Detections:
        """What the network sees on a picture, in the picture's pixels, surest first."""
        with np.errstate(all="ignore"):
            found = self._predict(picture, min_score)
            corners = np.hstack([found.boxes[:, :2], found.boxes[:, :2] + found.boxes[:, 2:]])
        low, high = np.hsplit(corners.clip(0, np.tile(picture.shape[1::-1], 2)), 2)
        usable = (high - low >= 1).all(axis=1) & np.isin(found.classes, list(self.labels))
        inside = Detections(np.hstack([low, high - low]), found.scores.clip(0, 1), found.classes)
        return inside[usable & (found.scores >= min_score)].surest(MAX_BOXES)

    @abstractmethod
    def _predict(self, picture: RGB, min_score: float) -> Detections: ...

    def _run(self, pixels: Tensor, *outputs: str) -> list[Floats]:
        """The outputs for one picture, each a table."""
        batch = np.repeat(pixels.transpose(2, 0, 1)[None], self._batch, axis=0)
        arrays = self.session.run(batch, list(outputs))
        if any(each.ndim != 3 or not len(each) for each in arrays):
            raise _unknown_shape(*arrays)
        return [np.nan_to_num(each[0].astype(np.float64), nan=-np.inf) for each in arrays]

    def _blank(self) -> RGB:
        return np.full((*self.size[::-1], 3), 128, np.uint8)


class UltralyticsNetwork(Network):
    """YOLO with any of its three heads (raw, NMS inside, or end to end), and RT-DETR.

    Of a model that also outlines or finds keypoints, only the boxes are used.
    """

    exporter, usual_threshold = "Ultralytics", 0.25
    PADDING = (114, 114, 114)

    def __init__(self, session: Session) -> None:
        metadata = session.interface.metadata
        self._task = metadata.get("task", "detect")
        if self._task not in ("detect", "segment", "pose"):
            raise InputError(f"its task is {self._task[:20]!r}, and only upright boxes can be used")
        height, width = _read_literal(metadata.get("imgsz", "(640, 640)"), tuple[int, int])
        super().__init__(session, (width, height))
        self.labels = _tidy_labels(_read_literal(metadata["names"], dict[int, str]))
        self._stride = min(max(_read_literal(metadata.get("stride", "32"), int), 1), MAX_SIDE)
        self._is_rt_detr = metadata.get("head") == "RTDETRDecoder"
        self._is_raw = not (
            self._is_rt_detr
            or metadata.get("end2end") == "True"
            or re.search(r"'nms': True", metadata.get("args", ""))
        )
        self.find(self._blank(), self.usual_threshold)

    def _predict(self, picture: RGB, min_score: float) -> Detections:
        size = np.array(picture.shape[1::-1])
        if self._is_rt_detr:
            found = self._read_rows(np.asarray(cv2.resize(picture, self.size)))
            return Detections(_from_centres(found.boxes) * np.tile(size, 2), found.scores, found.classes)
        pixels, scale, margin = self._letterbox(picture)
        if self._is_raw:
            found = self._read_anchors(pixels, min_score)
        else:
            found = self._read_rows(pixels)
            found.boxes[:, 2:] -= found.boxes[:, :2]
        return Detections((found.boxes - [*margin, 0, 0]) / np.tile(scale, 2), found.scores, found.classes)

    def _letterbox(self, picture: RGB) -> tuple[RGB, Floats, tuple[int, int]]:
        """The picture scaled to fit and centred on grey, its scale, and the margin at its left and top."""
        size = np.array(picture.shape[1::-1])
        scaled = np.maximum(np.round(size * (self.size / size).min()), 1).astype(int)
        spare = self.size - scaled
        across, down = (spare % self._stride if self._takes_any_size else spare).tolist()
        left, top = across // 2, down // 2
        pixels = cv2.copyMakeBorder(
            cv2.resize(picture, scaled.tolist()),
            *(top, down - top, left, across - left),
            cv2.BORDER_CONSTANT,
            value=self.PADDING,
        )
        return np.asarray(pixels), scaled / size, (left, top)

    def _answer(self, pixels: RGB) -> Floats:
        return self._run(np.divide(pixels, 255, dtype=np.float32), self.session.interface.outputs[0])[0]

    def _read_rows(self, pixels: RGB) -> Detections:
        """A finished answer has a row for each object: four numbers for its box, its score and its class."""
        rows = self._answer(pixels)
        self._check_length(rows.shape[1], 6, rows)
        return Detections(rows[:, :4], rows[:, 4], rows[:, 5].round().clip(-1, MAX_LABELS).astype(np.int64))

    def _read_anchors(self, pixels: RGB, min_score: float) -> Detections:
        """A raw answer has a column for each anchor: its box's centre and size, and each class's score."""
        table = self._answer(pixels)
        end = 4 + max(self.labels) + 1
        self._check_length(len(table), end, table)
        table = table[:end, table[4:end].max(axis=0) >= min_score]
        found = Detections(_from_centres(table[:4].T), table[4:].max(axis=0), table[4:].argmax(axis=0))
        found = found.surest(MAX_CANDIDATES)
        return found.without_overlaps(found.classes, SAME_OBJECT, between=1)

    def _check_length(self, length: int, wanted: int, table: Floats) -> None:
        if length < wanted or (length > wanted and self._task == "detect"):
            raise _unknown_shape(table[None])


class _RfDetrNotes(msgspec.Struct):
    """What RF-DETR says of a model. Its earlier releases say nothing."""

    class_id_to_name: dict[int, str] = {}
    means: tuple[float, float, float] = (0.485, 0.456, 0.406)  # ImageNet's
    stds: tuple[float, float, float] = (0.229, 0.224, 0.225)


class RfDetrNetwork(Network):
    exporter, usual_threshold = "RF-DETR", 0.5
    OUTPUTS = ("dets", "labels")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        try:
            text = session.interface.metadata.get("rfdetr_inference", "{}")
            self._notes = msgspec.json.decode(text, type=_RfDetrNotes)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(BAD_METADATA) from error
        slots = range(min(self._read_queries(self._blank())[1].shape[1], MAX_LABELS + 1))
        # One slot may stand for the background. Training keeps its score low, so it is harmless if unnamed.
        self.labels = _tidy_labels(self._notes.class_id_to_name or dict.fromkeys(slots, ""))
        if max(self.labels) not in slots:
            raise InputError(BAD_METADATA)

    def _predict(self, picture: RGB, min_score: float) -> Detections:
        boxes, logits = self._read_queries(picture)
        classes = np.array(list(self.labels))
        named = logits[:, classes]
        return Detections(
            _from_centres(boxes) * np.tile(picture.shape[1::-1], 2),
            scipy.special.expit(named.max(axis=1)),
            classes[named.argmax(axis=1)],
        )

    def _read_queries(self, picture: RGB) -> tuple[Floats, Floats]:
        pixels = cv2.resize(picture.astype(np.float32), self.size) / 255
        means, deviations = np.array([self._notes.means, self._notes.stds], np.float32)
        boxes, logits = self._run(np.asarray((pixels - means) / deviations, np.float32), *self.OUTPUTS)
        if boxes.shape != (len(logits), 4):
            raise _unknown_shape(boxes[None], logits[None])
        return boxes, logits


def open_network(content: bytes) -> Network:
    session = Session(content)
    try:
        if set(RfDetrNetwork.OUTPUTS) <= set(session.interface.outputs):
            return RfDetrNetwork(session)
        if "names" in session.interface.metadata and session.interface.outputs:
            return UltralyticsNetwork(session)
        raise InputError(f"{NOT_A_DETECTOR}: it has neither the first's names nor the second's outputs")
    except InputError:
        session.close()
        raise


def _from_centres(boxes: Floats) -> Floats:
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])


def _unknown_shape(*arrays: Any) -> InputError:
    shapes = " and ".join(str(list(each.shape)) for each in arrays)
    return InputError(f"{NOT_A_DETECTOR} now: its answer has the shape {shapes}. Export it again")


def _read_literal(text: str, kind: Any) -> Any:
    """Ultralytics writes its metadata as Python literals. Reading one evaluates nothing."""
    if len(text) > MAX_METADATA_LENGTH:
        raise InputError(BAD_METADATA)
    try:
        return msgspec.convert(ast.literal_eval(text), kind)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(BAD_METADATA) from error


def _tidy_labels(labels: dict[int, str]) -> dict[int, str]:
    if not labels or min(labels) < 0:
        raise InputError(BAD_METADATA)
    if max(labels) >= MAX_LABELS:
        raise InputError(f"it has more than {MAX_LABELS:,} labels")
    return {number: tidy_label(labels[number]) for number in sorted(labels)}


def tidy_label(text: str) -> str:
    """One line of printable text, short enough for a species' name."""
    words = "".join(each if each.isprintable() else " " for each in text[: 4 * MAX_LABEL_LENGTH]).split()
    return " ".join(words)[:MAX_LABEL_LENGTH].strip()
