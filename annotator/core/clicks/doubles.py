"""Removes a second path on one fish, as the wide scatter of clicks on a large fish gives at first."""

from dataclasses import replace

import numpy as np

from annotator.core.annotation import Bools
from annotator.core.clicks.crowd import STRAY, Claim, Crowd
from annotator.core.clicks.path import Path
from annotator.core.clicks.stretches import best_stretches, runs

NEARBY = 0.1  # paths that are further apart than this plus three scatters are not compared
COST = 1.0  # the log likelihood that a second path gains at each moment just by fitting noise
COST_A_CLICK = 0.5  # where clicks are few, it gains at most this for each click
PARTING = 4.0  # what it must gain besides, each time that two paths part or meet
MARGIN = 2  # moments


def without_doubles(paths: list[Path], crowd: Crowd) -> list[Path]:
    """The paths, without the parts that follow the same fish as a stronger path.

    A path is kept where it and the stronger one explain their clicks better than one wider path would.
    """
    claims = crowd.share_clicks(paths)
    starts, stops = np.array([path.start for path in paths]), np.array([path.stop for path in paths])
    order = np.argsort([claim.chances @ crowd.weights[claim.rows] for claim in claims])
    paths, unvisited, kept = list(paths), np.ones(len(paths), np.bool_), []
    for weak in order.tolist():
        path, unvisited[weak] = paths[weak], False
        distinct = np.ones(len(path.centres), np.bool_)
        rivals = np.flatnonzero(unvisited & (starts < path.stop) & (stops > path.start)).tolist()
        for gap, strong in sorted((_gap(path, paths[each]), each) for each in rivals):
            if gap < NEARBY + 3 * paths[strong].scatter.max() and distinct.any():
                same, paths[strong], claims[strong] = _merged(
                    paths[strong], claims[strong], path, claims[weak], distinct, crowd
                )
                distinct &= ~same
        kept += [path.cut_or_extend(path.start + start, path.start + stop) for start, stop in runs(distinct)]
    return kept


def _gap(a: Path, b: Path) -> float:
    shared = np.arange(max(a.start, b.start), min(a.stop, b.stop))
    return float(np.hypot(*(a.centres[shared - a.start] - b.centres[shared - b.start]).T).min())


def _merged(
    strong: Path, claim: Claim, weak: Path, rival: Claim, distinct: Bools, crowd: Crowd
) -> tuple[Bools, Path, Claim]:
    """Which rows of the weak path are on the strong one's fish.

    It also returns the strong path and its claim after they have taken over the clicks of those rows.
    """
    start, stop = max(strong.start, weak.start), min(strong.stop, weak.stop)
    times, points = crowd.times[claim.rows], crowd.pool.points[claim.rows]
    taken = np.zeros(len(times))
    _, here, there = np.intersect1d(claim.rows, rival.rows, assume_unique=True, return_indices=True)
    taken[here] = rival.chances[there] * distinct[weak.rows_at(times[here])]
    both_weights = crowd.weights[claim.rows] * (claim.chances + taken)
    around = (times > start - MARGIN - 0.5) & (times < stop + MARGIN - 0.5)
    combined = strong.cut_or_extend(max(strong.start, start - MARGIN), min(strong.stop, stop + MARGIN))
    combined = replace(combined, scatter=2 * combined.scatter).refitted(
        times[around], points[around], both_weights[around]
    )
    alone, first, second = (
        each.measure_fit(times[here], points[here])[1] for each in (combined, strong, weak)
    )
    part = (taken[here] @ both_weights[here] + 0.5) / ((claim.chances + taken)[here] @ both_weights[here] + 1)
    floor = STRAY / crowd.pool.area
    gains = both_weights[here] * np.log(((1 - part) * first + part * second + floor) / (alone + floor))
    gained = np.bincount(weak.rows_at(times[here]), gains, len(distinct))[
        start - weak.start : stop - weak.start
    ]
    cost = min(COST, COST_A_CLICK * both_weights[here].sum() / (stop - start))
    same = np.zeros_like(distinct)
    same[start - weak.start : stop - weak.start] = ~best_stretches(gained - cost, PARTING)
    moments = weak.moments[same & distinct]
    centres, scatter = strong.centres.copy(), strong.scatter.copy()
    centres[moments - strong.start] = combined.centres[moments - combined.start]
    scatter[moments - strong.start] = combined.scatter[moments - combined.start]
    chances = claim.chances + taken * same[weak.rows_at(times)]
    return same, replace(strong, centres=centres, scatter=scatter), Claim(claim.rows, chances)
