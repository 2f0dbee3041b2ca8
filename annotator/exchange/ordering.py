"""PostgreSQL reorders the keys of JSON and SQLite does not, so exports put attributes in order of name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annotator.core.annotation import Annotation


def _ordered(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _ordered(value[name]) for name in sorted(value)}
    return [_ordered(each) for each in value] if isinstance(value, list) else value


def with_ordered_attributes(annotation: Annotation) -> Annotation:
    """Sort attributes by name. PostgreSQL reorders JSON keys and SQLite does not, and exports must match."""
    tracks = (
        replace(
            track,
            attributes=_ordered(track.attributes),
            object_attributes=tuple(each and _ordered(each) for each in track.object_attributes),
        )
        for track in annotation.tracks
    )
    return replace(annotation, tracks=tuple(tracks))
