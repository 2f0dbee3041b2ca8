"""A plain table for R, pandas or a spreadsheet: one object on each row, and every video in one file."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from annotator.core.annotation import MAX_COUNT
from annotator.core.errors import InputError
from annotator.core.formats.attributes import format_attribute
from annotator.core.formats.csvfile import (
    EMPTY_CELLS,
    Cell,
    TableReader,
    header_with,
    normalise_heading,
    open_table,
    starts_table,
    unescape_formula,
    write_table,
)
from annotator.core.formats.export import iter_objects, note_losses, with_track_offsets
from annotator.core.formats.interface import ExportClip, FileFormat, SourceFile, VideoReading, plain_number
from annotator.core.formats.jsonfile import check_storable, decode_json_cell
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import SCORES_DROPPED_NOTE, ObjectRows, check_frame
from annotator.core.formats.segmentation import read_contour

FILE_NAME = "annotations.csv"
HEADER = (
    *("video", "site", "camera", "frame", "seconds", "track_id", "species", "x", "y", "w", "h"),
    *("count", "occluded", "score", "support", "polygon", "attributes", "track_attributes"),
)
REQUIRED_COLUMNS = ("frame", "x", "y")
NUMBER_COLUMNS = (*REQUIRED_COLUMNS, "w", "h", "count")
OTHER_NAMES = {"track_id": "track", "species": "label", "w": "width", "h": "height", "score": "confidence"}
FLAGS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False, "": False}
MAX_VIDEOS = 100_000
_HAS_HEADER = header_with(*REQUIRED_COLUMNS)


def is_tidy_csv(source: SourceFile, head: bytes) -> bool:
    return starts_table(head, _HAS_HEADER)


def read_tidy_csv(source: SourceFile, notes: Notes) -> list[VideoReading]:
    readings: dict[str, VideoReading] = {}
    with open_table(source, _HAS_HEADER, f"a header with {', '.join(REQUIRED_COLUMNS)}") as table:
        columns = _match_columns(table, notes)
        for cells in table.records(*columns.values()):
            row = {name: cell for name, cell in zip(columns, cells, strict=True) if cell not in EMPTY_CELLS}
            name = unicodedata.normalize("NFC", unescape_formula(row.get("video", "")))
            if name not in readings:
                if "video" in columns and not name:
                    raise InputError("video is empty")
                if name.casefold() in ("total", "totals"):
                    raise InputError("this is a row of totals, not a fish; delete it")
                if len(readings) == MAX_VIDEOS:
                    raise InputError(f"there are more than {MAX_VIDEOS:,} videos")
                known = {
                    key: unescape_formula(cell) for key, cell in row.items() if key in ("site", "camera")
                }
                names = tuple(dict.fromkeys([name, Path(name).stem])) if name else source.video_names()
                readings[name] = VideoReading(names=names, metadata=known)
            _add_row(row, table, readings[name].rows, notes)
    if not readings:
        raise source.error("there are no rows under the header")
    return list(readings.values())


def _match_columns(table: TableReader, notes: Notes) -> dict[str, str]:
    """Map each of our columns that this file has to the name that the file gives it."""
    columns = {}
    for ours in HEADER:
        if found := next(filter(table.has, (ours, OTHER_NAMES.get(ours, ours))), None):
            columns[ours] = found
    if ("w" in columns) != ("h" in columns):
        raise InputError("boxes need both a w and an h column; for clicks, give neither")
    known = {"", *map(normalise_heading, columns.values())}
    if others := [cell[:40] for cell in table.first if normalise_heading(cell) not in known]:
        notes.add(f"These columns were not read: {', '.join(others[:20])}")
    return columns


def _add_row(row: dict[str, str], table: TableReader, rows: ObjectRows, notes: Notes) -> None:
    where = f"line {table.line}"
    no_size = "" if "w" in row or "h" in row else "0"
    defaults = ("", "", "", no_size, no_size, "1")
    frame, *box, count = table.numbers(list(map(row.get, NUMBER_COLUMNS, defaults)), NUMBER_COLUMNS)
    if not (1 <= count <= MAX_COUNT and count.is_integer()):
        raise InputError(f"count must be a whole number from 1 to {MAX_COUNT:,}, not {count:g}")
    if (occluded := FLAGS.get(row.get("occluded", "").lower())) is None:
        raise InputError(f"occluded is '{row['occluded'][:40]}'; write true or false")
    (score,) = table.numbers([row["score"]], ["score"]) if "score" in row else [math.nan]
    if score < 0 or score > 1:
        notes.add(SCORES_DROPPED_NOTE, 1, "object", where)
        score = math.nan
    attributes = _json_cell(row, "attributes", dict[str, Any], '{"stage": "adult"}') or {}
    if "support" in row:
        attributes["support"] = plain_number(*table.numbers([row["support"]], ["support"]))
    described = _json_cell(row, "track_attributes", dict[str, Any], '{"sex": "male"}')
    if attributes or described:
        check_storable([attributes, described])
    track = None if row.get("track_id") == "-1" else row.get("track_id")
    if described and track:
        rows.add_track_attributes(track, described)
    ring = _json_cell(row, "polygon", list[tuple[float, float]], "[[0, 0], [9, 0], [9, 9]]")
    rows.add(
        check_frame(frame),
        box,
        unescape_formula(row.get("species", "")),
        track=track,
        contour=read_contour([[value for xy in ring for value in xy]], notes, where) if ring else None,
        occluded=occluded,
        certainty=score,
        count=int(count),
        attributes=attributes,
    )


def _json_cell(row: dict[str, str], name: str, shape: Any, example: str) -> Any:
    return decode_json_cell(name, row[name], shape, example) if name in row else None


def write_tidy_csv(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    write_table(folder / FILE_NAME, HEADER, _export_rows(clips, notes))
    yield folder / FILE_NAME


def _export_rows(clips: Iterable[ExportClip], notes: Notes) -> Iterator[list[Cell]]:
    for clip, before in with_track_offsets(clips):
        note_losses(clip, FORMAT.title, notes)
        notes.add(
            f"{FORMAT.title} has no row for a video with no fish", not clip.annotation.object_count, "video"
        )
        video = (clip.full_name, clip.metadata.get("site"), clip.metadata.get("camera"))
        clock = clip.clock
        for each in iter_objects(clip, before, by_frame=True):
            attributes = dict(each.attributes or {})
            support = attributes.pop("support") if type(attributes.get("support")) is int else None
            yield [
                *video,
                *(each.frame, round(clock.seconds(each.frame), 3) if clock else None),
                *(each.number, each.track.taxon, *each.box),
                *(each.fish, "true" if each.occluded else "false"),
                *(None if math.isnan(each.certainty) else each.certainty, support),
                None if each.contour is None else format_attribute(each.contour.tolist()),
                format_attribute(attributes) if attributes else None,
                format_attribute(dict(each.track.attributes)) if each.track.attributes else None,
            ]


FORMAT = FileFormat(
    name="csv",
    title="Tidy CSV",
    summary="one table with a row for each object, for R or a spreadsheet.",
    suffixes=(".csv",),
    recognises=is_tidy_csv,
    read=read_tidy_csv,
    write=write_tidy_csv,
)
