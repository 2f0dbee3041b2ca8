"""Masks and many-part outlines as the single ring that an object holds."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import KDTree

from annotator.core.annotation import MAX_VERTICES, Contour, Ints


def join_rings(rings: Sequence[Contour]) -> Contour | None:
    """One ring that covers all of these, or None if they have no area. A lone ring is kept as given."""
    if len(rings) == 1:
        return rings[0]
    return _outline(shapely.make_valid([shapely.Polygon(ring) for ring in rings], method="structure"))


def runs_to_ring(runs: Ints, height: int) -> Contour | None:
    """The outline, along pixel edges, of a mask given as alternating off and on runs down its columns."""
    edges = np.cumsum(runs)
    stops = edges[1::2]
    starts = edges[::2][: len(stops)]
    starts, stops = starts[stops > starts], stops[stops > starts]
    # A run may wrap into the next columns, so it is cut into one strip for each.
    spans = (stops - 1) // height - starts // height + 1
    run = np.repeat(np.arange(len(starts)), spans)
    x = starts[run] // height + np.arange(len(run)) - (np.cumsum(spans) - spans)[run]
    top, bottom = np.maximum(starts[run] - x * height, 0), np.minimum(stops[run] - x * height, height)
    return _outline(shapely.box(x, top, x + 1, bottom))


def thin(ring: Contour) -> Contour:
    """The ring with at most MAX_VERTICES, moved as little as that allows."""
    tolerance = 0.05
    line = shapely.LineString(ring)
    while len(ring) > MAX_VERTICES:
        ring = shapely.get_coordinates(line.simplify(tolerance, preserve_topology=False))
        tolerance *= 2
    return ring


def _outline(shapes: Sequence[shapely.Geometry]) -> Contour | None:
    # Holes are filled, and the second union swallows any island that lay in one.
    filled = [shapely.Polygon(part.exterior) for part in _polygons(shapely.union_all(shapes))]
    parts = shapely.orient_polygons(shapely.simplify(_polygons(shapely.union_all(filled)), 0))
    rings = sorted((np.array(part.exterior.coords[:-1]) for part in parts), key=lambda ring: ring[0, 0])
    if not rings:
        return None
    while len(rings) > 1:
        odd = rings[-1:] if len(rings) % 2 else []
        rings = [*map(_bridge, rings[::2], rings[1::2]), *odd]
    return rings[0]


def _polygons(shape: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in shapely.get_parts(shape) if part.area > 0]


def _bridge(a: Contour, b: Contour) -> Contour:
    """Walk out to `b` and back along one line between the nearest vertices, which encloses nothing."""
    distances, nearest = KDTree(a).query(b)
    j = int(distances.argmin())
    i = int(nearest[j])
    return np.concatenate([a[: i + 1], b[j:], b[: j + 1], a[i:]])
