"""Writes, reads and deletes objects in bulk, for people's ground truths and for the best ground truth, and
converts Track and Object rows to and from the API's JSON and the core's keyframes.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, groupby, islice, pairwise, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import Field, Model, QuerySet

from annotator.core import annotation as core
from annotator.core.keyframes import Keyframes
from annotator.core.progress import Progress, no_progress
from annotator.core.serialization import pack_contour, unpack_contour
from annotator.groundtruth.models import Object, Track

# Rows are plain tuples, inserted by plain SQL, because `bulk_create` spends most of a large import building
# models. Writes and deletions go in short transactions, so that they never hold up an autosave on SQLite.


ROWS_PER_TRANSACTION = 2000
ROWS_PER_DELETE = 10_000
MAX_SQL_PARAMETERS = 999  # in one statement, on the oldest SQLite that Django supports
MAX_INTEGER = 2**31 - 1  # in a column
TRACK_COLUMNS = ("pk", "key", "taxon_id", "lineage", "attributes")
SHARED_COLUMNS = ("frame", "x", "y", "w", "h", "contour", "origin", "occluded", "count", "attributes")

RowValues = tuple[Any, ...]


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


def object_rows(model: type[Model], /, *tracks: core.Track, **others: Iterable[Any]) -> Iterator[RowValues]:
    """One row of `model` for each of the tracks' objects. `others` has the columns that are not shared."""
    attributes = chain.from_iterable(track.object_attributes for track in tracks)
    columns = {
        "frame": _joined(tracks, "frames").tolist(),
        **dict(zip("xywh", _joined(tracks, "boxes").T.tolist(), strict=True)),
        "contour": map(pack_contour, chain.from_iterable(track.contours for track in tracks)),
        "origin": _joined(tracks, "origins").tolist(),
        "occluded": _joined(tracks, "occluded").tolist(),
        "count": _joined(tracks, "counts").tolist(),
        "attributes": (json.dumps(each) if each else None for each in attributes),
        **others,
    }
    return zip(*(columns[field.name] for field in _inserted_fields(model)), strict=True)


def _joined(parts: Sequence[object], column: str) -> np.ndarray:
    return np.concatenate([getattr(part, column) for part in parts])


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


def read_tracks(
    tracks: Iterable[Any], objects: QuerySet[Any], taxon_names: Mapping[int, str], certainty: str, other: str
) -> Iterator[tuple[Any, core.Track, Sequence[Any]]]:
    """Each Track or BestTrack row that has objects, as the core's track, with its objects' `other` column.

    `certainty` is the name of that column. A track that is drawn or deleted between the two reads is left
    out. Arrays are made for many tracks at once and then sliced, since an image set has a track to an object.
    """
    by_id, names = {row.pk: row for row in tracks}, ("track_id", *SHARED_COLUMNS, certainty, other)
    values = objects.order_by("track_id", "frame").values_list(*names).iterator(ROWS_PER_TRANSACTION)
    for batch, starts in _batches_of_whole_tracks(values):
        column = dict(zip(names, zip(*batch, strict=True), strict=True))
        frames, counts = np.array(column["frame"], np.int64), np.array(column["count"], np.int64)
        boxes = np.column_stack([np.array(column[name], np.float64) for name in "xywh"])
        origins, occluded = np.array(column["origin"], np.uint8), np.array(column["occluded"], np.bool_)
        contours, certainties = (
            tuple(map(unpack_contour, column["contour"])),
            np.array(column[certainty], float),
        )
        for start, stop in pairwise([*starts, len(batch)]):
            if row := by_id.get(column["track_id"][start]):
                own = slice(start, stop)
                track = core.Track(  # it was validated before it was stored
                    frames=frames[own],
                    boxes=boxes[own],
                    contours=contours[own],
                    origins=origins[own],
                    occluded=occluded[own],
                    certainty=certainties[own],
                    counts=counts[own],
                    object_attributes=column["attributes"][own],
                    taxon=taxon_names.get(row.taxon_id or 0),
                    key=row.key,
                    lineage=getattr(row, "lineage", ""),  # a best track is no copy
                    attributes=row.attributes or {},
                )
                yield row, track, column[other][own]


