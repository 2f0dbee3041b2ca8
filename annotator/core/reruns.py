"""Putting a detector's new results in place of its earlier ones, without undoing people's judgements."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Track
from annotator.core.same_fish import SAME_PLACE_OVERLAP, track_overlaps

# The share of two tracks' frames, taken together, on which they must be in the same place.
REPEATED_SHARE = 0.5


def with_lineages(tracks: Sequence[Track], earlier: Sequence[Track]) -> tuple[Track, ...]:
    """Gives each track the lineage of the earlier track that it repeats, or else a new one.

    A track that inherits a lineage stays accepted or rejected.
    """
    firsts, lasts = np.array([each.frames[[0, -1]] for each in earlier]).reshape(-1, 2).T
    pairs = [
        (_share_in_same_place(track, earlier[j]), i, j)
        for i, track in enumerate(tracks)
        for j in np.flatnonzero((firsts <= track.frames[-1]) & (lasts >= track.frames[0])).tolist()
    ]
    inherited: dict[int, str] = {}
    taken = set()
    for share, i, j in sorted(pairs, reverse=True):
        if share >= REPEATED_SHARE and i not in inherited and j not in taken:
            inherited[i] = earlier[j].lineage
            taken.add(j)
    return tuple(replace(each, lineage=inherited.get(i) or _name(each)) for i, each in enumerate(tracks))


def _share_in_same_place(a: Track, b: Track) -> float:
    overlaps = track_overlaps(a, b)
    return float(np.count_nonzero(overlaps >= SAME_PLACE_OVERLAP) / (len(a) + len(b) - len(overlaps)))


def _name(track: Track) -> str:
    """A lineage made from the track's content.

    The same result then has the same lineage even if the earlier run was deleted.
    """
    digest = hashlib.blake2b(track.frames.tobytes() + track.boxes.tobytes(), digest_size=8)
    return f"detector:{digest.hexdigest()}"
