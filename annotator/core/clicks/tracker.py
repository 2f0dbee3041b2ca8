"""The default method of consolidation: the fish's paths, and each player's lag and trust, are estimated from
each other in turn.

Each round shares the clicks among the paths, removes any second path on one fish, and keeps the stretches
that enough players clicked on. That last test is the paper's r_c, taken along the path and over the players
who were free.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from annotator.core.annotation import Bools, Coverage, Floats, Ints
from annotator.core.clicks.paths import MAX_STEP, ClickPath, click_affinity, find_gatherings, link_gatherings
from annotator.core.clicks.plays import ClickPool

USUAL_LAG, TRAIL_LAG = 0.25, 0.1  # seconds. A pointer that follows a fish trails it less than a click does.
LAG_SPREAD = 0.06
LAG_OFFSETS = np.linspace(-0.2, 0.3, 11)
STRAY_ODDS = 1.0  # the odds that a trusted player's click is meant for no fish
# The shares of a player's clicks that others must confirm for trust to start, and to be full.
TRUST_STARTS, TRUST_FULL = 0.2, 0.65
USUAL_QUALITY = 0.6
QUALITY_PRIOR = 6.0  # how many clicks the belief in a player's quality is worth
# The weight of a player with a quality of 0. It is high because even a careful player's S_u is low in a
# shoal.
MIN_QUALITY_WEIGHT = 0.5
MIN_TRUST = 0.02
CONFIRMING_MOMENTS = 4  # another player's click confirms one within this many moments either way
DENSE_CROWD_CLICKS = 5.0  # with this many clicks due each moment, a crowd needs no extra patience
MAX_PATIENCE = 3.0
CONFIRMING_WEIGHT = 0.5  # the weight of other players' clicks that confirms a click in full


@dataclass(frozen=True, eq=False)
class PathClicks:
    """The clicks made during a path, and the chance that each was meant for it."""

    rows: Ints
    chances: Floats


class PlayerBeliefs:
    """What is believed of the players: the lag of each, and how far each is trusted."""

    def __init__(self, pool: ClickPool) -> None:
        self.pool = pool
        self._set_lags(np.zeros(len(pool.qualities)))
        due = pool.attention(np.ones(len(pool.qualities)))[pool.watchers > 1]
        # The thinner the crowd, the longer a fish goes between clicks. Patience stretches the times over
        # which clicks are pooled to match.
        self.patience = (
            float(np.clip((DENSE_CROWD_CLICKS / np.median(due)) ** 0.5, 1, MAX_PATIENCE)) if len(due) else 1.0
        )
        support = click_affinity(self.times / self.patience, pool.points, pool.players) @ pool.shares
        self.update_trust(np.minimum(support / CONFIRMING_WEIGHT, 1))

    def _set_lags(self, offsets: Floats) -> None:
        pool = self.pool
        self.lag_offsets = offsets  # each player's lag, less the usual
        lags = np.where(pool.trail, TRAIL_LAG, USUAL_LAG + offsets[pool.players])
        self.times = (pool.landed - lags * pool.speeds).clip(0)
        self._order = np.argsort(self.times, kind="stable")
        self._sorted = self.times[self._order]

    def update_trust(self, confirmed: Floats) -> None:
        """Sets each player's trust by their quality, and by how many of their clicks others confirm."""
        pool, n = self.pool, len(self.pool.qualities)
        tested = pool.shares * (pool.watchers[pool.landed.astype(np.int64)] > 1)
        quality = np.nan_to_num(pool.qualities, nan=USUAL_QUALITY).clip(0, 1)
        agreed = np.bincount(pool.players, tested * confirmed, n) + QUALITY_PRIOR * quality
        agreement = agreed / (np.bincount(pool.players, tested, n) + QUALITY_PRIOR)
        # In a thin crowd few clicks can be confirmed, so players are compared with the best of them.
        agreement /= np.clip(agreement.max(), TRUST_FULL, 1)
        merit = np.minimum(MIN_QUALITY_WEIGHT + (1 - MIN_QUALITY_WEIGHT) * quality / USUAL_QUALITY, 1)
        self.trust = merit * np.clip((agreement - TRUST_STARTS) / (TRUST_FULL - TRUST_STARTS), MIN_TRUST, 1)
        self.weights = self.trust[pool.players] * pool.shares
        self.attention = pool.attention(self.trust)

    def share_clicks(self, paths: list[ClickPath]) -> list[PathClicks]:
        """Shares each click among the paths and "no fish", by how well it fits each."""
        total = np.full(len(self.times), STRAY_ODDS / self.pool.area)
        found = []
        for path in paths:
            rows = self._order[slice(*np.searchsorted(self._sorted, [path.start - 0.5, path.stop - 0.5]))]
            density = path.measure_fit(self.times[rows], self.pool.points[rows])[1]
            total[rows] += density
            found.append((rows, density))
        return [PathClicks(rows, density / total[rows]) for rows, density in found]

    def chances_confirmed(self, claims: list[PathClicks], share: float = 0) -> Floats:
        """For each click, the chance that it was on a fish that other players clicked on at about that time.

        To confirm it in full, they must have made `share` of the clicks that were due from the whole crowd.
        """
        found = np.zeros(len(self.times))
        needed = np.maximum(
            share * 2 * CONFIRMING_MOMENTS * self.attention[self.times.astype(np.int64)], CONFIRMING_WEIGHT
        )
        for claim in claims:
            times, players = self.times[claim.rows], self.pool.players[claim.rows]
            weights = self.weights[claim.rows] * claim.chances
            own = _nearby_weight(times + players * (self.pool.length + 2 * CONFIRMING_MOMENTS), weights)
            found[claim.rows] += claim.chances * np.minimum(
                (_nearby_weight(times, weights) - own) / needed[claim.rows], 1
            )
        return found

    def update_lags(self, paths: list[ClickPath], claims: list[PathClicks]) -> None:
        """Gives each player the lag that best lays their clicks on the paths."""
        pool = self.pool
        fits = np.zeros((len(self.lag_offsets), len(LAG_OFFSETS))) - (LAG_OFFSETS / LAG_SPREAD) ** 2 / 2
        for path, claim in zip(paths, claims, strict=True):
            rows = claim.rows[(claim.chances > 0.3) & ~pool.trail[claim.rows]]
            times = pool.landed[rows, None] - (USUAL_LAG + LAG_OFFSETS) * pool.speeds[rows, None]
            density = path.cut_or_extend(path.start - 2, path.stop + 2).measure_fit(
                times, pool.points[rows, None]
            )[1]
            np.add.at(fits, pool.players[rows], np.log(density + STRAY_ODDS / pool.area))
        odds = np.exp(fits - fits.max(axis=1, keepdims=True))
        self._set_lags(odds @ LAG_OFFSETS / odds.sum(axis=1))


