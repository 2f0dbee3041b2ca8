"""One fish's path, how it is fitted to the clicks along it, and the first guesses at paths.

A first guess links, through time, the places where different players' clicks gather. Units are diagonals and
moments.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from annotator.core.annotation import Floats, Ints
from annotator.core.linker import OpenChain, group_indices, link_by_forecast

USUAL_SCATTER = 0.018  # of the clicks about a fish
SCATTER_PRIOR = 3.0  # how many clicks the usual scatter is worth
SCATTER_SPAN = 8.0
T_DEGREES = 5.0  # of the Student's t that clicks follow, since some of them go wide
# The moments over which clicks are pooled, first for the course and then for its turns.
COURSE_SPAN, TURN_SPAN = 2.2, 0.8
TURN_PRIOR = 0.8  # how many clicks the belief that there is no turn is worth
SPEED_PENALTY = 0.3  # a ridge penalty that draws the fitted speed towards 0


@dataclass(frozen=True, eq=False)
class ClickPath:
    """One fish's path, with a row for each moment from `start`."""

    start: int
    centres: Floats  # (n, 2)
    scatter: Floats  # (n, 2): of the clicks about the centre
    support: Floats  # of the players who were free to click on it, the share who did

    @classmethod
    def through(cls, moments: Ints, points: Floats) -> Self:
        centres = interpolate_columns(np.arange(moments[0], moments[-1] + 1), moments, points)
        return cls(int(moments[0]), centres, np.full_like(centres, USUAL_SCATTER), np.zeros(len(centres)))

    @property
    def stop(self) -> int:
        return self.start + len(self.centres)

    @property
    def moments(self) -> Ints:
        return np.arange(self.start, self.stop)

    def rows_at(self, times: Floats) -> Ints:
        return (np.rint(times).astype(np.int64) - self.start).clip(0, len(self.centres) - 1)

    def centres_at(self, times: Floats) -> Floats:
        return interpolate_columns(times, self.moments, self.centres)

    def cut_or_extend(self, start: int, stop: int) -> Self:
        """The path from `start` to `stop`: cut short, or carried on in a straight line."""
        moments, last = np.arange(start, stop), len(self.centres) - 1
        rows, back = (moments - self.start).clip(0, last), min(2, last)
        beyond = (moments - self.start - rows)[:, None]
        first, final = self.centres[back] - self.centres[0], self.centres[last] - self.centres[last - back]
        centres = self.centres[rows] + beyond * np.where(beyond < 0, first, final) / (back + 0.5)
        return type(self)(start, centres, self.scatter[rows], self.support[rows])

    def followed_by(self, later: Self) -> Self:
        """This path and a later one as one path, with the gap filled in."""
        known = np.concatenate([self.moments, later.moments])
        rows = np.vstack(
            [np.column_stack([each.centres, each.scatter, each.support]) for each in (self, later)]
        )
        filled = interpolate_columns(np.arange(self.start, later.stop), known, rows)
        return type(self)(self.start, filled[:, :2], filled[:, 2:4], filled[:, 4])

    def measure_fit(self, times: Floats, points: Floats) -> tuple[Floats, Floats]:
        """For each click, its squared distance from the path in scatters, and its probability density."""
        scatter = self.scatter[self.rows_at(times)]
        off = np.square((points - self.centres_at(times)) / scatter).sum(axis=-1)
        return off, (1 + off / T_DEGREES) ** (-T_DEGREES / 2 - 1) / (2 * np.pi * scatter.prod(axis=-1))

    def refitted(self, times: Floats, points: Floats, weights: Floats) -> Self:
        """The path fitted to the clicks by local straight lines. Where there are none, it stays as it was."""
        rows, t, now = self.rows_at(times), times - self.start, np.arange(len(self.centres))[:, None]
        robust_weights = weights * (T_DEGREES + 2) / (T_DEGREES + self.measure_fit(times, points)[0])
        ones = np.ones((len(t), 1))

        def pooled(columns: Floats, weight: Floats, span: float) -> Floats:
            sums = np.zeros((len(now), columns.shape[1]))
            np.add.at(sums, rows, columns * weight[:, None])
            return (
                scipy.ndimage.gaussian_filter1d(sums, span, axis=0, mode="constant")
                * span
                * (2 * np.pi) ** 0.5
            )

        sums = pooled(
            np.column_stack([ones, t, t * t, points, points * t[:, None]]), robust_weights, COURSE_SPAN
        )
        sums += 0.02 * np.hstack([now**0, now, now**2, self.centres, self.centres * now])
        n, mean = sums[:, :1], sums / sums[:, :1]
        when, where = mean[:, 1:2], mean[:, 3:5]
        speed = (mean[:, 5:] - when * where) / (mean[:, 2:3] - when**2 + SPEED_PENALTY / n)
        course = replace(self, centres=where + speed * (now - when))
        errors = points - course.centres_at(times)
        turns = pooled(np.hstack([ones, errors]), robust_weights, TURN_SPAN)
        fitted = replace(self, centres=course.centres + turns[:, 1:] / (turns[:, :1] + TURN_PRIOR))
        # The scatter is between the errors about the course and those about the fitted path, which is
        # overfitted.
        squares = np.abs(errors * (points - fitted.centres_at(times)))
        spread = pooled(squares, robust_weights, SCATTER_SPAN) + SCATTER_PRIOR * USUAL_SCATTER**2
        return replace(
            fitted, scatter=np.sqrt(spread / (pooled(ones, weights, SCATTER_SPAN) + SCATTER_PRIOR))
        )


