import configparser
import math
from collections.abc import Sequence

from annotator.core.coverage import Coverage
from annotator.core.errors import InputError
from annotator.core.formats.base import Reading, Source
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import DECIMALS, MAX_COORDINATE, MAX_FRAME
from annotator.core.formats.table import NUMERIC_CELL, open_table, starts_table

INFO, LABELS = "seqinfo.ini", "labels.txt"
FOLDERS = ("gt", "det")
COLUMNS = ("frame", "id", "left", "top", "width", "height", "column 7", "column 8", "column 9", "column 10")
BOX_END = 6
WITH_CLASS = (8, 9)  # how many columns the layout has that ends in consider, class, visibility
OCCLUDED_BELOW = 0.5  # of the fish visible
MAX_FRAME_RATE = 100_000


def _is_row(cells: list[str]) -> bool:
    """Whether the cells look like a row of boxes.

    The test is lenient, so that a faulty first row is reported instead of being skipped as a title.
    """
    return len(cells) > 2 and all(map(NUMERIC_CELL.fullmatch, cells[:2]))


def recognises(source: Source, head: bytes) -> bool:
    return _has_no_fish(source) or starts_table(head, lambda cells: len(cells) >= BOX_END and _is_row(cells))


def _has_no_fish(source: Source) -> bool:
    """Whether this is an empty file in a sequence's folder. Elsewhere an empty file is an error."""
    if INFO not in source.beside or source.stem.lower() not in FOLDERS:
        return False
    with source.open() as file:
        return not file.read(1)


def read(source: Source, notes: Notes) -> list[Reading]:
    reading = _sequence(source)
    if _has_no_fish(source):
        return [reading]
    labels = source.beside[LABELS].text().splitlines() if LABELS in source.beside else None
    is_truth = source.stem.lower() == "gt"
    width, classes = 0, set()
    with open_table(source, _is_row, f"rows of {','.join(COLUMNS[:BOX_END])}") as table:
        if skipped := table.line - 1:
            notes.add(
                f"Text above the first row of {','.join(COLUMNS[:BOX_END])} was skipped", skipped, "line"
            )
        for cells in table.rows():
            while not cells[-1]:
                cells.pop()
            width = width or len(cells)
            if len(cells) != width or not BOX_END <= width <= len(COLUMNS):
                wanted = f"the first row has {width}" if len(cells) != width else "MOT has 6 to 10"
                raise InputError(f"this row has {len(cells)} cells, and {wanted}")
            frame, track, x, y, w, h, *rest = table.numbers(cells, COLUMNS)
            if not (1 <= frame <= MAX_FRAME and frame.is_integer()):
                raise InputError(f"MOT counts whole frames from 1 to {MAX_FRAME:,}, and this is {frame:g}")
            score = rest[0] if rest else math.nan
            if score in (0, 1) and (is_truth or width in WITH_CLASS):
                if not score:
                    notes.add("Rows flagged to be ignored were skipped", 1, "object", f"line {table.line}")
                    continue
                score = math.nan
            kind = rest[1] if width in WITH_CLASS else -1
            classes.add(kind)
            visibility = rest[2] if width == max(WITH_CLASS) else 1
            reading.rows.add(
                int(frame) - 1,
                (round(x - 1, DECIMALS), round(y - 1, DECIMALS), w, h),
                _label(kind, labels),
                track=track if track >= 0 else None,
                occluded=0 <= visibility < OCCLUDED_BELOW,
                certainty=score if 0 <= score <= 1 else math.nan,
            )
    if labels is None and classes - {-1, 1}:
        notes.add(f"With no {LABELS} to name its classes, the fish have no species")
    return [reading]


def _label(kind: float, labels: Sequence[str] | None) -> str:
    if labels is None or kind == -1:
        return ""
    if not (1 <= kind <= len(labels) and kind.is_integer()):
        raise InputError(f"class {kind:g} is not among lines 1 to {len(labels)} of {LABELS}")
    return labels[int(kind) - 1].strip()


def _sequence(source: Source) -> Reading:
    """A reading with what the file's folder and its seqinfo.ini say about the video."""
    info = _info(source.beside[INFO]) if INFO in source.beside else {}

    def number(key: str, most: int) -> float:
        try:
            value = float(info.get(key.lower()) or 0)
        except ValueError:
            value = math.nan
        if not 0 <= value <= most:
            raise source.beside[INFO].error(f"{key} must be a number from 0 to {most:,}, such as 25")
        return value

    sequence = [name for name in (info.get("name"), source.home) if name]
    is_generic = source.stem.lower() in FOLDERS
    width, height = (int(number(key, MAX_COORDINATE)) for key in ("imWidth", "imHeight"))
    length = int(number("seqLength", MAX_FRAME))
    return Reading(
        names=(*sequence, source.stem) if is_generic else (source.stem, *sequence),
        coverage=Coverage.whole(length) if length else None,
        size=(width, height) if width and height else None,
        frame_count=length or None,
        video_rate=number("frameRate", MAX_FRAME_RATE) or None,
    )


def _info(source: Source) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(source.text(), source.name)
    except configparser.Error as error:
        raise source.error(
            f"expected [Sequence] and lines such as seqLength=300. {error.message[:200]}"
        ) from error
    return {key: value for section in parser.values() for key, value in section.items()}
