"""Converts masks and outlines of many parts to and from the single ring that an object holds."""

from collections.abc import Sequence

import numpy as np
import scipy
import shapely

from annotator.core.annotation import MAX_VERTICES, Contour, Ints


def join_rings(rings: Sequence[Contour]) -> Contour | None:
    """One ring that covers all of these, or None if they have no area. A lone ring is kept as given."""
    if len(rings) == 1:
        return rings[0]
    return enclosing_ring(shapely.make_valid([shapely.Polygon(ring) for ring in rings], method="structure"))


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
    return enclosing_ring(shapely.box(x, top, x + 1, bottom))


def ring_to_runs(ring: Contour, height: int, width: int) -> Ints:
    """The pixels whose centres lie inside, as alternating off and on runs down the columns."""
    ends = np.stack([ring, np.roll(ring, -1, axis=0)], axis=1)
    backwards = ends[:, 0, 0] > ends[:, 1, 0]
    ends[backwards] = ends[backwards, ::-1]  # so that the two sides of a bridge cancel exactly
    first, stop = np.ceil(ends[..., 0] - 0.5).clip(0, width).astype(np.int64).T
    spans = stop - first
    edge = np.repeat(np.arange(len(ring)), spans)
    x = first[edge] + np.arange(len(edge)) - (np.cumsum(spans) - spans)[edge]
    (x0, y0), (x1, y1) = ends[edge, 0].T, ends[edge, 1].T
    y = np.ceil(y0 + (x + 0.5 - x0) * (y1 - y0) / (x1 - x0) - 0.5).clip(0, height).astype(np.int64)
    places, crossings = np.unique(x * height + y, return_counts=True)
    changes = places[(crossings % 2 == 1) & (places < height * width)]
    return np.diff(changes, prepend=0, append=height * width)


def limit_vertices(ring: Contour) -> Contour:
    """The ring with at most MAX_VERTICES, moved as little as that allows."""
    tolerance = 0.05
    line = shapely.LineString(ring)
    while len(ring) > MAX_VERTICES:
        ring = shapely.get_coordinates(line.simplify(tolerance, preserve_topology=False))
        tolerance *= 2
    return ring


def enclosing_ring(shapes: Sequence[shapely.Geometry]) -> Contour | None:
    """One ring around all of these, or None if they have no area."""
    # Holes are filled, and the second union swallows any island that lay in one.
    filled = [shapely.Polygon(part.exterior) for part in _polygon_parts(shapely.union_all(shapes))]
    parts = shapely.orient_polygons(shapely.simplify(_polygon_parts(shapely.union_all(filled)), 0))
    rings = sorted((np.array(part.exterior.coords[:-1]) for part in parts), key=lambda ring: ring[0, 0])
    if not rings:
        return None
    while len(rings) > 1:
        odd = rings[-1:] if len(rings) % 2 else []
        rings = [*map(_bridge_rings, rings[::2], rings[1::2]), *odd]
    return rings[0]


def _polygon_parts(shape: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in shapely.get_parts(shape) if part.area > 0]


def _bridge_rings(a: Contour, b: Contour) -> Contour:
    """Joins two rings into one.

    It goes out to `b` and back along one line between the nearest vertices, and that line encloses nothing.
    """
    distances, nearest = scipy.spatial.KDTree(a).query(b)
    j = int(distances.argmin())
    i = int(nearest[j])
    return np.concatenate([a[: i + 1], b[j:], b[: j + 1], a[i:]])