def _batches_of_whole_tracks(rows: Iterable[RowValues]) -> Iterator[tuple[list[RowValues], list[int]]]:
    """Rows that begin with their track's id, a few thousand at a time, with where each track starts."""
    batch: list[RowValues] = []
    starts = []
    for _, own in groupby(rows, key=itemgetter(0)):
        starts.append(len(batch))
        batch += own
        if len(batch) >= ROWS_PER_TRANSACTION:
            yield batch, starts
            batch, starts = [], []
    if batch:
        yield batch, starts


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
            "number": track.number,
            "taxon": track.taxon_id,
            "attributes": track.attributes,
            "lineage": track.lineage,
            "conflict_of": track.conflict_of,
            "sides": track.sides,
            "client": track.client,
            "keyframes": keyframes[track.pk],
        }
        for track in tracks
        if track.pk in keyframes
    ]


def read_keyframes(
    tracks: Iterable[Any], objects: QuerySet[Object], names: Mapping[int, str]
) -> Iterator[Keyframes]:
    """The tracks as the core's keyframes. They are Track rows, or named tuples of their `TRACK_COLUMNS`."""
    for _, track, outside in read_tracks(tracks, objects, names, "certainty", "outside"):
        yield Keyframes(track, np.array(outside))


def keyframe_rows(ground_truth_id: int, tracks: Mapping[int, Keyframes]) -> Iterator[RowValues]:
    """The Object rows of these tracks, which are given by their ids."""
    stored, lengths = list(tracks.values()), list(map(len, tracks.values()))
    return object_rows(
        Object,
        *(keyframes.track for keyframes in stored),
        ground_truth=repeat(ground_truth_id, sum(lengths)),
        track=np.repeat(list(tracks), lengths).tolist(),
        outside=_joined(stored, "outside").tolist(),
        certainty=_nan_as_none(_joined([keyframes.track for keyframes in stored], "certainty")),
    )


def insert_tracks(
    ground_truth_id: int, tracks: Sequence[core.Track], taxon_ids: Mapping[str, int], progress: Progress
) -> None:
    """Store dense tracks, each with a key of its own, in a ground truth that has none yet.

    They are numbered in order of first frame.
    """
    stored = list(map(Keyframes.of, tracks))
    first_frames = [track.frames.item(0) for track in tracks]
    columns: dict[str, Iterable[Any]] = {
        "ground_truth": repeat(ground_truth_id),
        "key": (track.key for track in tracks),
        "number": iter((np.argsort(first_frames, kind="stable").argsort() + 1).tolist()),
        "taxon": (taxon_ids[track.taxon] if track.taxon else None for track in tracks),
        "lineage": (track.lineage for track in tracks),
        "attributes": (json.dumps(dict(track.attributes)) if track.attributes else "{}" for track in tracks),
        "first_frame": iter(first_frames),
        "last_frame": (track.frames.item(-1) for track in tracks),
        "keyframe_count": map(len, stored),
        "object_count": map(len, tracks),
    }
    every = (columns.get(field.name) or repeat(field.get_default()) for field in _inserted_fields(Track))
    insert_in_batches(Track, [zip(*every, strict=False)], len(tracks), no_progress)
    ids = dict(Track.objects.filter(ground_truth=ground_truth_id).values_list("key", "pk"))
    ends = list(accumulate(map(len, stored), initial=0))
    batches = groupby(zip(ends, stored, strict=False), key=lambda each: each[0] // ROWS_PER_TRANSACTION)
    rows = (
        keyframe_rows(ground_truth_id, {ids[keyframes.track.key]: keyframes for _, keyframes in batch})
        for _, batch in batches
    )
    insert_in_batches(Object, rows, ends[-1], progress)


def certainties_or_none(track: core.Track) -> list[float | None]:
    """The core has NaN for an object with no certainty, and the database and the API have null."""
    return _nan_as_none(track.certainty)


def _nan_as_none(values: np.ndarray) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]
