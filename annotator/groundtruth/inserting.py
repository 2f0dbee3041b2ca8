"""Object rows in bulk, as plain SQL: `bulk_create` spends most of a large import building models."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from django.db import connection, transaction

from annotator.core.keyframes import Keyframes
from annotator.core.packing import pack_contour
from annotator.groundtruth.models import Object, Track

FIELDS = [field for field in Object._meta.fields if not field.primary_key]

Row = tuple[Any, ...]


def rows_of(row: Track, keyframes: Keyframes) -> Iterator[Row]:
    track = keyframes.track
    columns = {
        "ground_truth": repeat(row.ground_truth_id, len(track)),
        "track": repeat(row.pk, len(track)),
        "frame": track.frames.tolist(),
        **dict(zip("xywh", track.boxes.T.tolist(), strict=True)),
        "contour": map(pack_contour, track.contours),
        "origin": track.origins.tolist(),
        "outside": keyframes.outside.tolist(),
        "occluded": track.occluded.tolist(),
        "certainty": (None if math.isnan(value) else value for value in track.certainty.tolist()),
        "count": track.counts.tolist(),
        "attributes": (json.dumps(each) if each else None for each in track.object_attributes),
    }
    return zip(*(columns[field.name] for field in FIELDS), strict=True)


def insert(rows: Sequence[Row]) -> None:
    """All in one transaction."""
    quote = connection.ops.quote_name
    names = ", ".join(quote(str(field.column)) for field in FIELDS)
    statement = f"INSERT INTO {quote(Object._meta.db_table)} ({names}) VALUES "
    places = f"({', '.join(['%s'] * len(FIELDS))})"
    at_once = connection.ops.bulk_batch_size(FIELDS, rows)
    with transaction.atomic(), connection.cursor() as cursor:
        for start in range(0, len(rows), at_once):
            part = rows[start : start + at_once]
            cursor.execute(statement + ", ".join([places] * len(part)), list(chain.from_iterable(part)))
