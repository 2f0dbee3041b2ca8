"""Writes, reads and deletes objects in bulk, for people's ground truths and for the best ground truth.

Rows are plain tuples, inserted by plain SQL, because `bulk_create` spends most of a large import building
models. Writes and deletions go in short transactions, so that they never hold up an autosave on SQLite.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Field, Model, QuerySet

from annotator.core import annotation as core
from annotator.core.packing import pack_contour, unpack_contour
from annotator.core.progress import Progress

ROWS_PER_TRANSACTION = 2000
ROWS_PER_DELETE = 10_000
MAX_SQL_PARAMETERS = 999  # in one statement, on the oldest SQLite that Django supports
SHARED_COLUMNS = ("frame", "x", "y", "w", "h", "contour", "origin", "occluded", "count", "attributes")

RowValues = tuple[Any, ...]
TrackColumns = dict[str, Sequence[Any]]  # each column's values, for the objects of one track


def _inserted_fields(model: type[Model]) -> list[Field[Any, Any]]:
    return [field for field in model._meta.fields if not field.primary_key]


def insert_rows(model: type[Model], rows: Sequence[RowValues]) -> None:
    """Insert rows that hold the database's value for each of the model's fields but its id, in order."""
    fields = _inserted_fields(model)
    names = ", ".join(f'"{field.column}"' for field in fields)
    statement = f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES '
    placeholders, at_once = f"({', '.join(['%s'] * len(fields))})", MAX_SQL_PARAMETERS // len(fields)
    with connection.cursor() as cursor:
        for start in range(0, len(rows), at_once):
            part = rows[start : start + at_once]
            cursor.execute(statement + ", ".join([placeholders] * len(part)), list(chain.from_iterable(part)))


def object_rows(model: type[Model], track: core.Track, /, **others: Iterable[Any]) -> Iterator[RowValues]:
    """One row of `model` for each of the track's objects. `others` has the columns that are not shared."""
    columns = {
        "frame": track.frames.tolist(),
        **dict(zip("xywh", track.boxes.T.tolist(), strict=True)),
        "contour": map(pack_contour, track.contours),
        "origin": track.origins.tolist(),
        "occluded": track.occluded.tolist(),
        "count": track.counts.tolist(),
        "attributes": (json.dumps(each) if each else None for each in track.object_attributes),
        **others,
    }
    return zip(*(columns[field.name] for field in _inserted_fields(model)), strict=True)


def insert_in_batches(
    model: type[Model], rows_by_track: Iterable[Iterable[RowValues]], total: int, progress: Progress
) -> None:
    """Insert `total` rows, with a transaction for each batch."""
    rows, written = chain.from_iterable(rows_by_track), 0
    while batch := list(islice(rows, ROWS_PER_TRANSACTION)):
        with transaction.atomic():
            insert_rows(model, batch)
        written += len(batch)
        progress(written / total)


def delete_in_batches(rows: QuerySet[Any]) -> None:
    while rows.model.objects.filter(pk__in=rows.values("pk")[:ROWS_PER_DELETE]).delete()[0]:
        pass


def read_columns_by_track(objects: QuerySet[Any], *others: str) -> Iterator[tuple[int, TrackColumns]]:
    """Each track's id with the shared columns of its objects, and the `others`, in order of frame."""
    names = ("track_id", *SHARED_COLUMNS, *others)
    rows = objects.order_by("track_id", "frame").values_list(*names).iterator(ROWS_PER_TRANSACTION)
    for track_id, own in groupby(rows, key=itemgetter(0)):
        yield track_id, dict(zip(names, zip(*own, strict=True), strict=True))


def track_from_columns(
    row: Any, columns: TrackColumns, taxon_names: Mapping[int, str], **others: Any
) -> core.Track:
    """Build the core's track from a Track or BestTrack row and its objects. `others` go to the track too."""
    return core.Track.of(
        columns["frame"],
        np.array((columns["x"], columns["y"], columns["w"], columns["h"]), dtype=float).T.copy(),
        list(map(unpack_contour, columns["contour"])),
        origins=columns["origin"],
        occluded=columns["occluded"],
        counts=columns["count"],
        object_attributes=columns["attributes"],
        taxon=taxon_names.get(row.taxon_id or 0),
        key=row.key,
        attributes=row.attributes,
        **others,
    )
