"""Object rows in bulk, as plain SQL: `bulk_create` spends most of a large import building models."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

from django.db import transaction

from annotator.core import annotation as core
from annotator.core.keyframes import Keyframes
from annotator.core.packing import pack_contour
from annotator.groundtruth.models import Object, Track
from annotator.projects.writing import columns_of, insert_values

FIELDS = columns_of(Object)

Row = tuple[Any, ...]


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
    return zip(*(columns[field.name] for field in FIELDS), strict=True)


@transaction.atomic
def insert(rows: Sequence[Row]) -> None:
    insert_values(Object, rows)
