"""When a path is a fish: the paper's r_c, taken along the path and over the players who were free."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from annotator.core.clicks.crowd import Claim, Crowd
from annotator.core.clicks.path import Path
from annotator.core.clicks.stretches import best_stretches, runs

MIN_SHARE = 0.3  # a fish gets this share of the clicks due from players who were not busy with another fish
ALWAYS_FREE = 0.25  # the share of players counted as free, however many other fish there are
SWITCH = 0.4  # the weight of clicks that it takes for a fish to come or to go
SECOND_VOICE = 0.5  # the weight of clicks that a fish needs from players other than its keenest one
# And at least this share of one moment's due clicks, since in a large crowd two stray clicks often meet.
OF_A_CROWD = 0.2
BUSY_SPAN = 1.5  # moments


def present(paths: list[Path], claims: list[Claim], crowd: Crowd) -> list[Path]:
    """The stretches of each path that enough of the free players clicked on."""
    pool = crowd.pool
    busy, tallies = np.zeros(pool.length), []
    for path, claim in zip(paths, claims, strict=True):
        rows, weights = path.rows_at(crowd.times[claim.rows]), crowd.weights[claim.rows] * claim.chances
        hits = np.bincount(rows, weights, len(path.centres)).astype(np.float64)
        occupied = np.bincount(rows, weights * ~pool.trail[claim.rows], len(hits)).astype(np.float64)
        engaged = gaussian_filter1d(occupied, BUSY_SPAN, mode="constant")
        busy[path.start : path.stop] += engaged
        tallies.append((rows, weights, hits, engaged))
    found = []
    for path, claim, (rows, weights, hits, engaged) in zip(paths, claims, tallies, strict=True):
        span = slice(path.start, path.stop)
        due = crowd.attention[span]
        free = np.maximum(due - (busy[span] - engaged), ALWAYS_FREE * due) + 1e-3
        hit, chance = gaussian_filter1d([hits, free], 2 * BUSY_SPAN)
        rated = replace(path, support=np.minimum(hit / chance, 1))
        for start, stop in runs(best_stretches(hits - MIN_SHARE * free, SWITCH)):
            inside = (rows >= start) & (rows < stop)
            weight_by_player = np.bincount(pool.players[claim.rows[inside]], weights[inside], 1)
            if weight_by_player.sum() - weight_by_player.max() >= max(
                SECOND_VOICE, OF_A_CROWD * due[start:stop].mean()
            ):
                found.append(rated.cut_or_extend(path.start + start, path.start + stop))
    return found
