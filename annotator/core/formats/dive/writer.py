from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.json import encode

from annotator.core.annotation import Track
from annotator.core.formats import events
from annotator.core.formats.base import Clip
from annotator.core.formats.losses import Feature, note_losses
from annotator.core.formats.notes import Notes
from annotator.core.formats.objects import Object, numbered, objects_of

TITLE = "DIVE JSON"
NO_SPECIES = "unknown"


def write(clips: Iterable[Clip], species: Sequence[str], folder: Path, notes: Notes) -> Iterator[Path]:
    for clip, before in numbered(clips):
        path = folder / f"{clip.path}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(
                b'{"version":2,%b"tracks":{' % (b'"fps":%b,' % encode(clip.rate) if clip.rate else b"")
            )
            tracks = groupby(objects_of(clip, before, by_frame=False), attrgetter("number", "track"))
            for (number, track), objects in tracks:
                file.write(b'%b\n"%d":' % (b"," if number > before + 1 else b"", number))
                file.writelines(_track(number, track, objects, notes))
            file.write(b'\n},"groups":%b}\n' % encode(_groups(clip, before, notes)))
        note_losses(clip, TITLE, notes, Feature.CLICKS)
        yield path


def _track(number: int, track: Track, objects: Iterator[Object], notes: Notes) -> Iterator[bytes]:
    # DIVE has one score for a whole track. Each object's own goes among its attributes.
    scores = track.certainty
    score = float(scores.mean().round(6)) if np.isfinite(scores).all() else 1
    head = {
        "id": number,
        "begin": int(track.frames[0]),
        "end": int(track.frames[-1]),
        "confidencePairs": [[track.taxon or NO_SPECIES, score]],
        "attributes": dict(track.attributes),
    }
    yield encode(head)[:-1] + b',"features":['
    for n, each in enumerate(objects):
        yield (b",\n" if n else b"\n") + encode(_feature(each, notes))
    yield b"]}"


def _feature(each: Object, notes: Notes) -> dict[str, Any]:
    bounds = list(map(round, each.corners))
    if bounds != each.corners:
        notes.add(f"{TITLE} cannot hold fractions of a pixel in a box, which were rounded", 1, "object")
    feature: dict[str, Any] = {"frame": each.frame, "bounds": bounds, "keyframe": True, "interpolate": False}
    if attributes := each.all_attributes():
        feature["attributes"] = dict(sorted(attributes.items()))
    if each.contour is not None:
        ring = each.contour.tolist()
        polygon = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
        shape = {"type": "Feature", "properties": {"key": ""}, "geometry": polygon}
        feature["geometry"] = {"type": "FeatureCollection", "features": [shape]}
    return feature


def _groups(clip: Clip, tracks_before: int, notes: Notes) -> dict[str, Any]:
    """The clip's events as DIVE groups. Each holds the tracks of the event's fish, over its frames."""
    groups: dict[str, Any] = {}
    for event, places in events.with_tracks(clip):
        first, last = event.start, event.stop - 1
        if not (members := events.track_ids(places, tracks_before)):
            table = events.FILE_NAME
            notes.add(f"{TITLE} cannot hold events with no track, which are only in {table}", 1, "event")
            continue
        number = len(groups) + 1
        groups[str(number)] = {
            "id": number,
            "begin": first,
            "end": last,
            "confidencePairs": [[event.label, 1 if event.score is None else event.score]],
            "attributes": {"origin": event.origin, "author": event.author},
            "members": {str(member): {"ranges": [[first, last]]} for member in members},
        }
    return groups