def _nearby_weight(times: Floats, weights: Floats) -> Floats:
    """For each time, the total weight within CONFIRMING_MOMENTS of it."""
    order = np.argsort(times)
    sums = np.concatenate([[0], np.cumsum(weights[order])])
    low, high = np.searchsorted(times[order], [times - CONFIRMING_MOMENTS, times + CONFIRMING_MOMENTS])
    return np.asarray(sums[high] - sums[low])


def true_runs(mask: Bools) -> tuple[tuple[int, int], ...]:
    """The start and stop of each run of true values."""
    return Coverage.of_frames(np.flatnonzero(mask)).ranges


def best_stretches(gains: Floats, switch: float) -> Bools:
    """Chooses the moments whose gains sum to the most, when each start and stop costs `switch` (Viterbi)."""
    leads, lead = [], -switch  # how far being chosen is ahead of not being chosen
    for gain in gains.tolist():
        lead = min(max(lead, -switch), switch) + gain
        leads.append(lead)
    chosen, state = np.zeros(len(leads), np.bool_), False
    for row in reversed(range(len(leads))):
        chosen[row] = state = leads[row] > (-switch if state else switch)
    return chosen


MIN_SHARE = 0.3  # a fish gets this share of the clicks due from players who were not busy with another fish
MIN_FREE_SHARE = 0.25  # the share of players counted as free, however many other fish there are
SWITCH_COST = 0.4  # the weight of clicks that it takes for a fish to come or to go
MIN_OTHERS_WEIGHT = 0.5  # the weight of clicks that a fish needs from players other than its keenest one
# And at least this share of one moment's due clicks, since in a large crowd two stray clicks often meet.
MIN_OTHERS_SHARE = 0.2
BUSY_SPAN = 1.5  # moments


