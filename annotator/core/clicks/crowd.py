"""What is believed of the players, and which path each of their clicks was meant for."""

from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.clicks.chains import kinship
from annotator.core.clicks.path import Path
from annotator.core.clicks.pool import Pool

USUAL_LAG, TRAIL_LAG = 0.25, 0.1  # seconds. A pointer that follows a fish trails it less than a click does.
LAG_SPREAD = 0.06
LAG_OFFSETS = np.linspace(-0.2, 0.3, 11)
STRAY = 1.0  # the odds that a trusted player's click is meant for no fish
# The shares of a player's clicks that others must confirm for trust to start, and to be full.
CHANCE, RELIABLE = 0.2, 0.65
USUAL_QUALITY = 0.6
QUALITY_PRIOR = 6.0  # how many clicks the belief in a player's quality is worth
# The weight of a player with a quality of 0. It is high because even a careful player's S_u is low in a
# shoal.
LEAST_QUALITY = 0.5
LEAST_TRUST = 0.02
ABOUT_THEN = 4  # another player's click confirms one within this many moments either way
THICK = 5.0  # with this many clicks due each moment, a crowd needs no extra patience
MAX_PATIENCE = 3.0
CONFIRMING = 0.5  # the weight of other players' clicks that confirms a click in full


@dataclass(frozen=True, eq=False)
class Claim:
    """The clicks made during a path, and the chance that each was meant for it."""

    rows: Ints
    chances: Floats


class Crowd:
    """What is believed of the players: the lag of each, and how far each is trusted."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._set_lags(np.zeros(len(pool.qualities)))
        due = pool.attention(np.ones(len(pool.qualities)))[pool.watchers > 1]
        # The thinner the crowd, the longer a fish goes between clicks. Patience stretches the times over
        # which clicks are pooled to match.
        self.patience = float(np.clip((THICK / np.median(due)) ** 0.5, 1, MAX_PATIENCE)) if len(due) else 1.0
        support = kinship(self.times / self.patience, pool.points, pool.players) @ pool.shares
        self.update_trust(np.minimum(support / CONFIRMING, 1))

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
        agreement /= np.clip(agreement.max(), RELIABLE, 1)
        merit = np.minimum(LEAST_QUALITY + (1 - LEAST_QUALITY) * quality / USUAL_QUALITY, 1)
        self.trust = merit * np.clip((agreement - CHANCE) / (RELIABLE - CHANCE), LEAST_TRUST, 1)
        self.weights = self.trust[pool.players] * pool.shares
        self.attention = pool.attention(self.trust)

    def share_clicks(self, paths: list[Path]) -> list[Claim]:
        """Shares each click among the paths and "no fish", by how well it fits each."""
        total = np.full(len(self.times), STRAY / self.pool.area)
        found = []
        for path in paths:
            rows = self._order[slice(*np.searchsorted(self._sorted, [path.start - 0.5, path.stop - 0.5]))]
            density = path.measure_fit(self.times[rows], self.pool.points[rows])[1]
            total[rows] += density
            found.append((rows, density))
        return [Claim(rows, density / total[rows]) for rows, density in found]

    def chances_confirmed(self, claims: list[Claim], share: float = 0) -> Floats:
        """For each click, the chance that it was on a fish that other players clicked on at about that time.

        To confirm it in full, they must have made `share` of the clicks that were due from the whole crowd.
        """
        found = np.zeros(len(self.times))
        needed = np.maximum(share * 2 * ABOUT_THEN * self.attention[self.times.astype(np.int64)], CONFIRMING)
        for claim in claims:
            times, players = self.times[claim.rows], self.pool.players[claim.rows]
            weights = self.weights[claim.rows] * claim.chances
            own = _nearby(times + players * (self.pool.length + 2 * ABOUT_THEN), weights)
            found[claim.rows] += claim.chances * np.minimum(
                (_nearby(times, weights) - own) / needed[claim.rows], 1
            )
        return found

    def update_lags(self, paths: list[Path], claims: list[Claim]) -> None:
        """Gives each player the lag that best lays their clicks on the paths."""
        pool = self.pool
        fits = np.zeros((len(self.lag_offsets), len(LAG_OFFSETS))) - (LAG_OFFSETS / LAG_SPREAD) ** 2 / 2
        for path, claim in zip(paths, claims, strict=True):
            rows = claim.rows[(claim.chances > 0.3) & ~pool.trail[claim.rows]]
            times = pool.landed[rows, None] - (USUAL_LAG + LAG_OFFSETS) * pool.speeds[rows, None]
            density = path.cut_or_extend(path.start - 2, path.stop + 2).measure_fit(
                times, pool.points[rows, None]
            )[1]
            np.add.at(fits, pool.players[rows], np.log(density + STRAY / pool.area))
        odds = np.exp(fits - fits.max(axis=1, keepdims=True))
        self._set_lags(odds @ LAG_OFFSETS / odds.sum(axis=1))


def _nearby(times: Floats, weights: Floats) -> Floats:
    """For each time, the total weight within CONFIRMING_MOMENTS of it."""
    order = np.argsort(times)
    sums = np.concatenate([[0], np.cumsum(weights[order])])
    low, high = np.searchsorted(times[order], [times - ABOUT_THEN, times + ABOUT_THEN])
    return np.asarray(sums[high] - sums[low])
