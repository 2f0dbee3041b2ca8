"""Joins the tracks of neighbouring stretches."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from annotator.core.annotation import Annotation, Floats, Origin, Track
from annotator.core.geometry.matching import match
from annotator.core.vision.detection.linking import MIN_LIKENESS, likeness


def joined(parts: Sequence[Annotation]) -> tuple[Track, ...]:
    """Join each track that reaches the end of one part to the track that continues it in the next."""
    fish: list[list[Track]] = []
    latest: list[list[Track]] = []
    for part in sorted((each for each in parts if each.coverage), key=lambda each: each.coverage.ranges):
        border = part.coverage.ranges[0][0]
        ends = [pieces for pieces in latest if pieces[-1].frames[-1] == border - 1]
        starts = [track for track in part.tracks if track.frames[0] == border]
        forecasts = np.array([_next_box(pieces[-1]) for pieces in ends]).reshape(-1, 4)
        firsts = np.array([track.boxes[0] for track in starts]).reshape(-1, 4)
        pairs = zip(*match(likeness(forecasts, firsts), MIN_LIKENESS), strict=True)
        earlier = {starts[start]: ends[end] for end, start in pairs}
        latest = [earlier.get(track, []) for track in part.tracks]
        fish += [pieces for pieces in latest if not pieces]
        for pieces, track in zip(latest, part.tracks, strict=True):
            pieces.append(track)
    return tuple(map(_whole, fish))


def _next_box(track: Track) -> Floats:
    last, before = track.boxes[-1], track.boxes[-2:][0]
    return np.concatenate([2 * last[:2] - before[:2], last[2:]])


def _whole(pieces: list[Track]) -> Track:
    """One track from its pieces. It takes the taxon that it has on the most frames."""
    names: Counter[str] = Counter()
    for each in pieces:
        names.update({each.taxon: len(each)} if each.taxon else {})
    return Track.of(
        np.concatenate([each.frames for each in pieces]),
        np.concatenate([each.boxes for each in pieces]),
        [ring for each in pieces for ring in each.contours],
        origins=Origin.MACHINE,
        certainty=np.concatenate([each.certainty for each in pieces]),
        taxon=max(names, key=lambda name: names[name], default=None),
    )
