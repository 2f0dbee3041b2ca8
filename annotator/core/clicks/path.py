"""One fish's path, and how it is fitted to the clicks along it. Units are diagonals and moments."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from annotator.core.annotation import Floats, Ints

USUAL_SCATTER = 0.018  # of the clicks about a fish
SCATTER_PRIOR = 3.0  # how many clicks the usual scatter is worth
SCATTER_SPAN = 8.0
TAILS = 5.0  # of the Student's t that clicks follow, since some of them go wide
# The moments over which clicks are pooled, first for the course and then for its turns.
BROAD, FINE = 2.2, 0.8
FINE_PRIOR = 0.8  # how many clicks the belief that there is no turn is worth
STILLNESS = 0.3  # a ridge penalty that draws the fitted speed towards 0


@dataclass(frozen=True, eq=False)
class Path:
    """One fish's path, with a row for each moment from `start`."""

    start: int
    centres: Floats  # (n, 2)
    scatter: Floats  # (n, 2): of the clicks about the centre
    support: Floats  # of the players who were free to click on it, the share who did

    @classmethod
    def through(cls, moments: Ints, points: Floats) -> Self:
        centres = interpolate(np.arange(moments[0], moments[-1] + 1), moments, points)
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
        return interpolate(times, self.moments, self.centres)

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
        filled = interpolate(np.arange(self.start, later.stop), known, rows)
        return type(self)(self.start, filled[:, :2], filled[:, 2:4], filled[:, 4])

    def measure_fit(self, times: Floats, points: Floats) -> tuple[Floats, Floats]:
        """For each click, its squared distance from the path in scatters, and its probability density."""
        scatter = self.scatter[self.rows_at(times)]
        off = np.square((points - self.centres_at(times)) / scatter).sum(axis=-1)
        return off, (1 + off / TAILS) ** (-TAILS / 2 - 1) / (2 * np.pi * scatter.prod(axis=-1))

    def refitted(self, times: Floats, points: Floats, weights: Floats) -> Self:
        """The path fitted to the clicks by local straight lines. Where there are none, it stays as it was."""
        rows, t, now = self.rows_at(times), times - self.start, np.arange(len(self.centres))[:, None]
        robust_weights = weights * (TAILS + 2) / (TAILS + self.measure_fit(times, points)[0])
        ones = np.ones((len(t), 1))

        def pooled(columns: Floats, weight: Floats, span: float) -> Floats:
            sums = np.zeros((len(now), columns.shape[1]))
            np.add.at(sums, rows, columns * weight[:, None])
            return gaussian_filter1d(sums, span, axis=0, mode="constant") * span * (2 * np.pi) ** 0.5

        sums = pooled(np.column_stack([ones, t, t * t, points, points * t[:, None]]), robust_weights, BROAD)
        sums += 0.02 * np.hstack([now**0, now, now**2, self.centres, self.centres * now])
        n, mean = sums[:, :1], sums / sums[:, :1]
        when, where = mean[:, 1:2], mean[:, 3:5]
        speed = (mean[:, 5:] - when * where) / (mean[:, 2:3] - when**2 + STILLNESS / n)
        course = replace(self, centres=where + speed * (now - when))
        errors = points - course.centres_at(times)
        turns = pooled(np.hstack([ones, errors]), robust_weights, FINE)
        fitted = replace(self, centres=course.centres + turns[:, 1:] / (turns[:, :1] + FINE_PRIOR))
        # The scatter is between the errors about the course and those about the fitted path, which is
        # overfitted.
        squares = np.abs(errors * (points - fitted.centres_at(times)))
        spread = pooled(squares, robust_weights, SCATTER_SPAN) + SCATTER_PRIOR * USUAL_SCATTER**2
        return replace(
            fitted, scatter=np.sqrt(spread / (pooled(ones, weights, SCATTER_SPAN) + SCATTER_PRIOR))
        )


def interpolate(at: Floats | Ints, known: Floats | Ints, rows: Floats) -> Floats:
    """`np.interp` for each column."""
    return np.stack([np.interp(at, known, column) for column in rows.T], axis=-1)
