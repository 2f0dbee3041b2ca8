"""Closed contours: their area, their fitting to boxes, and the pairing of vertices that interpolation needs.

frontend/src/geometry/interpolate.ts draws the same shapes in the editor; both run tests/cases.
"""

import numpy as np

from annotator.core.annotation import MAX_VERTICES, Contour, Floats
from annotator.core.geometry.boxes import bounding_box

PROBES = 32  # points at which two contours are compared
MAX_STARTS = 64  # vertices tried as the start of the second contour
VERTEX_PREFERENCE = 2.0  # how much worse pairing vertex with vertex may fit, and still be used
SAME_MOVE = 1e-3  # vertices whose moves differ by less than this moved together
TIE = 1e-9  # differences below this are rounding, and must not decide anything


def signed_area(contour: Contour) -> float:
    """Positive when the contour runs clockwise on screen."""
    x, y = (contour - contour[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def contour_area(contour: Contour) -> float:
    return abs(signed_area(contour))


def orient_clockwise(contour: Contour) -> Contour:
    return contour[::-1] if signed_area(contour) < -TIE else contour


def box_to_contour(box: Floats) -> Contour:
    """The four corners of a box, as a contour."""
    return box[:2] + box[2:] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def fit_to_box(contour: Contour, box: Floats) -> Contour:
    """The contour moved and stretched to fill `box`."""
    return box[:2] + _in_unit_box(contour) * box[2:]


def align_contours(a: Contour, b: Contour) -> tuple[Contour, Contour]:
    """Both contours with their vertices paired in order, whichever way and from wherever each was drawn.

    Every vertex of either is kept, so corners stay corners. Each shape is compared inside its own bounding
    box, so that moving or stretching a fish does not slide the pairing round its outline.
    """
    if _is_edited_copy(a, b):
        return a, b
    a, b = _start_at_corner(orient_clockwise(a)), _start_at_corner(orient_clockwise(b))
    unit_a, unit_b = _in_unit_box(a), _in_unit_box(b)
    along_a, along_b = _vertex_positions(unit_a), _vertex_positions(unit_b)
    probes = np.arange(PROBES) / PROBES
    starts = np.concatenate([along_b[: -1 : _start_stride(b)], probes])
    tried = _points_at(unit_b, along_b, starts[:, None] + probes)
    best, misfit = _closest_candidate(_points_at(unit_a, along_a, probes), tried)

    if len(a) == len(b):  # these may be the same landmarks, clicked again
        shifts = np.arange(0, len(b), _start_stride(b))
        orders = (shifts[:, None] + np.arange(len(b))) % len(b)
        shift, vertex_misfit = _closest_candidate(unit_a, unit_b[orders])
        if vertex_misfit <= VERTEX_PREFERENCE * misfit + TIE:
            return a, b[orders[shift]]

    stops = np.sort(np.concatenate([along_a[:-1], (along_b[:-1] - starts[best]) % 1]))
    stops = stops[np.diff(stops, append=1) > TIE]
    if len(stops) > MAX_VERTICES:
        stops = np.arange(MAX_VERTICES) / MAX_VERTICES
    return _points_at(a, along_a, stops), _points_at(b, along_b, stops + starts[best])


def interpolate_contours(a: Contour, b: Contour, fractions: Floats) -> Floats:
    """One contour for each fraction of the way from `a` to `b`, shape (fractions, k, 2)."""
    a, b = align_contours(a, b)
    return a + fractions[:, None, None] * (b - a)


def contours_between(
    box_a: Floats, a: Contour | None, box_b: Floats, b: Contour | None, fractions: Floats
) -> Floats | None:
    """The contours between two keyframes. If only one has a contour, it is carried into the other's box."""
    if a is not None and b is not None:
        return interpolate_contours(a, b, fractions)
    if a is not None:
        return a + fractions[:, None, None] * (fit_to_box(a, box_b) - a)
    if b is not None:
        return b + (1 - fractions[:, None, None]) * (fit_to_box(b, box_a) - b)
    return None


def _is_edited_copy(a: Contour, b: Contour) -> bool:
    """Whether most vertices moved as one, as when a contour is shifted and a few are then dragged."""
    if len(a) != len(b):
        return False
    moves = b - a
    usual = np.sort(moves, axis=0)[len(a) // 2]
    return bool((np.abs(moves - usual).max(axis=1) < SAME_MOVE).sum() * 2 > len(a))


def _in_unit_box(contour: Contour) -> Contour:
    box = bounding_box(contour)
    return (contour - box[:2]) / np.maximum(box[2:], TIE)


def _start_at_corner(contour: Contour) -> Contour:
    """The contour, starting at the vertex farthest from its middle, which is never partway along an edge."""
    reach = ((_in_unit_box(contour) - 0.5) ** 2).sum(axis=1)
    first = int(np.argmax(reach >= reach.max() - TIE))
    return np.concatenate([contour[first:], contour[:first]])


def _start_stride(contour: Contour) -> int:
    return -(-len(contour) // MAX_STARTS)


def _vertex_positions(contour: Contour) -> Floats:
    """How far round the contour each vertex lies, from 0 to 1, with the first again at the end."""
    steps = np.diff(contour, axis=0, append=contour[:1])
    along = np.concatenate([[0], np.cumsum(np.hypot(steps[:, 0], steps[:, 1]))])
    return along / along[-1] if along[-1] > 0 else np.linspace(0, 1, len(along))


def _points_at(contour: Contour, positions: Floats, wanted: Floats) -> Floats:
    """The points at the `wanted` shares of the way round, given the vertices' `positions`."""
    ring = np.concatenate([contour, contour[:1]])
    points = np.interp(wanted % 1, positions, ring[:, 0] + 1j * ring[:, 1])
    return points.view(np.float64).reshape(*wanted.shape, 2)


def _closest_candidate(points: Floats, candidates: Floats) -> tuple[int, float]:
    """The first candidate with the least mean squared distance from `points`, and that distance."""
    misfits = ((candidates - points) ** 2).sum(axis=(1, 2)) / len(points)
    best = int(np.argmax(misfits <= misfits.min() + TIE))
    return best, float(misfits[best])
