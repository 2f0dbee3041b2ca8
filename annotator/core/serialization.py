"""Packs contours and whole annotations into bytes for storage, exactly and without pickle."""

import io
import json
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from annotator.core.annotation import ARRAY_COLUMNS, Annotation, Contour, Coverage, Floats, Ints, Scope, Track

PACK_VERSION = 1

TaxonMapper = Callable[[str], str | None]
"""Turns each taxon's name into what is stored for it, such as its id, or back."""


def pack_contour(contour: Contour | None) -> bytes | None:
    return None if contour is None else np.asarray(contour, dtype="<f8").tobytes()


def unpack_contour(packed: bytes | memoryview | None) -> Contour | None:
    return None if packed is None else np.frombuffer(packed, dtype="<f8").reshape(-1, 2)


def flatten_contours(contours: Sequence[Contour | None]) -> tuple[Floats, Ints]:
    """All the vertices in one array, and where each contour starts and ends in it. None takes no rows."""
    ends = np.cumsum([0, *(0 if contour is None else len(contour) for contour in contours)])
    return np.concatenate([np.empty((0, 2)), *(each for each in contours if each is not None)]), ends


def split_contours(vertices: Floats, ends: Ints) -> list[Contour | None]:
    """The reverse of `flatten_contours`."""
    if not len(vertices):
        return [None] * (len(ends) - 1)
    return [vertices[a:b] if b > a else None for a, b in pairwise(ends.tolist())]


def pack_annotation(annotation: Annotation, rename: TaxonMapper = str) -> bytes:
    """A NumPy archive that holds a JSON header, and every track's columns end to end."""
    tracks = annotation.tracks
    header = {
        "version": PACK_VERSION,
        "coverage": annotation.coverage.as_lists(),
        "scope": annotation.scope.value,
        "scope_taxa": sorted(filter(None, map(rename, annotation.scope_taxa))),
        "tracks": [
            {
                "taxon": rename(track.taxon) if track.taxon else None,
                "key": track.key,
                "lineage": track.lineage,
                "attributes": track.attributes,
                "object_attributes": track.object_attributes if any(track.object_attributes) else None,
            }
            for track in tracks
        ],
    }
    if annotation.watched_only:
        header["watched_only"] = annotation.watched_only.as_lists()
    if annotation.rejected:
        header["rejected"] = sorted(annotation.rejected)
    vertices, contour_ends = flatten_contours([contour for track in tracks for contour in track.contours])
    columns = {
        name: np.concatenate([getattr(track, name) for track in (Track.of([], []), *tracks)])
        for name in ARRAY_COLUMNS
    }
    buffer = io.BytesIO()
    np.savez(
        buffer,
        allow_pickle=False,
        header=np.frombuffer(json.dumps(header).encode(), dtype=np.uint8),
        track_ends=np.cumsum([0, *map(len, tracks)]),
        contour_ends=contour_ends,
        vertices=vertices,
        **columns,
    )
    return buffer.getvalue()


def unpack_annotation(packed: bytes | memoryview, rename: TaxonMapper = str) -> Annotation:
    with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    contours = split_contours(arrays["vertices"], arrays["contour_ends"])
    tracks = tuple(
        Track(  # it was validated before it was packed
            taxon=rename(taxon) if (taxon := fields.pop("taxon")) else None,
            contours=tuple(contours[a:b]),
            object_attributes=tuple(fields.pop("object_attributes") or (None,) * (b - a)),
            **{name: arrays[name][a:b] for name in ARRAY_COLUMNS},
            **fields,
        )
        for fields, (a, b) in zip(header["tracks"], pairwise(arrays["track_ends"].tolist()), strict=True)
    )
    return Annotation(
        tracks,
        Coverage.of(header["coverage"]),
        Scope(header["scope"]),
        frozenset(filter(None, map(rename, header["scope_taxa"]))),
        watched_only=Coverage.of(header.get("watched_only", ())),
        rejected=frozenset(header.get("rejected", ())),
    )