def interpolate_columns(at: Floats | Ints, known: Floats | Ints, rows: Floats) -> Floats:
    """`np.interp` for each column."""
    return np.stack([np.interp(at, known, column) for column in rows.T], axis=-1)


# Distances are in diagonals of the picture, and times in moments.
CLICK_DISTANCE = 0.028  # clicks on one fish are about this far apart
CLICK_INTERVAL = 1.6  # and about this many moments apart
MIN_GATHERING_GAP = 0.045  # two gatherings closer than this are one
MIN_SUPPORT = 0.3  # the weight of other players' clicks that a gathering needs
MAX_STEP = 0.07  # how far a fish may be from where it was expected, a moment later
MAX_GAP = 5
MOMENTUM = 0.6
MAX_NEIGHBOURS = 48  # bounds the work in a large crowd


def click_affinity(times: Floats, points: Floats, players: Ints) -> "scipy.sparse.csr_array":
    """For each pair of clicks by different players, how alike in time and place they are, from 0 to 1."""
    places = np.column_stack([times / CLICK_INTERVAL, points / CLICK_DISTANCE])
    distances, others = scipy.spatial.KDTree(places).query(places, MAX_NEIGHBOURS, distance_upper_bound=2.5)
    rows, nth = np.nonzero(np.isfinite(distances))
    columns, likeness = others[rows, nth], np.exp(-(distances[rows, nth] ** 2) / 2)
    kept = players[rows] != players[columns]
    return scipy.sparse.csr_array(
        (likeness[kept], (rows[kept], columns[kept])), shape=(len(times), len(times))
    )


def find_gatherings(
    times: Floats, points: Floats, players: Ints, weights: Floats, patience: float
) -> tuple[Ints, Floats]:
    """The moments and places at which a click has the support of other players, strongest first."""
    kin = click_affinity(times / patience, points, players)
    support = kin @ weights
    centres = (kin @ (weights[:, None] * points) + points / 2) / (support[:, None] + 1 / 2)
    moments = np.rint(times).astype(np.int64)
    order = np.argsort(-support * weights)
    order = order[(support * weights)[order] > MIN_SUPPORT / patience]
    kept = []
    for group in group_indices(moments[order]):
        rows = order[group]
        while len(rows):
            kept.append(rows[0])
            rows = rows[np.hypot(*(centres[rows] - centres[rows[0]]).T) > MIN_GATHERING_GAP]
    return moments[kept], centres[kept]


def link_gatherings(moments: Ints, points: Floats, patience: float = 1) -> list[Ints]:
    """Links gatherings through time, and returns the rows of each chain in order. Every row is in one."""

    def score_pairs(open_chains: Sequence[OpenChain[int]], waits: Ints, rows: Sequence[int]) -> Floats:
        velocities = np.array([chain.velocity for chain in open_chains])
        expected = np.array([chain.last_position for chain in open_chains]) + velocities * np.minimum(
            waits, 2
        )
        misses = np.linalg.norm(expected[:, None] - points[rows], axis=2) / (MAX_STEP * waits**0.25)
        return (1 - misses) / waits**0.5

    linked = link_by_forecast(
        ((int(moments[rows[0]]), rows.tolist()) for rows in group_indices(moments)),
        position_of=lambda row: points[row],
        score_pairs=score_pairs,
        min_score=1e-6,
        max_wait=lambda chain: MAX_GAP * patience,
        momentum=MOMENTUM,
    )
    return [np.array(rows) for rows in sorted(linked, key=lambda rows: (moments[rows[0]], rows[0]))]
