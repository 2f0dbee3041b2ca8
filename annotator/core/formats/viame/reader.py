import re
from dataclasses import dataclass, field
from typing import Any

from annotator.core.errors import InputError
from annotator.core.formats.attributes import certainty_of, fields_of, from_text
from annotator.core.formats.base import HEAD_BYTES, MAX_RATE, MIN_RATE, NO_RATE, Reading, Source
from annotator.core.formats.coco.shapes import contour_of
from annotator.core.formats.jsonfile import check_storable
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import Rows, check_frame, from_corners
from annotator.core.formats.table import NUMERIC_CELL, Table, open_table, starts_table, unguarded

COLUMNS = ("the track id", "the frame", "left", "top", "right", "bottom", "the confidence", "the length")
PAIRS_START = 9
SKIPPED = {
    "kp": "Keypoints were skipped",
    "hole": "Holes in polygons were filled",
    "mask": "Masks were skipped",
}
_TOKEN = re.compile(r"\(([-+a-z]{2,12})\)\s*(.*)", re.DOTALL)
_KINDS = ("poly", "atr", "trk-atr", "note", *SKIPPED)
_COMMENT = re.compile(r'\s*"?#')
_HEADER = re.compile(rb'^\W{0,5}#\s*(1: Detection or Track-id|metadata"?\s*[,;\t-])', re.MULTILINE | re.I)
_RATE = re.compile(r"\bfps\s*:\s*\"*([0-9]+(?:[.,][0-9]+)?)", re.IGNORECASE)


def _is_row(cells: list[str]) -> bool:
    """Whether the cells look like a detection.

    The test is lenient, so that a faulty first row is reported instead of being skipped as a title.
    """
    numbers = sum(bool(NUMERIC_CELL.fullmatch(cell)) for cell in cells[:PAIRS_START])
    return numbers >= 5 and not cells[0].startswith("#")


def _is_typical_row(cells: list[str]) -> bool:
    """Whether the cells are a VIAME row and not a MOTChallenge one, which holds only numbers."""
    if len(cells) < PAIRS_START or not all(map(NUMERIC_CELL.fullmatch, [cells[0], *cells[2:7]])):
        return False
    return not all(map(NUMERIC_CELL.fullmatch, [cells[1], *filter(None, cells[PAIRS_START:])]))


def recognises(source: Source, head: bytes) -> bool:
    return bool(_HEADER.search(head)) or starts_table(head, _is_typical_row)


def read(source: Source, notes: Notes) -> list[Reading]:
    with source.open() as file:
        head = file.read(HEAD_BYTES)
    lines = [line for line in head.decode("utf-8-sig", errors="replace").splitlines() if line.strip(" \t,;")]
    comments = list(filter(_COMMENT.match, lines))
    reading = Reading(names=source.video_names(), annotation_rate=_rate(comments, source))
    if comments and comments == lines and len(head) < HEAD_BYTES:
        return [reading]  # a video with no fish
    with open_table(source, _is_row, "rows of track id, image, frame, left, top, right, bottom") as table:
        above = head.decode("utf-8-sig", errors="replace").splitlines()[: table.line - 1]
        title = [line for line in above if line.strip(" \t,;") and not _COMMENT.match(line)]
        notes.add("Text above the first row was skipped", len(title), "line")
        for cells in table.rows():
            if not cells[0].startswith("#"):
                _add(cells, table, reading.rows, notes)
    renamed = reading.rows.relabel_tracks_by_last_frame()
    notes.add("A track whose class changes took that of its last row", renamed, "object")
    if reading.annotation_rate is None:
        notes.add(NO_RATE)
    return [reading]


def _rate(comments: list[str], source: Source) -> float | None:
    found = _RATE.search("\n".join(comments))
    rate = float(found[1].replace(",", ".")) if found else 0
    if rate and not MIN_RATE <= rate <= MAX_RATE:
        raise source.error(f"fps must be from {MIN_RATE} to {MAX_RATE:,}, and is {rate:g}")
    return rate or None


@dataclass
class _Tail:
    """What follows a row's first nine cells."""

    classes: list[tuple[float, str]] = field(default_factory=list)
    polygons: list[list[float] | float] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    track_attributes: dict[str, Any] = field(default_factory=dict)


def _add(cells: list[str], table: Table, rows: Rows, notes: Notes) -> None:
    if len(cells) < PAIRS_START:
        raise InputError(f"this row has {len(cells)} cells, and VIAME has at least {PAIRS_START}")
    where = f"line {table.line}"
    track, frame, *corners, confidence, length = table.numbers(
        [cells[0], *cells[2:7], cells[7] or "1", cells[8] or "0"], COLUMNS
    )
    tail = _tail(cells[PAIRS_START:], table, notes, where)
    score, label = max(tail.classes, key=lambda pair: pair[0], default=(confidence, ""))
    if len(tail.classes) > 1:
        notes.add("Of several classes, the likeliest was kept", 1, "object", where)
    if length > 0:
        tail.attributes.setdefault("length", length)
    if tail.track_attributes and track >= 0:
        check_storable(tail.track_attributes)
        rows.add_track_attributes(track, tail.track_attributes)
    rows.add(
        check_frame(frame),
        from_corners(corners, notes, where),
        label,
        track=track if track >= 0 else None,
        contour=contour_of(tail.polygons, notes, where) if tail.polygons else None,
        **{"certainty": certainty_of(score, notes, where), **fields_of(tail.attributes)},
    )


def _tail(cells: list[str], table: Table, notes: Notes, where: str) -> _Tail:
    tail = _Tail()
    remaining = iter(cells)
    for cell in remaining:
        token = _TOKEN.fullmatch(cell) if cell.startswith("(") else None
        if token and (token[1] in _KINDS or tail.classes):
            _token(token[1], token[2], tail, notes, where)
        elif cell:
            (score,) = table.numbers([next(remaining, "")], [f"the score of '{cell[:40]}'"])
            tail.classes.append((score, unguarded(cell)))
    return tail


def _token(kind: str, text: str, tail: _Tail, notes: Notes, where: str) -> None:
    if kind == "poly":
        try:
            tail.polygons.append(list(map(float, text.split())))
        except ValueError:
            raise InputError("(poly) needs numbers with spaces between, such as 10 20 30.5 40") from None
    elif kind in ("atr", "trk-atr"):
        name, _, value = text.partition(" ")
        (tail.attributes if kind == "atr" else tail.track_attributes)[name] = from_text(value.strip())
    elif kind == "note":
        earlier = tail.attributes.get("note")
        tail.attributes["note"] = f"{earlier}; {text}" if earlier else text
    else:
        notes.add(SKIPPED.get(kind, "Cells of other kinds were skipped"), 1, "cell", where)
