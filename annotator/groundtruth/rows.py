"""Track and Object rows to and from the API's form and the core's. Plain tuples and dicts, for speed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotator.core import annotation as core
from annotator.core.keyframes import Keyframes
from annotator.core.packing import pack_contour, unpack_contour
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
    """`rest` holds the fields of DEFAULTS. Those at their default are left out.

    The contour stays an array, which the API's renderer writes several times faster than a list.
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
    values = object_values(Object.objects.filter(track__in=tracks)).iterator()
    written = {
        track.pk: {
            "key": track.key,
            "taxon": track.taxon_id,
            "attributes": track.attributes,
            "lineage": track.lineage,
            "conflict_of": track.conflict_of,
            "keyframes": [object_json(row[1], row[2:6], unpack_contour(row[6]), row[7:]) for row in rows],
        }
        for track, rows in _by_track(tracks, values)
    }
    return [written[track.pk] for track in tracks if track.pk in written]


def core_keyframes(
    tracks: Sequence[Track], values: Iterable[Any], names: Mapping[int, str]
) -> Iterator[Keyframes]:
    """`values` are rows of `object_values`."""
    for track, rows in _by_track(tracks, values):
        _, frames, x, y, w, h, contours, origins, outside, occluded, certainty, counts, attributes = zip(
            *rows, strict=True
        )
        keyframes = core.Track.of(
            frames,
            np.column_stack([x, y, w, h]),
            [unpack_contour(contour) for contour in contours],
            origins=origins,
            occluded=occluded,
            certainty=np.array(certainty, dtype=float),
            counts=counts,
            object_attributes=attributes,
            taxon=names.get(track.taxon_id or 0),
            key=track.key,
            lineage=track.lineage,
            attributes=track.attributes,
        )
        yield Keyframes(keyframes, np.array(outside))


def object_values(objects: QuerySet[Object]) -> QuerySet[Object, Any]:
    columns = ("track_id", "frame", "x", "y", "w", "h", "contour", *DEFAULTS)
    return objects.order_by("track_id", "frame").values_list(*columns)


def _by_track(tracks: Sequence[Track], values: Iterable[Any]) -> Iterator[tuple[Track, Iterator[Any]]]:
    """A track drawn or deleted between the reading of `tracks` and of `values` is left out."""
    by_id = {track.pk: track for track in tracks}
    return ((by_id[pk], rows) for pk, rows in groupby(values, key=itemgetter(0)) if pk in by_id)
