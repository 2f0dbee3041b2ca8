"""The rows of YOLO's label files: `class`, a box or a polygon, and then perhaps a score and a track's id.

Nothing in a row says which of these its last numbers are. `0 .5 .5 .2 .1 .9 1` is a triangle to a trainer,
and a box with a score and an id to Ultralytics' tracker. So that is settled once, from the whole data set.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotator.core.annotation import Contour
from annotator.core.errors import InputError
from annotator.core.formats.datasets import Place
from annotator.core.formats.interface import SourceFile
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import SCORES_DROPPED_NOTE
from annotator.core.formats.segmentation import read_contour
from annotator.core.formats.yolo.settings import YoloSettings

BOX_NUMBERS = 4
MAX_FRACTION = 2  # frame widths: from here on, the numbers are pixels or ids
MIN_POLYGONS_FOR_SMALL_IDS = 3  # fewer than this may all end on the frame's edge by chance
_EXPECTED = "expected a class and 4 numbers for a box, or 6 or more for a polygon, such as 0.25"


class LabelFile(NamedTuple):
    source: SourceFile
    text: str
    place: Place


@dataclass
class _Endings:
    """What is known of the last numbers of the rows that have an odd, or an even, count of numbers."""

    rows: int = 0
    has_large_id: bool = False  # a whole number that can be neither a score nor a fraction
    has_one: bool = False
    may_be_small_ids: bool = True  # each is written as 0 or 1, and no picture has the same twice
    first_polygon: tuple[SourceFile, int] | None = None

    def add(self, last_cells: Sequence[str]) -> None:
        self.rows += len(last_cells)
        self.has_large_id = self.has_large_id or any(map(_is_large_id, last_cells))
        self.has_one = self.has_one or "1" in last_cells
        self.may_be_small_ids = self.may_be_small_ids and sorted(last_cells) in ([], ["0"], ["1"], ["0", "1"])

    @property
    def has_small_ids(self) -> bool:
        return self.has_one and self.may_be_small_ids


def _is_large_id(cell: str) -> bool:
    try:
        return float(cell).is_integer() and not 0 <= float(cell) < MAX_FRACTION
    except ValueError:
        return False  # the row is refused when it is read


class LabelReader:
    """Reads all the label files of one data set."""

    def __init__(self, settings: YoloSettings, notes: Notes) -> None:
        self._classes, self._notes = settings.classes(), notes
        self._keypoint_numbers = math.prod(settings.kpt_shape) if settings.kpt_shape else 0
        notes.add("Keypoints and skeletons were skipped", bool(settings.kpt_shape))

    def read(self, files: Sequence[LabelFile]) -> None:
        ends_in_id = self._find_ids(files)
        for file in files:
            for number, cells in self._rows(file):
                try:
                    self._add_row(cells, file.place, ends_in_id)
                except InputError as error:
                    raise file.source.error(str(error), f"line {number}") from error

    def _rows(self, file: LabelFile) -> Iterator[tuple[int, list[str]]]:
        for number, line in enumerate(file.text.splitlines(), 1):
            if (cells := line.split()) and not cells[0].startswith("#"):
                del cells[1 + BOX_NUMBERS : 1 + BOX_NUMBERS + self._keypoint_numbers]
                yield number, cells

    def _find_ids(self, files: Iterable[LabelFile]) -> tuple[bool, bool]:
        """Whether rows with an even count of numbers end in a score and an id, and odd ones in an id."""
        even, odd = both = _Endings(), _Endings()
        for file in files:
            last_cells: tuple[list[str], list[str]] = ([], [])
            for number, cells in self._rows(file):
                if (count := len(cells) - 1) > BOX_NUMBERS:
                    last_cells[count % 2].append(cells[-1])
                    if count > BOX_NUMBERS + 2 and not both[count % 2].first_polygon:
                        both[count % 2].first_polygon = file.source, number
            even.add(last_cells[0])
            odd.add(last_cells[1])
        if odd.has_large_id or even.has_large_id:
            return even.has_large_id, odd.has_large_id
        if even.has_small_ids and even.first_polygon and even.rows < MIN_POLYGONS_FOR_SMALL_IDS:
            source, number = even.first_polygon
            raise source.error(
                "the last two numbers may be a vertex on the frame's edge, or a tracker's score and id. "
                "If they are a vertex, write the 1 as 1.0; if not, take off the id",
                f"line {number}",
            )
        has_small_ids = even.has_small_ids, odd.has_small_ids and not even.has_small_ids
        self._notes.add("Rows all end in 0 or 1, which was read as a tracker's id", any(has_small_ids))
        return has_small_ids

    def _add_row(self, cells: list[str], place: Place, ends_in_id: tuple[bool, bool]) -> None:
        try:
            kind, *values = map(float, cells)
        except ValueError:
            raise InputError(_EXPECTED) from None
        if not math.isfinite(sum(values)) or len(values) < BOX_NUMBERS:
            raise InputError(_EXPECTED)
        if (label := self._classes.get(f"{kind:.15g}")) is None:
            raise InputError(
                f"class '{cells[0][:40]}' is not among the data set's {len(self._classes)} names"
            )
        # A tracker gives no id to a fish that it has not yet confirmed.
        has_id = len(values) > BOX_NUMBERS and ends_in_id[len(values) % 2] and values[-1].is_integer()
        track = values.pop() if has_id else -1
        score = values.pop() if len(values) % 2 else math.nan
        if max(values) > MAX_FRACTION or min(values) < -MAX_FRACTION:
            raise InputError(
                "YOLO's numbers are fractions of the frame, from 0 to 1, and these look like pixels"
            )
        if score < 0 or score > 1:
            self._notes.add(SCORES_DROPPED_NOTE, 1, "object")
            score = math.nan
        if shape := self._read_shape(values):
            place.rows.add(
                place.frame,
                shape[0],
                label,
                track=None if track < 0 else track,
                contour=shape[1],
                certainty=score,
            )

    def _read_shape(self, values: list[float]) -> tuple[Sequence[float], Contour | None] | None:
        if len(values) == BOX_NUMBERS:
            x, y, w, h = values
            return (x - w / 2, y - h / 2, w, h), None
        xs, ys = values[::2], values[1::2]
        left, top, right, bottom = min(xs), min(ys), max(xs), max(ys)
        box = left, top, right - left, bottom - top
        if values == [left, top, right, top, right, bottom, left, bottom]:  # a box in a segmentation data set
            return box, None
        contour = read_contour([[*values]], self._notes, "")
        return None if contour is None else (box, contour)
