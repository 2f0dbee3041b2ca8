"""Leaves out what a detector finds in parts of the picture that people want ignored, such as swaying weed."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from annotator.core.annotation import Track
from annotator.core.geometry.boxes import box_centres
from annotator.core.stills.kinds import FrameSizes

# A polygon's corners: x, y, x, y and so on, as shares of the picture, so that it suits footage of any size.
Region = list[float]

GRID = 2000  # cells each way, in which regions are drawn
MAX_PASSING = 0.5  # of a track's boxes may be in the regions, for a fish that only swims through
MIN_LEAVING = 0.2  # of them must be outside, or else it has only swayed over the edge


class SiftedTracks(NamedTuple):
    kept: tuple[Track, ...]
    set_aside: tuple[Track, ...]  # each track that was cut or left out, whole


def sift_tracks(tracks: Sequence[Track], regions: Sequence[Region], sizes: FrameSizes) -> SiftedTracks:
    """A track that is mostly in the regions loses its boxes there. A box is where its centre is."""
    if not regions or not tracks:
        return SiftedTracks(tuple(tracks), ())
    ignored = np.zeros((GRID + 1, GRID + 1), np.uint8)
    for region in regions:  # one at a time, or overlaps would cancel
        cv2.fillPoly(ignored, [np.rint(np.reshape(region, (-1, 2)) * GRID).astype(np.int32)], (1,))
    centres = box_centres(np.concatenate([track.boxes for track in tracks]))
    shares = centres / sizes.of(np.concatenate([track.frames for track in tracks]))
    x, y = np.rint(shares.clip(0, 1) * GRID).astype(np.intp).T
    rows = np.split(ignored[y, x] > 0, np.cumsum([len(track) for track in tracks])[:-1])
    kept, set_aside = [], []
    for track, inside in zip(tracks, rows, strict=True):
        count = np.count_nonzero(inside)
        if count <= MAX_PASSING * len(track):
            kept.append(track)
            continue
        set_aside.append(track)
        if len(track) - count >= MIN_LEAVING * len(track):
            kept.append(track.take(~inside))
    return SiftedTracks(tuple(kept), tuple(set_aside))


def restore_tracks(kept: Sequence[Track], set_aside: Sequence[Track]) -> tuple[Track, ...]:
    """The reverse of `sift_tracks`, in order of arrival. The tracks must have had lineages."""
    if not set_aside:
        return tuple(kept)
    cut = {track.lineage for track in set_aside}
    whole = [*(track for track in kept if track.lineage not in cut), *set_aside]
    return tuple(sorted(whole, key=lambda track: track.frames[0]))
