"""When a path is a fish: the paper's r_c, taken along the path and over the players who were free."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from annotator.core.annotation import Bools, Floats
from annotator.core.clicks.crowd import Claim, Crowd
from annotator.core.clicks.path import Path
from annotator.core.coverage import Coverage

MIN_SHARE = 0.35  # of the clicks due from players who were not busy with another fish
ALWAYS_FREE = 0.2  # the share of players counted as free, however many other fish there are
SWITCH = 0.6  # the weight of clicks that it takes for a fish to come or to go
SECOND_VOICE = 0.7  # the weight of clicks needed from others than its keenest player
SAME_FISH = 2.0  # scatters between two paths
BUSY_SPAN = 1.5  # moments


def present(paths: list[Path], claims: list[Claim], crowd: Crowd) -> list[Path]:
    """The stretches of each path that enough of the free players clicked on."""
    pool = crowd.pool
    busy, tallies = np.zeros(pool.length), []
    for path, claim in zip(paths, claims, strict=True):
        rows, weights = path.rows(crowd.times[claim.rows]), crowd.weights[claim.rows] * claim.chances
        hits = np.bincount(rows, weights, len(path.centres))
        engaged = np.bincount(rows, weights * ~pool.trail[claim.rows], len(hits)).astype(np.float64)
        engaged = gaussian_filter1d(engaged, BUSY_SPAN, mode="constant")
        busy[path.start : path.stop] += engaged
        tallies.append((rows, weights, hits.astype(np.float64), engaged))
    found = []
    for path, claim, (rows, weights, hits, engaged) in zip(paths, claims, tallies, strict=True):
        span = slice(path.start, path.stop)
        due = crowd.attention[span]
        free = np.maximum(due - (busy[span] - engaged), ALWAYS_FREE * due) + 1e-3
        hit, chance = gaussian_filter1d([hits, free], 2 * BUSY_SPAN)
        rated = replace(path, support=np.minimum(hit / chance, 1))
        for start, stop in _runs(_best_stretches(hits - MIN_SHARE * free)):
            inside = (rows >= start) & (rows < stop)
            voices = np.bincount(pool.players[claim.rows[inside]], weights[inside], 1)
            if voices.sum() - voices.max() >= SECOND_VOICE:
                found.append(rated.between(path.start + start, path.start + stop))
    return found


def distinct(paths: list[Path]) -> list[Path]:
    """Where two paths run together, the longer keeps the fish. Where one takes over, they are joined."""
    kept: list[Path] = []
    for path in sorted(paths, key=lambda each: -len(each.centres)):
        own = np.ones(len(path.centres), np.bool_)
        for other in kept:
            if (start := max(path.start, other.start)) < (stop := min(path.stop, other.stop)):
                a, b = (
                    slice(start - path.start, stop - path.start),
                    slice(start - other.start, stop - other.start),
                )
                off = (path.centres[a] - other.centres[b]) / np.maximum(path.scatter[a], other.scatter[b])
                own[a] &= gaussian_filter1d(np.hypot(*off.T), BUSY_SPAN) > SAME_FISH
        kept += [path.between(path.start + start, path.start + stop) for start, stop in _runs(own)]
    return kept


def _runs(mask: Bools) -> tuple[tuple[int, int], ...]:
    return Coverage.of_frames(np.flatnonzero(mask)).ranges


def _best_stretches(gains: Floats) -> Bools:
    """The moments whose gains sum to the most, when each start and stop costs SWITCH (Viterbi)."""
    leads, lead = [], -SWITCH  # how far being present is ahead of being absent
    for gain in gains.tolist():
        lead = min(max(lead, -SWITCH), SWITCH) + gain
        leads.append(lead)
    chosen, state = np.zeros(len(leads), np.bool_), False
    for row in reversed(range(len(leads))):
        chosen[row] = state = leads[row] > (-SWITCH if state else SWITCH)
    return chosen
