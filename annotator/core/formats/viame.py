"""VIAME CSV: a detection on each line, on frames counted at the annotation's own rate."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from annotator.core.errors import InputError, prefix_errors
from annotator.core.formats.annotation_rate import FrameNumbering, RateEvidence
from annotator.core.formats.attributes import (
    extract_object_fields,
    format_attribute,
    parse_attribute,
    score_to_certainty,
)
from annotator.core.formats.csvfile import (
    MAX_CELL_LENGTH,
    NUMERIC_CELL,
    Cell,
    TableReader,
    heading_above,
    open_table,
    split_cells,
    unescape_formula,
    write_table,
)
from annotator.core.formats.export import (
    FormatFeature,
    format_coordinates,
    iter_objects,
    note_losses,
    with_track_offsets,
)
from annotator.core.formats.interface import (
    HEAD_BYTES,
    MAX_RATE,
    MIN_RATE,
    ExportClip,
    FileFormat,
    SourceFile,
    VideoReading,
    plain_number,
)
from annotator.core.formats.jsonfile import check_storable
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import box_from_corners, check_frame
from annotator.core.formats.segmentation import read_contour
from annotator.core.formats.surveyed import SURVEY_KEY, describe_survey, restore_survey
from annotator.core.stills import PICTURE_SUFFIXES

COLUMNS = ("the track id", "the frame", "left", "top", "right", "bottom", "the confidence", "the length")
PAIRS_START = 9
OWN_MARK = "exported_by: Shoalmark"
SURVEY_MARK = f"# {SURVEY_KEY}"
MAX_SURVEY_CELL = 30_000  # characters; Excel cuts longer cells short
SKIPPED_TOKENS = {
    "kp": "Keypoints were skipped",
    "hole": "Holes in polygons were filled",
    "mask": "Masks were skipped",
}
_TOKEN = re.compile(r"\(([-+a-z]{2,12})\)\s*(.*)", re.DOTALL)
_KINDS = ("poly", "atr", "trk-atr", "note", *SKIPPED_TOKENS)
_COMMENT = re.compile(r'\s*"?#(?!DIV/0!|N/A|NAME\?|NUM!|REF!|VALUE!)')  # those are a spreadsheet's errors
_SURVEY_LINE = re.compile(rf'\s*"?{SURVEY_MARK}"? *([,;\t|])', re.IGNORECASE)
_HEADER_LINE = re.compile(
    rb'^\W{0,5}#\s*(1: Detection or Track-id|metadata"?\s*[,;\t-])', re.MULTILINE | re.I
)
_TIME = re.compile(r"(?:([0-9]{1,4}):)?([0-9]{1,2}):([0-9]{2}(?:[.,]([0-9]{1,9}))?)")  # Excel drops the hours
_RATE = re.compile(r"\bfps\s*[:=]\s*\"*([0-9]+(?:[.,][0-9]+)?)", re.IGNORECASE)


def _is_row(cells: list[str]) -> bool:
    """Whether the cells look like a detection.

    The test is lenient, so that a faulty first row is reported instead of being skipped as a title.
    """
    numbers = sum(bool(NUMERIC_CELL.fullmatch(cell)) for cell in cells[:PAIRS_START])
    return numbers >= 5 and not _COMMENT.match(cells[0])


def _is_typical_row(cells: list[str]) -> bool:
    """Whether the cells are a VIAME row and not a MOTChallenge one, which holds only numbers."""
    if len(cells) < PAIRS_START or not all(map(NUMERIC_CELL.fullmatch, [cells[0], *cells[2:7]])):
        return False
    return not all(map(NUMERIC_CELL.fullmatch, [cells[1], *filter(None, cells[PAIRS_START:])]))


def is_viame(source: SourceFile, head: bytes) -> bool:
    if _HEADER_LINE.search(head):
        return True
    heading = heading_above(head, _is_typical_row)
    return heading is not None and (
        not heading or any("frame" in name or "track" in name for name in heading[:3])
    )


def read_viame(source: SourceFile, notes: Notes) -> list[VideoReading]:
    head = source.head().decode()
    lines = [line for line in head.splitlines() if line.strip(" \t,;")]
    comments = list(filter(_COMMENT.match, lines))
    reading, stated = VideoReading(names=source.video_names()), _parse_rate(comments, source)
    reading.is_own_export = any(OWN_MARK in line for line in comments)
    if any(map(_SURVEY_LINE.match, comments)):
        survey, has_rows = _read_survey(source)
    else:
        survey, has_rows = "", not comments or comments != lines or source.size() >= HEAD_BYTES
    times = RateEvidence()
    if has_rows:
        _read_rows(source, head, reading, times, notes)
    with prefix_errors(source.name):
        restore_survey(reading, survey)
    renamed = reading.rows.relabel_tracks_by_last_frame()
    notes.add("A track whose class changes took that of its last row", renamed, "object")
    # Our own times are the file's, whatever rate an earlier release stated with them.
    reading.annotation_rate = stated if reading.is_own_export or not has_rows else times.settle(stated, notes)
    return [reading]


def _read_survey(source: SourceFile) -> tuple[str, bool]:
    """The text of the survey among the comments at the top, and whether anything follows those."""
    pieces = []
    with source.open_text() as text:
        for line in text:
            if found := _SURVEY_LINE.match(line):
                cells = split_cells(line, found[1], longest=MAX_CELL_LENGTH)
                pieces.append(unescape_formula("".join(cells[1:2])))
            elif not _COMMENT.match(line) and any(map(str.isdigit, line)) and pieces:
                return " ".join(pieces), True
    return " ".join(pieces), False


def _read_rows(
    source: SourceFile, head: str, reading: VideoReading, times: RateEvidence, notes: Notes
) -> None:
    with open_table(source, _is_row, "rows of track id, image, frame, left, top, right, bottom") as table:
        above = head.splitlines()[: table.line - 1]
        title = [line for line in above if line.strip(" \t,;") and not _COMMENT.match(line)]
        notes.add("Text above the first row was skipped", len(title), "line")
        for cells in table.rows():
            if not _COMMENT.match(cells[0]):
                frame = _add_row(cells, table, reading, notes)
                _read_identifier(cells[1], frame, reading, times)


def _read_identifier(cell: str, frame: int, reading: VideoReading, times: RateEvidence) -> None:
    """The second cell is a picture's name, or for a video the frame's time."""
    if time := _TIME.fullmatch(cell):
        hours, minutes, seconds, decimals = time.groups("")
        total = 3600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", "."))
        times.add(frame, total, 10.0 ** -len(decimals))
    elif cell.lower().endswith(tuple(PICTURE_SUFFIXES)):
        reading.frame_names[frame] = unescape_formula(cell)


def _parse_rate(comments: list[str], source: SourceFile) -> float | None:
    found = _RATE.search("\n".join(comments))
    rate = float(found[1].replace(",", ".")) if found else 0
    if rate and not MIN_RATE <= rate <= MAX_RATE:
        raise source.error(f"fps must be from {MIN_RATE} to {MAX_RATE:,}, and is {rate:g}")
    return rate or None


@dataclass
class _RowTail:
    """What follows a row's first nine cells."""

    classes: list[tuple[float, str]] = field(default_factory=list)
    polygons: list[list[float] | float] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)
    track_attributes: dict[str, Any] = field(default_factory=dict)