def supported_stretches(
    paths: list[ClickPath], claims: list[PathClicks], crowd: PlayerBeliefs
) -> list[ClickPath]:
    """The stretches of each path that enough of the free players clicked on."""
    pool = crowd.pool
    busy, tallies = np.zeros(pool.length), []
    for path, claim in zip(paths, claims, strict=True):
        rows, weights = path.rows_at(crowd.times[claim.rows]), crowd.weights[claim.rows] * claim.chances
        hits = np.bincount(rows, weights, len(path.centres)).astype(np.float64)
        occupied = np.bincount(rows, weights * ~pool.trail[claim.rows], len(hits)).astype(np.float64)
        engaged = scipy.ndimage.gaussian_filter1d(occupied, BUSY_SPAN, mode="constant")
        busy[path.start : path.stop] += engaged
        tallies.append((rows, weights, hits, engaged))
    found = []
    for path, claim, (rows, weights, hits, engaged) in zip(paths, claims, tallies, strict=True):
        span = slice(path.start, path.stop)
        due = crowd.attention[span]
        free = np.maximum(due - (busy[span] - engaged), MIN_FREE_SHARE * due) + 1e-3
        hit, chance = scipy.ndimage.gaussian_filter1d([hits, free], 2 * BUSY_SPAN)
        rated = replace(path, support=np.minimum(hit / chance, 1))
        for start, stop in true_runs(best_stretches(hits - MIN_SHARE * free, SWITCH_COST)):
            inside = (rows >= start) & (rows < stop)
            weight_by_player = np.bincount(pool.players[claim.rows[inside]], weights[inside], 1)
            if weight_by_player.sum() - weight_by_player.max() >= max(
                MIN_OTHERS_WEIGHT, MIN_OTHERS_SHARE * due[start:stop].mean()
            ):
                found.append(rated.cut_or_extend(path.start + start, path.start + stop))
    return found


DUPLICATE_REACH = 0.1  # paths that are further apart than this plus three scatters are not compared
NOISE_GAIN = 1.0  # the log likelihood that a second path gains at each moment just by fitting noise
NOISE_GAIN_PER_CLICK = 0.5  # where clicks are few, it gains at most this for each click
PARTING_COST = 4.0  # what it must gain besides, each time that two paths part or meet
REFIT_MARGIN = 2  # moments


def remove_duplicate_paths(paths: list[ClickPath], crowd: PlayerBeliefs) -> list[ClickPath]:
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
        for gap, strong in sorted((_closest_approach(path, paths[each]), each) for each in rivals):
            if gap < DUPLICATE_REACH + 3 * paths[strong].scatter.max() and distinct.any():
                same, paths[strong], claims[strong] = _absorb_weaker_path(
                    paths[strong], claims[strong], path, claims[weak], distinct, crowd
                )
                distinct &= ~same
        kept += [
            path.cut_or_extend(path.start + start, path.start + stop) for start, stop in true_runs(distinct)
        ]
    return kept


def _closest_approach(a: ClickPath, b: ClickPath) -> float:
    shared = np.arange(max(a.start, b.start), min(a.stop, b.stop))
    return float(np.hypot(*(a.centres[shared - a.start] - b.centres[shared - b.start]).T).min())


def _absorb_weaker_path(
    strong: ClickPath,
    claim: PathClicks,
    weak: ClickPath,
    rival: PathClicks,
    distinct: Bools,
    crowd: PlayerBeliefs,
) -> tuple[Bools, ClickPath, PathClicks]:
    """Which rows of the weak path are on the strong one's fish.

    It also returns the strong path and its claim after they have taken over the clicks of those rows.
    """
    start, stop = max(strong.start, weak.start), min(strong.stop, weak.stop)
    times, points = crowd.times[claim.rows], crowd.pool.points[claim.rows]
    taken = np.zeros(len(times))
    _, here, there = np.intersect1d(claim.rows, rival.rows, assume_unique=True, return_indices=True)
    taken[here] = rival.chances[there] * distinct[weak.rows_at(times[here])]
    both_weights = crowd.weights[claim.rows] * (claim.chances + taken)
    around = (times > start - REFIT_MARGIN - 0.5) & (times < stop + REFIT_MARGIN - 0.5)
    combined = strong.cut_or_extend(
        max(strong.start, start - REFIT_MARGIN), min(strong.stop, stop + REFIT_MARGIN)
    )
    combined = replace(combined, scatter=2 * combined.scatter).refitted(
        times[around], points[around], both_weights[around]
    )
    alone, first, second = (
        each.measure_fit(times[here], points[here])[1] for each in (combined, strong, weak)
    )
    part = (taken[here] @ both_weights[here] + 0.5) / ((claim.chances + taken)[here] @ both_weights[here] + 1)
    floor = STRAY_ODDS / crowd.pool.area
    gains = both_weights[here] * np.log(((1 - part) * first + part * second + floor) / (alone + floor))
    gained = np.bincount(weak.rows_at(times[here]), gains, len(distinct))[
        start - weak.start : stop - weak.start
    ]
    cost = min(NOISE_GAIN, NOISE_GAIN_PER_CLICK * both_weights[here].sum() / (stop - start))
    same = np.zeros_like(distinct)
    same[start - weak.start : stop - weak.start] = ~best_stretches(gained - cost, PARTING_COST)
    moments = weak.moments[same & distinct]
    centres, scatter = strong.centres.copy(), strong.scatter.copy()
    centres[moments - strong.start] = combined.centres[moments - combined.start]
    scatter[moments - strong.start] = combined.scatter[moments - combined.start]
    chances = claim.chances + taken * same[weak.rows_at(times)]
    return same, replace(strong, centres=centres, scatter=scatter), PathClicks(claim.rows, chances)


