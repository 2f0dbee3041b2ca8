"""Object rows in bulk, as plain SQL: `bulk_create` spends most of a large import building models."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from django.db import connection, transaction
from django.db.models import Field, Model

from annotator.core import annotation as core
from annotator.core.keyframes import Keyframes
from annotator.core.packing import pack_contour
from annotator.groundtruth.models import Object, Track

MOST_PARAMETERS = 999  # in one statement, on the oldest SQLite that Django supports

Row = tuple[Any, ...]


def columns_of(model: type[Model]) -> list[Field[Any, Any]]:
    return [field for field in model._meta.fields if not field.primary_key]


def insert_rows(model: type[Model], rows: Sequence[Row]) -> None:
    """Each row has the database's values for `columns_of(model)`."""
    fields = columns_of(model)
    names = ", ".join(f'"{field.column}"' for field in fields)
    places, at_once = f"({', '.join(['%s'] * len(fields))})", MOST_PARAMETERS // len(fields)
    with connection.cursor() as cursor:
        for start in range(0, len(rows), at_once):
            part = rows[start : start + at_once]
            statement = (
                f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES {", ".join([places] * len(part))}'
            )
            cursor.execute(statement, list(chain.from_iterable(part)))


def shape_columns(track: core.Track) -> dict[str, Iterable[Any]]:
    """The database's values for the columns that an Object and a BestObject have in common."""
    return {
        "frame": track.frames.tolist(),
        **dict(zip("xywh", track.boxes.T.tolist(), strict=True)),
        "contour": map(pack_contour, track.contours),
        "origin": track.origins.tolist(),
        "occluded": track.occluded.tolist(),
        "count": track.counts.tolist(),
        "attributes": (json.dumps(each) if each else None for each in track.object_attributes),
    }


def rows_of(row: Track, keyframes: Keyframes) -> Iterator[Row]:
    track = keyframes.track
    columns = {
        "ground_truth": repeat(row.ground_truth_id, len(track)),
        "track": repeat(row.pk, len(track)),
        **shape_columns(track),
        "outside": keyframes.outside.tolist(),
        "certainty": (None if math.isnan(value) else value for value in track.certainty.tolist()),
    }
    return zip(*(columns[field.name] for field in columns_of(Object)), strict=True)


@transaction.atomic
def insert(rows: Sequence[Row]) -> None:
    insert_rows(Object, rows)
