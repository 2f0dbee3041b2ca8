"""Networks from files of version 1, which have no judge.

The finder's boxes and odds stand, and a namer then sees a few views of each track. The settings are those
that these networks were made with.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Floats, Ints, Origin, Track
from annotator.core.geometry.boxes import box_centres
from annotator.core.learning.network.finding import chain_steps
from annotator.core.learning.network.judging import (
    CloseLooks,
    describe_views,
    finish_track,
    likeliest_species,
)
from annotator.core.learning.network.layers import SpeciesNamer
from annotator.core.learning.network.samples import VIEW_SPAN
from annotator.core.progress import Progress
from annotator.core.video.reader import Footage
from annotator.core.vision.detection.tracks import FrameSighting

MISSED_ODDS = -2.0  # on a step of a chain with no sighting
VIEWS = 8  # of each track
ZOOM = 1.15 / VIEW_SPAN  # a namer learned from views with less margin than the judge's
SURE = 0.46  # of the way from chance to certainty, for a name to be given


def unjudged_track(
    chain: list[FrameSighting], stride: int, working: tuple[int, int], size: tuple[int, int]
) -> Track | None:
    """The finished track of a chain, with no name yet."""
    steps, odds, boxes = chain_steps(chain, MISSED_ODDS)
    boxes = boxes * np.tile(np.divide(size, working), 2)
    frames = np.arange(steps[0] * stride, (steps[-1] + 1) * stride)
    rough = Track.of(frames, boxes.repeat(stride, axis=0), origins=Origin.MACHINE)
    rows = np.arange(0, len(frames), stride)
    looks = CloseLooks(rows, odds, boxes, np.empty((len(rows), 0)))
    return finish_track(rough, looks, (), size)


def name_tracks(
    namer: SpeciesNamer, species: Sequence[str], footage: Footage, tracks: Sequence[Track], progress: Progress
) -> tuple[Track, ...]:
    if not tracks:
        return ()
    shown = [track.take(_best_rows(track)) for track in tracks]
    views = [replace(each, boxes=_zoomed(each.boxes)) for each in shown]
    beliefs = describe_views(namer, footage, views, progress, mirroring=True)
    return tuple(
        replace(track, taxon=likeliest_species(belief.mean(axis=0), species, SURE))
        for track, belief in zip(tracks, beliefs, strict=True)
    )


def _best_rows(track: Track) -> Ints:
    """The most certain row of each part of the track."""
    parts = np.array_split(np.arange(len(track)), min(VIEWS, len(track)))
    return np.array([rows[track.certainty[rows].argmax()] for rows in parts])


def _zoomed(boxes: Floats) -> Floats:
    sides = ZOOM * boxes[:, 2:]
    return np.hstack([box_centres(boxes) - sides / 2, sides])
