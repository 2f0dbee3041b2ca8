"""Putting a detector's new results in place of its earlier ones, without undoing people's judgements."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Annotation, Track
from annotator.core.coverage import Coverage
from annotator.core.geometry.boxes import iou

SAME_PLACE = 0.5  # IoU of two boxes
SAME_FISH = 0.5  # the share of two tracks' frames, taken together, on which they are in the same place


def within(annotation: Annotation, start: int, stop: int) -> Annotation:
    frames = Coverage.of([(start, stop)])
    tracks = (track.take(frames.contains(track.frames)) for track in annotation.tracks)
    return replace(
        annotation,
        tracks=tuple(filter(len, tracks)),
        coverage=annotation.coverage & frames,
        watched_only=annotation.watched_only & frames,
    )


def with_lineages(tracks: Sequence[Track], earlier: Sequence[Track]) -> tuple[Track, ...]:
    """A track that repeats an earlier one takes its lineage, and so stays accepted or rejected."""
    firsts, lasts = np.array([each.frames[[0, -1]] for each in earlier]).reshape(-1, 2).T
    pairs = [
        (_likeness(track, earlier[j]), i, j)
        for i, track in enumerate(tracks)
        for j in np.flatnonzero((firsts <= track.frames[-1]) & (lasts >= track.frames[0])).tolist()
    ]
    inherited: dict[int, str] = {}
    taken = set()
    for likeness, i, j in sorted(pairs, reverse=True):
        if likeness >= SAME_FISH and i not in inherited and j not in taken:
            inherited[i] = earlier[j].lineage
            taken.add(j)
    return tuple(replace(each, lineage=inherited.get(i) or _name(each)) for i, each in enumerate(tracks))


def _likeness(a: Track, b: Track) -> float:
    shared, in_a, in_b = np.intersect1d(a.frames, b.frames, assume_unique=True, return_indices=True)
    agreeing = np.count_nonzero(iou(a.boxes[in_a], b.boxes[in_b]) >= SAME_PLACE)
    return float(agreeing / (len(a) + len(b) - len(shared)))


def _name(track: Track) -> str:
    """From its content, so that the same result has the same name even if the earlier run was deleted."""
    digest = hashlib.blake2b(track.frames.tobytes() + track.boxes.tobytes(), digest_size=8)
    return f"detector:{digest.hexdigest()}"
