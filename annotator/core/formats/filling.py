"""The frames between a file's keyframes, for formats that leave them out."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from annotator.core.annotation import Contour
from annotator.core.errors import InputError
from annotator.core.formats.rows import Rows, check_box
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounds

MAX_FILLED = 2_000_000
MAX_FILLED_VERTICES = 30_000_000


class Keyframe(NamedTuple):
    frame: int
    box: Sequence[float]
    contour: Contour | None
    fields: dict[str, Any]  # further arguments for adding it to the rows


class Filler:
    """Adds the objects between keyframes.

    Use one for each file, because it limits how many objects the whole file may expand to.
    """

    def __init__(self) -> None:
        self._objects = self._vertices = 0

    def add(
        self, rows: Rows, label: str, track: Hashable, key: Keyframe, frames: range, towards: Keyframe | None
    ) -> None:
        """Add the keyframe, and its shape on each of `frames`.

        The shape moves towards the keyframe `towards`, or is held still if that is None.
        """
        rows.add(key.frame, key.box, label, track=track, contour=key.contour, **key.fields)
        if not frames:
            return
        self._count_against_limits(len(frames), [key, towards] if towards else [])
        boxes = np.tile(np.array(key.box, dtype=np.float64), (len(frames), 1))
        outlines: Sequence[Contour | None] = [key.contour] * len(frames)
        if towards:
            check_box(towards.box)
            first, last = np.array(key.box), np.array(towards.box)
            fractions = (np.array(frames) - key.frame) / (towards.frame - key.frame)
            boxes += fractions[:, None] * (last - first)
            if (shapes := contours.between(first, key.contour, last, towards.contour, fractions)) is not None:
                boxes, outlines = np.array([bounds(shape) for shape in shapes]), list(shapes)
        for frame, box, contour in zip(frames, boxes, outlines, strict=True):
            rows.add(frame, box.tolist(), label, track=track, contour=contour, **key.fields)

    def _count_against_limits(self, objects: int, ends: list[Keyframe]) -> None:
        self._objects += objects
        self._vertices += objects * sum(len(end.contour) for end in ends if end.contour is not None)
        if self._objects > MAX_FILLED or self._vertices > MAX_FILLED_VERTICES:
            raise InputError(
                f"the frames between keyframes come to more than {MAX_FILLED:,} objects "
                f"or {MAX_FILLED_VERTICES:,} vertices; split the file"
            )
