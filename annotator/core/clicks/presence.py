"""When a path is a fish: the paper's r_c, taken along the path and over the players who were free."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from annotator.core.clicks.crowd import Claim, Crowd
from annotator.core.clicks.path import Path
from annotator.core.clicks.stretches import best_stretches, runs

MIN_SHARE = 0.3  # of the clicks due from players who were not busy with another fish
ALWAYS_FREE = 0.25  # the share of players counted as free, however many other fish there are
SWITCH = 0.4  # the weight of clicks that it takes for a fish to come or to go
SECOND_VOICE = 0.5  # the weight of clicks needed from others than its keenest player
OF_A_CROWD = 0.2  # and of one moment's clicks, since in a large crowd two strays often meet
BUSY_SPAN = 1.5  # moments


def present(paths: list[Path], claims: list[Claim], crowd: Crowd) -> list[Path]:
    """The stretches of each path that enough of the free players clicked on."""
    pool = crowd.pool
    busy, tallies = np.zeros(pool.length), []
    for path, claim in zip(paths, claims, strict=True):
        rows, weights = path.rows(crowd.times[claim.rows]), crowd.weights[claim.rows] * claim.chances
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
            voices = np.bincount(pool.players[claim.rows[inside]], weights[inside], 1)
            if voices.sum() - voices.max() >= max(SECOND_VOICE, OF_A_CROWD * due[start:stop].mean()):
                found.append(rated.between(path.start + start, path.start + stop))
    return found
