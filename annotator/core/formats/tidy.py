"""A plain table for R, pandas or a spreadsheet: one object on each row, and every video in one file."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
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
    says_total,
    starts_table,
    unescape_formula,
    write_table,
)
from annotator.core.formats.datasets import split_from_name
from annotator.core.formats.export import iter_objects, with_track_offsets
from annotator.core.formats.interface import ExportClip, FileFormat, SourceFile, VideoReading, plain_number
from annotator.core.formats.jsonfile import check_storable, decode_json_cell
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import SCORES_DROPPED_NOTE, ObjectRows, check_frame
from annotator.core.formats.segmentation import read_contour
from annotator.core.formats.surveyed import apply_survey, goes_without_saying
from annotator.core.formats.tidy_survey import SURVEY_FILE, read_survey_table, survey_rows, write_survey_table
from annotator.core.stills import FootageKind

FILE_NAME = "annotations.csv"
HEADER = (
    *("video", "site", "camera", "frame", "seconds", "track_id", "species", "x", "y", "w", "h"),
    *("count", "occluded", "score", "support", "polygon", "attributes", "track_attributes"),
)
STILLS_COLUMNS = ("picture", "split")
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
                if says_total(name):
                    raise InputError("this is a row of totals, not a fish; delete it")
                if len(readings) == MAX_VIDEOS:
                    raise InputError(f"there are more than {MAX_VIDEOS:,} videos")
                known = {
                    key: unescape_formula(cell) for key, cell in row.items() if key in ("site", "camera")
                }
                names = _video_names(name) if name else source.video_names()
                readings[name] = VideoReading(names=names, metadata=known)
            frame = _add_row(row, table, readings[name].rows, notes)
            if "picture" in row:
                readings[name].frame_names[frame] = unescape_formula(row["picture"])
                readings[name].frame_splits[frame] = split_from_name(row.get("split", ""))
    if SURVEY_FILE in source.beside:
        _add_surveys(source, readings)
    if not readings:
        raise source.error("there are no rows under the header")
    return list(readings.values())


def _video_names(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([name, Path(name).stem]))


def _add_surveys(source: SourceFile, readings: dict[str, VideoReading]) -> None:
    """A video whose rows somebody took out of the table is left out, and is never taken to be empty."""
    is_the_export = source.stem.lower() == Path(FILE_NAME).stem  # and no other table in the same folder
    for name, video in read_survey_table(source.beside[SURVEY_FILE]).items():
        if is_the_export and not video.has_objects:
            readings.setdefault(name, VideoReading(names=_video_names(name)))
        if name in readings:
            apply_survey(readings[name], video.survey())


def _match_columns(table: TableReader, notes: Notes) -> dict[str, str]:
    """Map each of our columns that this file has to the name that the file gives it."""
    columns = {}
    for ours in (*HEADER, *STILLS_COLUMNS):
        if found := next(filter(table.has, (ours, OTHER_NAMES.get(ours, ours))), None):
            columns[ours] = found
    if ("w" in columns) != ("h" in columns):
        raise InputError("boxes need both a w and an h column; for dots, give neither")
    known = {"", *map(normalise_heading, columns.values())}
    if others := [cell[:40] for cell in table.first if normalise_heading(cell) not in known]:
        notes.add(f"These columns were not read: {', '.join(others[:20])}")
    return columns


def _add_row(row: dict[str, str], table: TableReader, rows: ObjectRows, notes: Notes) -> int:
    """Add the row's object, and return its frame."""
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
    return int(frame)


def _json_cell(row: dict[str, str], name: str, shape: Any, example: str) -> Any:
    return decode_json_cell(name, row[name], shape, example) if name in row else None


def write_tidy_csv(
    clips: Iterable[ExportClip], species: Sequence[str], folder: Path, notes: Notes
) -> Iterator[Path]:
    remaining = iter(clips)
    first = list(islice(remaining, 1))
    has_stills = any(clip.pictures for clip in first)
    surveys: list[list[Cell]] = []
    needs_surveys = False

    def rows() -> Iterator[list[Cell]]:
        nonlocal needs_surveys
        for clip, before in with_track_offsets(chain(first, remaining)):
            surveys.extend(survey_rows(clip))
            needs_surveys |= not (goes_without_saying(clip) and clip.annotation.object_count)
            yield from _export_rows(clip, before, has_stills)

    write_table(folder / FILE_NAME, (*HEADER, *STILLS_COLUMNS * has_stills), rows())
    if needs_surveys or (folder / SURVEY_FILE).exists():  # an earlier export's would be wrong
        write_survey_table(folder, surveys)
    yield folder / FILE_NAME


def _export_rows(clip: ExportClip, tracks_before: int, has_stills: bool) -> Iterator[list[Cell]]:
    video = (clip.full_name, clip.metadata.get("site"), clip.metadata.get("camera"))
    clock = None if clip.kind == FootageKind.SET else clip.clock
    for each in iter_objects(clip, tracks_before, by_frame=True):
        attributes = dict(each.attributes or {})
        support = attributes.pop("support") if type(attributes.get("support")) is int else None
        row: list[Cell] = [
            *video,
            *(each.frame, round(clock.seconds(each.frame), 3) if clock else None),
            *(each.number, each.track.taxon, *each.box),
            *(each.fish, "true" if each.occluded else "false"),
            *(None if math.isnan(each.certainty) else each.certainty, support),
            None if each.contour is None else format_attribute(each.contour.tolist()),
            format_attribute(attributes) if attributes else None,
            format_attribute(dict(each.track.attributes)) if each.track.attributes else None,
        ]
        if has_stills:
            row += [clip.pictures[each.frame].name if clip.pictures else None, clip.split_at(each.frame)]
        yield row


FORMAT = FileFormat(
    name="csv",
    title="Tidy CSV",
    summary="one table with a row for each object, for R or a spreadsheet.",
    suffixes=(".csv",),
    recognises=is_tidy_csv,
    read=read_tidy_csv,
    write=write_tidy_csv,
    companions=(SURVEY_FILE,),
)