def _add_row(cells: list[str], table: TableReader, reading: VideoReading, notes: Notes) -> int:
    """Add the row's object, and return its frame number."""
    if len(cells) < PAIRS_START:
        raise InputError(f"this row has {len(cells)} cells, and VIAME has at least {PAIRS_START}")
    rows, where = reading.rows, f"line {table.line}"
    track, frame, *corners, confidence, length = table.numbers(
        [cells[0], *cells[2:7], cells[7] or "1", cells[8] or "0"], COLUMNS
    )
    tail = _parse_tail(cells[PAIRS_START:], table, notes, where)
    score, label = max(tail.classes, key=lambda pair: pair[0], default=(confidence, ""))
    if len(tail.classes) > 1:
        notes.add("Of several classes, the likeliest was kept", 1, "object", where)
    if length > 0 and not reading.is_own_export:  # ours has the attribute too, if there was one
        tail.attributes.setdefault("length", length)
    if tail.track_attributes and track >= 0:
        check_storable(tail.track_attributes)
        rows.add_track_attributes(track, tail.track_attributes)
    rows.add(
        check_frame(frame),
        box_from_corners(corners, notes, where),
        label,
        track=track if track >= 0 else None,
        contour=read_contour(tail.polygons, notes, where) if tail.polygons else None,
        length=length if length > 0 else None,
        **{"certainty": score_to_certainty(score, notes, where), **extract_object_fields(tail.attributes)},
    )
    return int(frame)


