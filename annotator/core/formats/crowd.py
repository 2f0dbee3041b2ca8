"""A crowd's answers as a table: `item,worker`, and then columns that say what kind of answer it is."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from annotator.core.annotation import MAX_COORDINATE, MAX_VERTICES
from annotator.core.clicks import still_images
from annotator.core.consensus.still_images import (
    SHAPE_METHODS,
    AggregatedShape,
    WorkerShape,
    aggregate_shapes,
)
from annotator.core.errors import InputError
from annotator.core.formats.csvfile import Cell, TableReader, header_with, open_table, write_table
from annotator.core.formats.interface import SourceFile, plain_number
from annotator.core.formats.notes import Notes
from annotator.core.formats.rows import check_box
from annotator.core.geometry.boxes import bounding_box
from annotator.core.labels import METHODS as LABEL_METHODS
from annotator.core.labels import aggregation
from annotator.core.species_names import name_key

A = TypeVar("A")
F = TypeVar("F")
BOX_COLUMNS = ("x", "y", "w", "h")
POINT_COLUMNS = ("x", "y")
LABEL_COLUMNS = ("label",)
SIZE_COLUMNS = ("w", "h", "width", "height")  # with one of these, x and y may be a box's corner and no click
DECIMALS = 4
_VERTICES = msgspec.json.Decoder(list[tuple[float, float]])


@dataclass(frozen=True)
class CrowdAnswerKind(Generic[A, F]):
    """One kind of answer: how it is read, consolidated and written."""

    columns: tuple[str, ...]
    read: Callable[
        [TableReader, Notes, str, str, list[str]], A | None
    ]  # given item, worker and cells; None skips
    methods: Collection[str]
    aggregate: Callable[[list[A], str], Iterable[F]]
    row: Callable[[F], Sequence[Cell]]  # item, the answer's columns, confidence


def _read_box(table: TableReader, notes: Notes, item: str, worker: str, cells: list[str]) -> WorkerShape:
    if not any(cells):
        return WorkerShape(item, worker, None, None)
    box = table.numbers(cells, BOX_COLUMNS)
    check_box(box)
    return WorkerShape(item, worker, np.array(box), None)


def _read_polygon(
    table: TableReader, notes: Notes, item: str, worker: str, cells: list[str]
) -> WorkerShape | None:
    try:
        contour = np.array(_VERTICES.decode(cells[0] or "[]"))
    except msgspec.DecodeError:
        raise InputError(
            f"polygon is '{cells[0][:40]}', which is not a list of vertices such as [[0, 0], [9, 0], [9, 9]]"
        ) from None
    if not len(contour):
        return WorkerShape(item, worker, None, None)
    if (contour[0] == contour[-1]).all():
        contour = contour[:-1]
    if len(contour) < 3:
        notes.add("Polygons of fewer than three vertices were skipped", 1, "answer", f"line {table.line}")
        return None
    if len(contour) > MAX_VERTICES or np.abs(contour).max() > MAX_COORDINATE:
        raise InputError(
            f"a polygon can have {MAX_VERTICES:,} vertices, within {MAX_COORDINATE:,} pixels of the corner"
        )
    return WorkerShape(item, worker, bounding_box(contour), contour)


def _read_click(
    table: TableReader, notes: Notes, item: str, worker: str, cells: list[str]
) -> still_images.WorkerClick:
    if not any(cells):
        return still_images.WorkerClick(item, worker)
    x, y = table.numbers(cells, POINT_COLUMNS)
    if max(abs(x), abs(y)) > MAX_COORDINATE:
        raise InputError(f"a click must lie within {MAX_COORDINATE:,} pixels of the corner")
    return still_images.WorkerClick(item, worker, (x, y))


def _read_label(
    table: TableReader, notes: Notes, item: str, worker: str, cells: list[str]
) -> aggregation.NamedVote:
    return aggregation.NamedVote(item, worker, cells[0])


def _label_row(verdict: aggregation.NamedVerdict) -> list[Cell]:
    return [verdict.item, verdict.label, round(verdict.confidence, DECIMALS)]


def _click_row(spot: still_images.AggregatedPoint) -> list[Cell]:
    return [spot.item, *np.round([*spot.point, spot.confidence], DECIMALS).tolist()]


def _box_row(found: AggregatedShape) -> list[Cell]:
    return [found.item, *np.round([*found.box, found.confidence], DECIMALS).tolist()]


def _polygon_row(found: AggregatedShape) -> list[Cell]:
    assert found.contour is not None
    vertices = [list(map(plain_number, vertex)) for vertex in found.contour.round(DECIMALS).tolist()]
    return [found.item, json.dumps(vertices), round(found.confidence, DECIMALS)]


# The first whose columns a file has is its kind, so the richest comes first.
ANSWER_KINDS: tuple[CrowdAnswerKind[Any, Any], ...] = (
    CrowdAnswerKind(("polygon",), _read_polygon, SHAPE_METHODS, aggregate_shapes, _polygon_row),
    CrowdAnswerKind(BOX_COLUMNS, _read_box, SHAPE_METHODS, aggregate_shapes, _box_row),
    CrowdAnswerKind(
        POINT_COLUMNS,
        _read_click,
        still_images.STILL_CLICK_METHODS,
        still_images.aggregate_clicks,
        _click_row,
    ),
    CrowdAnswerKind(LABEL_COLUMNS, _read_label, LABEL_METHODS, aggregation.aggregate_votes, _label_row),
)


def read_answers(source: SourceFile, notes: Notes) -> tuple[CrowdAnswerKind[Any, Any], list[Any]]:
    with open_table(source, header_with("item", "worker"), "a header with item and worker") as table:
        kind = next((each for each in ANSWER_KINDS if table.has(*each.columns)), None)
        if kind is None:
            known = " or ".join(",".join(each.columns) for each in ANSWER_KINDS)
            raise InputError(
                f"the answers that can be consolidated are {known}, "
                f"and this file's columns are {','.join(table.first)[:200]}"
            )
        if kind.columns == POINT_COLUMNS and (size := next(filter(table.has, SIZE_COLUMNS), None)):
            raise InputError(
                f"there is a column called {size}: boxes need x,y,w,h, and clicks x,y without it"
            )
        answers = []
        for item, worker, *cells in table.records("item", "worker", *kind.columns):
            if not (item and worker):
                raise InputError(f"{'worker' if item else 'item'} is empty")
            if (answer := kind.read(table, notes, item, worker, cells)) is not None:
                answers.append(answer)
    if not answers:
        raise source.error("there are no answers under the header")
    _note_similar_workers({answer.worker for answer in answers}, notes)
    return kind, answers


def _note_similar_workers(workers: Collection[str], notes: Notes) -> None:
    """Warn of workers with nearly the same name.

    They are not merged, because on some platforms different people's ids differ only in capitals.
    """
    first: dict[str, str] = {}
    for worker in sorted(workers):
        if (other := first.setdefault(name_key(worker).rstrip("."), worker)) != worker:
            pair = f"'{other[:40]}' and '{worker[:40]}'"
            notes.add("Workers whose names are nearly the same were kept apart", 1, "worker", pair)


def read_experts(
    source: SourceFile, votes: Sequence[aggregation.NamedVote], notes: Notes
) -> list[aggregation.NamedVote]:
    """Experts' labels, as `item,label`, for some of the items that `votes` are about."""
    asked, given = {vote.item for vote in votes}, dict[str, str]()
    with open_table(source, header_with("item", *LABEL_COLUMNS), "a header with item and label") as table:
        for item, label in table.records("item", *LABEL_COLUMNS):
            where = f"line {table.line}"
            if not label:
                notes.add("Experts' rows with no label were skipped", 1, "row", where)
            elif item not in asked:
                notes.add("Experts' labels for items with no answers were skipped", 1, "row", where)
            elif name_key(first := given.setdefault(item, label)) != name_key(label):
                raise InputError(f"item '{item[:40]}' is both '{first[:40]}' and '{label[:40]}'; keep one")
    if not given:
        raise source.error("it has no label for any item in the answers")
    voted = set(map(name_key, {vote.label for vote in votes}))
    for item, label in given.items():
        if name_key(label) not in voted:
            notes.add("Experts gave labels that no worker did; check their spelling", 1, "item", item[:40])
    return [aggregation.NamedVote(item, None, label) for item, label in given.items()]


def write_consolidated(path: Path, kind: CrowdAnswerKind[Any, F], found: Iterable[F]) -> None:
    write_table(path, ["item", *kind.columns, "confidence"], map(kind.row, found))
