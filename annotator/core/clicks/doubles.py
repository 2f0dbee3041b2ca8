"""Removes a second path on one fish, as the wide scatter of clicks on a large fish gives at first."""

from dataclasses import replace

import numpy as np

from annotator.core.annotation import Bools
from annotator.core.clicks.crowd import STRAY, Claim, Crowd
from annotator.core.clicks.path import Path
from annotator.core.clicks.stretches import best_stretches, runs

NEARBY = 0.1  # diagonals: paths further apart than this and three scatters are not compared
COST = 1.0  # the log likelihood that a second path gains at each moment by fitting noise
COST_A_CLICK = 0.5  # and at most this for each click, where clicks are few
PARTING = 4.0  # what it must gain besides, for two paths to part or to meet
MARGIN = 2  # moments


def without_doubles(paths: list[Path], crowd: Crowd) -> list[Path]:
    """A path is kept where it and a stronger one explain their clicks better than one wider path would."""
    claims = crowd.claims(paths)
    starts, stops = np.array([path.start for path in paths]), np.array([path.stop for path in paths])
    order = np.argsort([claim.chances @ crowd.weights[claim.rows] for claim in claims])
    paths, left, kept = list(paths), np.ones(len(paths), np.bool_), []
    for weak in order.tolist():
        path, left[weak] = paths[weak], False
        own = np.ones(len(path.centres), np.bool_)
        rivals = np.flatnonzero(left & (starts < path.stop) & (stops > path.start)).tolist()
        for gap, strong in sorted((_gap(path, paths[each]), each) for each in rivals):
            if gap < NEARBY + 3 * paths[strong].scatter.max() and own.any():
                same, paths[strong], claims[strong] = _merged(
                    paths[strong], claims[strong], path, claims[weak], own, crowd
                )
                own &= ~same
        kept += [path.between(path.start + start, path.start + stop) for start, stop in runs(own)]
    return kept


def _gap(a: Path, b: Path) -> float:
    shared = np.arange(max(a.start, b.start), min(a.stop, b.stop))
    return float(np.hypot(*(a.centres[shared - a.start] - b.centres[shared - b.start]).T).min())


def _merged(
    strong: Path, claim: Claim, weak: Path, rival: Claim, own: Bools, crowd: Crowd
) -> tuple[Bools, Path, Claim]:
    """The weak path's rows that are the strong one's fish, and the strong one once it has their clicks."""
    start, stop = max(strong.start, weak.start), min(strong.stop, weak.stop)
    times, points = crowd.times[claim.rows], crowd.pool.points[claim.rows]
    taken = np.zeros(len(times))
    _, here, there = np.intersect1d(claim.rows, rival.rows, assume_unique=True, return_indices=True)
    taken[here] = rival.chances[there] * own[weak.rows(times[here])]
    both = crowd.weights[claim.rows] * (claim.chances + taken)
    around = (times > start - MARGIN - 0.5) & (times < stop + MARGIN - 0.5)
    one = strong.between(max(strong.start, start - MARGIN), min(strong.stop, stop + MARGIN))
    one = replace(one, scatter=2 * one.scatter).refitted(times[around], points[around], both[around])
    alone, first, second = (each.fit_of(times[here], points[here])[1] for each in (one, strong, weak))
    part = (taken[here] @ both[here] + 0.5) / ((claim.chances + taken)[here] @ both[here] + 1)
    floor = STRAY / crowd.pool.area
    gains = both[here] * np.log(((1 - part) * first + part * second + floor) / (alone + floor))
    gained = np.bincount(weak.rows(times[here]), gains, len(own))[start - weak.start : stop - weak.start]
    cost = min(COST, COST_A_CLICK * both[here].sum() / (stop - start))
    same = np.zeros_like(own)
    same[start - weak.start : stop - weak.start] = ~best_stretches(gained - cost, PARTING)
    moments = weak.moments[same & own]
    centres, scatter = strong.centres.copy(), strong.scatter.copy()
    centres[moments - strong.start] = one.centres[moments - one.start]
    scatter[moments - strong.start] = one.scatter[moments - one.start]
    chances = claim.chances + taken * same[weak.rows(times)]
    return same, replace(strong, centres=centres, scatter=scatter), Claim(claim.rows, chances)
