"""The default method: paths, lags and trust are each estimated from the others, in turn."""

import numpy as np

from annotator.core.annotation import Floats
from annotator.core.clicks.chains import STEP, chains, gatherings
from annotator.core.clicks.crowd import Crowd
from annotator.core.clicks.doubles import without_doubles
from annotator.core.clicks.path import Path
from annotator.core.clicks.pool import Pool
from annotator.core.clicks.presence import present

ROUNDS = 3
REFITS = 2
REACH = 2  # the moments by which a path may grow at each end in a round
BRIDGE = 4  # a fish stays the same fish over this many moments without a click
# This share of the crowd must agree for full trust, so that two spammers cannot vouch for each other.
COMPANY = 0.15
UNEXPLAINED = 0.5


def pooled_paths(pool: Pool) -> tuple[list[Path], Floats]:
    """The paths of the fish, and for each click the chance that others confirm it."""
    crowd = Crowd(pool)
    paths: list[Path] = []
    gap = BRIDGE * crowd.patience
    for _ in range(ROUNDS):
        paths = _settled(_joined(paths + _born(paths, crowd), gap), crowd)
        claims = crowd.share_clicks(paths)
        crowd.update_trust(crowd.chances_confirmed(claims, COMPANY))
        crowd.update_lags(paths, claims)
    paths = _joined(_settled(_joined(paths, gap), crowd), gap)
    return paths, crowd.chances_confirmed(crowd.share_clicks(paths))


def _born(paths: list[Path], crowd: Crowd) -> list[Path]:
    """New paths through the clicks that the present paths do not explain."""
    left = np.ones(len(crowd.times))
    for claim in crowd.share_clicks(paths):
        left[claim.rows] -= claim.chances
    rows, pool = np.flatnonzero(left > UNEXPLAINED), crowd.pool
    moments, points = gatherings(
        crowd.times[rows], pool.points[rows], pool.players[rows], crowd.weights[rows], crowd.patience
    )
    return [Path.through(moments[chain], points[chain]) for chain in chains(moments, points, crowd.patience)]


def _settled(paths: list[Path], crowd: Crowd) -> list[Path]:
    """The paths grown at both ends, fitted to the clicks, and cut back to what the clicks support."""
    pool, reach = crowd.pool, round(REACH * crowd.patience)
    paths = [
        path.cut_or_extend(max(path.start - reach, 0), min(path.stop + reach, pool.length)) for path in paths
    ]
    for _ in range(REFITS):
        paths = [
            path.refitted(crowd.times[rows], pool.points[rows], crowd.weights[rows] * claim.chances)
            for path, claim in zip(paths, crowd.share_clicks(paths), strict=True)
            for rows in [claim.rows]
        ]
    paths = without_doubles(paths, crowd)
    return present(paths, crowd.share_clicks(paths), crowd)


def _joined(paths: list[Path], gap: float) -> list[Path]:
    """Joins each path to one that stops just when and where it starts, since that is the same fish."""
    done: list[Path] = []
    alive: list[Path] = []
    for path in sorted(paths, key=lambda each: each.start):
        done += [each for each in alive if each.stop + gap <= path.start]
        alive = [each for each in alive if each.stop + gap > path.start]
        ended = [each for each in alive if each.stop <= path.start]
        before = min(ended, key=lambda each: _leap(each, path), default=None)
        if before is None or _leap(before, path) > STEP:
            alive.append(path)
        else:
            alive[alive.index(before)] = before.followed_by(path)
    return done + alive


def _leap(before: Path, after: Path) -> float:
    """How far apart the two paths would be, halfway through the gap between them."""
    middle = (before.stop + after.start) // 2
    a, b = (each.cut_or_extend(middle, middle + 1).centres[0] for each in (before, after))
    return float(np.hypot(*(a - b)))