def _parse_tail(cells: list[str], table: TableReader, notes: Notes, where: str) -> _RowTail:
    tail = _RowTail()
    remaining = iter(cells)
    for cell in remaining:
        token = _TOKEN.fullmatch(cell) if cell.startswith("(") else None
        if token and (token[1] in _KINDS or tail.classes):
            _parse_token(token[1], token[2], tail, notes, where)
        elif cell:
            (score,) = table.numbers([next(remaining, "")], [f"the score of '{cell[:40]}'"])
            tail.classes.append((score, unescape_formula(cell)))
    return tail


def _parse_token(kind: str, text: str, tail: _RowTail, notes: Notes, where: str) -> None:
    if kind == "poly":
        try:
            tail.polygons.append(list(map(float, text.split())))
        except ValueError:
            raise InputError("(poly) needs numbers with spaces between, such as 10 20 30.5 40") from None
    elif kind in ("atr", "trk-atr"):
        name, _, value = text.partition(" ")
        (tail.attributes if kind == "atr" else tail.track_attributes)[name] = parse_attribute(value.strip())
    elif kind == "note":
        earlier = tail.attributes.get("note")
        tail.attributes["note"] = f"{earlier}; {text}" if earlier else text
    else:
        notes.add(SKIPPED_TOKENS.get(kind, "Cells of other kinds were skipped"), 1, "cell", where)


TITLE = "VIAME CSV"
NO_SPECIES = "unknown"
HEADER = (
    *("# 1: Detection or Track-id", "2: Video or Image Identifier", "3: Unique Frame Identifier"),
    *("4: TL_x", "5: TL_y", "6: BR_x", "7: BR_y", "8: Confidence", "9: Length", "10+: Class and Score"),
)


def write_viame(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    for clip, before in with_track_offsets(clips):
        path = folder / f"{clip.path}.csv"
        write_table(path, HEADER, _export_rows(clip, before, notes))
        note_losses(clip, TITLE, notes, FormatFeature.CLICKS, says_scope=True)
        yield path


def _export_rows(clip: ExportClip, tracks_before: int, notes: Notes) -> Iterator[list[Cell]]:
    clock, numbering = clip.file_clock, FrameNumbering.for_export(clip)
    yield ["# metadata", *([f"fps: {plain_number(numbering.rate)}"] if numbering else []), OWN_MARK]
    survey = describe_survey(clip, numbering.number if numbering else int)
    for piece in textwrap.wrap(survey, MAX_SURVEY_CELL, break_long_words=False, break_on_hyphens=False):
        yield [SURVEY_MARK, piece]

    def identify(frame: int) -> str:
        if clip.pictures:
            return clip.picture_name(frame)
        return _format_time(clock.seconds(frame)) if clock else ""

    for each in iter_objects(clip, tracks_before, by_frame=True):
        score = 1 if math.isnan(each.certainty) else each.certainty
        label, attributes = each.track.taxon or NO_SPECIES, each.all_attributes()
        if score != 1:
            del attributes["score"]
        length = clip.length_at(each.number - tracks_before - 1, each.frame, attributes)
        tokens = [
            *_attribute_tokens("atr", attributes, notes),
            *_attribute_tokens("trk-atr", each.track.attributes, notes),
            *([] if each.contour is None else [f"(poly) {' '.join(format_coordinates(each.contour))}"]),
        ]
        if "," in label or any("," in token for token in tokens):
            notes.add("Text with commas was quoted, which DIVE reads and VIAME itself does not", 1, "object")
        yield [
            each.number,
            identify(each.frame),
            numbering.number(each.frame) if numbering else each.frame,
            *each.corners,
            *(score, length or -1, label, score, *tokens),
        ]


def _attribute_tokens(kind: str, attributes: Mapping[str, Any], notes: Notes) -> Iterator[str]:
    for name in sorted(attributes):
        word = "_".join(name.split())
        if word != name:
            notes.add(f"{TITLE} cannot hold spaces in an attribute's name, which became _", 1, "attribute")
        yield f"({kind}) {word} {' '.join(format_attribute(attributes[name]).splitlines())}"


def _format_time(seconds: float) -> str:
    whole, micro = divmod(round(seconds * 1_000_000), 1_000_000)
    return f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}.{micro:06d}"


FORMAT = FileFormat(
    name="viame",
    title=TITLE,
    summary="a file for each video, with boxes, contours, tracks, scores and lengths.",
    suffixes=(".csv",),
    recognises=is_viame,
    read=read_viame,
    write=write_viame,
    holds_lengths=True,
)
