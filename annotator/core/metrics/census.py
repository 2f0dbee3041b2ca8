"""How crowded an annotation's frames are: figures 3 and 4 of Fish4Knowledge's deliverable 5.6.

Only frames that somebody looked at count. One that nobody saw is not an empty frame.
"""

from itertools import chain

import numpy as np
import shapely

from annotator.core.annotation import Annotation, Floats, Ints
from annotator.core.stills.kinds import FrameSizes

COVERAGE_EDGES = (0, 1, 2, 5, 10, 20, 40, 60)
"""In percent of the frame. A bin holds its upper edge, the first only 0, and a last one all the rest."""


def _object_frames(annotation: Annotation) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *(track.frames for track in annotation.tracks)])


def _occupied_frames(annotation: Annotation) -> tuple[Ints, Ints]:
    frames = _object_frames(annotation)
    return np.unique(frames[annotation.coverage.contains(frames)], return_counts=True)


def frames_by_objects(annotation: Annotation) -> list[int]:
    """How many frames hold 0, 1, 2, ... objects."""
    _, objects = _occupied_frames(annotation)
    return [len(annotation.coverage) - len(objects), *np.bincount(objects)[1:].tolist()]


def peak_object_counts(annotation: Annotation, step: int, stop: int) -> list[int | None]:
    """The most objects on one frame, in each run of `step` frames up to `stop`. None where nobody looked."""
    most = np.full(-(-stop // step), -1)
    for first, end in annotation.coverage.ranges:
        most[first // step : -(-end // step)] = 0
    frames, objects = _occupied_frames(annotation)
    np.maximum.at(most, frames[frames < stop] // step, objects[frames < stop])
    return [None if each < 0 else each for each in most.tolist()]


def frames_by_coverage(annotation: Annotation, frame_sizes: FrameSizes) -> list[int]:
    """How many frames fall in each bin of `COVERAGE_EDGES`.

    An object covers its contour, or else its box. A pixel counts once, and none counts outside the frame.
    """
    frames = _object_frames(annotation)
    rows = np.flatnonzero(annotation.coverage.contains(frames))
    rows = rows[np.argsort(frames[rows], kind="stable")]
    boxes = np.concatenate([np.empty((0, 4)), *(track.boxes for track in annotation.tracks)])[rows]
    limits = frame_sizes.of(frames[rows])
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]).clip(0, np.tile(limits, 2))
    given = list(chain.from_iterable(track.contours for track in annotation.tracks))
    rings = [given[row] for row in rows.tolist()]

    def bin_of(areas: Floats, at: Ints) -> Ints:
        return np.searchsorted(COVERAGE_EDGES, np.round(100 * areas / limits[at].prod(axis=-1), 9))

    def shape(i: int) -> shapely.Geometry:
        ring = rings[i]
        if ring is None:
            return shapely.box(*corners[i])
        polygon, picture = shapely.make_valid(shapely.polygons(ring)), shapely.box(0, 0, *limits[i])
        return polygon if picture.covers(polygon) else polygon.intersection(picture)

    areas = (corners[:, 2:] - corners[:, :2]).prod(axis=1)
    outlined = [i for i, ring in enumerate(rings) if ring is not None]
    areas[outlined] = [shape(i).area for i in outlined]
    _, starts, sizes = np.unique(frames[rows], return_index=True, return_counts=True)
    bins = bin_of(np.add.reduceat(areas, starts), starts)
    # A union lies between the largest shape and the sum, so it is needed only where those differ in bin.
    for each in np.flatnonzero(bins != bin_of(np.maximum.reduceat(areas, starts), starts)).tolist():
        members = range(starts[each], starts[each] + sizes[each])
        union = shapely.union_all([shape(i) for i in members if areas[i]])
        bins[each] = bin_of(shapely.area(union), starts[each])
    counts = np.bincount(bins, minlength=len(COVERAGE_EDGES) + 1)
    counts[0] += len(annotation.coverage) - len(starts)
    return counts.tolist()
