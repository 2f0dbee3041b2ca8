"""Writes, reads and deletes objects in bulk, for people's ground truths and for the best ground truth, and
converts Track and Object rows to and from the API's JSON and the core's keyframes.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, pairwise, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Field, Model, QuerySet

from annotator.core import annotation as core
from annotator.core.keyframes import Keyframes
from annotator.core.progress import Progress
from annotator.core.serialization import pack_contour, unpack_contour
from annotator.groundtruth.models import Object, Track

# Rows are plain tuples, inserted by plain SQL, because `bulk_create` spends most of a large import building
# models. Writes and deletions go in short transactions, so that they never hold up an autosave on SQLite.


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


# What follows works on plain tuples and dicts, for speed.


Json = dict[str, Any]

OBJECT_DEFAULTS = {
    "origin": 0,
    "outside": False,
    "occluded": False,
    "certainty": None,
    "count": 1,
    "attributes": None,
}
_DEFAULT_VALUES = tuple(OBJECT_DEFAULTS.values())


def object_json(
    frame: int, box: Sequence[float], contour: core.Contour | None, rest: tuple[Any, ...]
) -> Json:
    """One object as the API writes it. Fields that are at their default are left out.

    `rest` holds the values of the fields in `OBJECT_DEFAULTS`, in that order. The contour stays an array,
    which the API's renderer writes several times faster than a list.
    """
    written: Json = {"frame": frame, "box": box}
    if contour is not None:
        written["contour"] = contour.ravel()
    if rest != _DEFAULT_VALUES:
        for name, value, usual in zip(OBJECT_DEFAULTS, rest, _DEFAULT_VALUES):  # noqa: B905, since `strict` doubles its cost
            if value != usual:
                written[name] = value
    return written


def object_from_json(track: Track, keyframe: Json) -> Object:
    x, y, w, h = keyframe["box"]
    return Object(
        ground_truth_id=track.ground_truth_id,
        track_id=track.pk,
        frame=keyframe["frame"],
        x=x,
        y=y,
        w=w,
        h=h,
        contour=pack_contour(keyframe.get("contour")),
        **{name: keyframe.get(name, default) for name, default in OBJECT_DEFAULTS.items()},
    )


def count_objects(keyframes: Iterable[tuple[int, bool]]) -> int:
    """On how many frames a fish is present, given the frame of each keyframe and whether it is outside."""
    ordered = sorted(keyframes)
    last = 1 if ordered and not ordered[-1][1] else 0
    return last + sum(stop - start for (start, outside), (stop, _) in pairwise(ordered) if not outside)


def tracks_json(tracks: Sequence[Track]) -> list[Json]:
    """The tracks with their keyframes. One that has been deleted since its row was read is left out."""
    columns = ("track_id", "frame", "x", "y", "w", "h", "contour", *OBJECT_DEFAULTS)
    values = Object.objects.filter(track__in=tracks).order_by("track_id", "frame").values_list(*columns)
    keyframes = {
        track_id: [object_json(row[1], row[2:6], unpack_contour(row[6]), row[7:]) for row in rows]
        for track_id, rows in groupby(values.iterator(), key=itemgetter(0))
    }
    return [
        {
            "key": track.key,
            "taxon": track.taxon_id,
            "attributes": track.attributes,
            "lineage": track.lineage,
            "conflict_of": track.conflict_of,
            "keyframes": keyframes[track.pk],
        }
        for track in tracks
        if track.pk in keyframes
    ]


def read_keyframes(
    tracks: Iterable[Track], objects: QuerySet[Object], names: Mapping[int, str]
) -> Iterator[Keyframes]:
    """The tracks as the core's keyframes. One that is drawn or deleted between the two reads is left out."""
    by_id = {track.pk: track for track in tracks}
    for track_id, columns in read_columns_by_track(objects, "outside", "certainty"):
        if row := by_id.get(track_id):
            certainty = np.array(columns["certainty"], dtype=float)
            track = track_from_columns(row, columns, names, certainty=certainty, lineage=row.lineage)
            yield Keyframes(track, np.array(columns["outside"]))


def keyframe_rows(row: Track, keyframes: Keyframes) -> Iterator[RowValues]:
    track = keyframes.track
    return object_rows(
        Object,
        track,
        ground_truth=repeat(row.ground_truth_id, len(track)),
        track=repeat(row.pk, len(track)),
        outside=keyframes.outside.tolist(),
        certainty=certainties_or_none(track),
    )


def certainties_or_none(track: core.Track) -> list[float | None]:
    """The core has NaN for an object with no certainty, and the database and the API have null."""
    return [None if math.isnan(value) else value for value in track.certainty.tolist()]