ROUNDS = 3
REFITS = 2
GROWTH_MOMENTS = 2  # the moments by which a path may grow at each end in a round
BRIDGED_MOMENTS = 4  # a fish stays the same fish over this many moments without a click
# This share of the crowd must agree for full trust, so that two spammers cannot vouch for each other.
FULL_TRUST_SHARE = 0.15
UNEXPLAINED_SHARE = 0.5


def estimate_paths(pool: ClickPool) -> tuple[list[ClickPath], Floats]:
    """The paths of the fish, and for each click the chance that others confirm it."""
    crowd = PlayerBeliefs(pool)
    paths: list[ClickPath] = []
    gap = BRIDGED_MOMENTS * crowd.patience
    for _ in range(ROUNDS):
        paths = _refit_paths(_join_paths(paths + _start_new_paths(paths, crowd), gap), crowd)
        claims = crowd.share_clicks(paths)
        crowd.update_trust(crowd.chances_confirmed(claims, FULL_TRUST_SHARE))
        crowd.update_lags(paths, claims)
    paths = _join_paths(_refit_paths(_join_paths(paths, gap), crowd), gap)
    return paths, crowd.chances_confirmed(crowd.share_clicks(paths))


def _start_new_paths(paths: list[ClickPath], crowd: PlayerBeliefs) -> list[ClickPath]:
    """New paths through the clicks that the present paths do not explain."""
    left = np.ones(len(crowd.times))
    for claim in crowd.share_clicks(paths):
        left[claim.rows] -= claim.chances
    rows, pool = np.flatnonzero(left > UNEXPLAINED_SHARE), crowd.pool
    moments, points = find_gatherings(
        crowd.times[rows], pool.points[rows], pool.players[rows], crowd.weights[rows], crowd.patience
    )
    return [
        ClickPath.through(moments[chain], points[chain])
        for chain in link_gatherings(moments, points, crowd.patience)
    ]


def _refit_paths(paths: list[ClickPath], crowd: PlayerBeliefs) -> list[ClickPath]:
    """The paths grown at both ends, fitted to the clicks, and cut back to what the clicks support."""
    pool, reach = crowd.pool, round(GROWTH_MOMENTS * crowd.patience)
    paths = [
        path.cut_or_extend(max(path.start - reach, 0), min(path.stop + reach, pool.length)) for path in paths
    ]
    for _ in range(REFITS):
        paths = [
            path.refitted(crowd.times[rows], pool.points[rows], crowd.weights[rows] * claim.chances)
            for path, claim in zip(paths, crowd.share_clicks(paths), strict=True)
            for rows in [claim.rows]
        ]
    paths = remove_duplicate_paths(paths, crowd)
    return supported_stretches(paths, crowd.share_clicks(paths), crowd)


def _join_paths(paths: list[ClickPath], gap: float) -> list[ClickPath]:
    """Joins each path to one that stops just when and where it starts, since that is the same fish."""
    done: list[ClickPath] = []
    alive: list[ClickPath] = []
    for path in sorted(paths, key=lambda each: each.start):
        done += [each for each in alive if each.stop + gap <= path.start]
        alive = [each for each in alive if each.stop + gap > path.start]
        ended = [each for each in alive if each.stop <= path.start]
        before = min(ended, key=lambda each: _distance_over_gap(each, path), default=None)
        if before is None or _distance_over_gap(before, path) > MAX_STEP:
            alive.append(path)
        else:
            alive[alive.index(before)] = before.followed_by(path)
    return done + alive


def _distance_over_gap(before: ClickPath, after: ClickPath) -> float:
    """How far apart the two paths would be, halfway through the gap between them."""
    middle = (before.stop + after.start) // 2
    a, b = (each.cut_or_extend(middle, middle + 1).centres[0] for each in (before, after))
    return float(np.hypot(*(a - b)))
