"""Object rows in bulk, as plain SQL: `bulk_create` spends most of a large import building models."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

from django.db import transaction

from annotator.core.keyframes import Keyframes
from annotator.core.packing import pack_contour
from annotator.groundtruth.models import Object, Track
from annotator.projects.writing import columns_of, insert_values

FIELDS = columns_of(Object)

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


@transaction.atomic
def insert(rows: Sequence[Row]) -> None:
    insert_values(Object, rows)
