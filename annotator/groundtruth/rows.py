"""Converts Track and Object rows to and from the API's JSON and the core's keyframes.

It works on plain tuples and dicts, for speed.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise, repeat
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotator.core import annotation as core
from annotator.core.keyframes import Keyframes
from annotator.core.packing import pack_contour, unpack_contour
from annotator.groundtruth.bulk import RowValues, object_rows, read_columns_by_track, track_from_columns
from annotator.groundtruth.models import Object, Track

Json = dict[str, Any]

DEFAULTS = {
    "origin": 0,
    "outside": False,
    "occluded": False,
    "certainty": None,
    "count": 1,
    "attributes": None,
}
_USUAL = tuple(DEFAULTS.values())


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
    if rest != _USUAL:
        for name, value, usual in zip(DEFAULTS, rest, _USUAL):  # noqa: B905, since `strict` doubles its cost
            if value != usual:
                written[name] = value
    return written


def object_row(track: Track, keyframe: Json) -> Object:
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
        **{name: keyframe.get(name, default) for name, default in DEFAULTS.items()},
    )


def object_count(keyframes: Iterable[tuple[int, bool]]) -> int:
    """On how many frames a fish is present, given the frame of each keyframe and whether it is outside."""
    ordered = sorted(keyframes)
    last = 1 if ordered and not ordered[-1][1] else 0
    return last + sum(stop - start for (start, outside), (stop, _) in pairwise(ordered) if not outside)


def tracks_json(tracks: Sequence[Track]) -> list[Json]:
    """The tracks with their keyframes. One that has been deleted since its row was read is left out."""
    columns = ("track_id", "frame", "x", "y", "w", "h", "contour", *DEFAULTS)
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
