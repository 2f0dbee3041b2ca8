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
REACH = 2  # moments by which a path may grow at each end in a round
BRIDGE = 4  # moments without a click, over which a fish stays the same fish
COMPANY = 0.15  # of the crowd must agree for full trust, so that two spammers cannot vouch for each other
UNEXPLAINED = 0.5


def pooled_paths(pool: Pool) -> tuple[list[Path], Floats]:
    """The fish, and for each click the chance that it is confirmed."""
    crowd = Crowd(pool)
    paths: list[Path] = []
    gap = BRIDGE * crowd.patience
    for _ in range(ROUNDS):
        paths = _settled(_joined(paths + _born(paths, crowd), gap), crowd)
        claims = crowd.claims(paths)
        crowd.judge(crowd.confirmed(claims, COMPANY))
        crowd.time(paths, claims)
    paths = _joined(_settled(_joined(paths, gap), crowd), gap)
    return paths, crowd.confirmed(crowd.claims(paths))


def _born(paths: list[Path], crowd: Crowd) -> list[Path]:
    """New paths, through the clicks that these do not explain."""
    left = np.ones(len(crowd.times))
    for claim in crowd.claims(paths):
        left[claim.rows] -= claim.chances
    rows, pool = np.flatnonzero(left > UNEXPLAINED), crowd.pool
    moments, points = gatherings(
        crowd.times[rows], pool.points[rows], pool.players[rows], crowd.weights[rows], crowd.patience
    )
    return [Path.through(moments[chain], points[chain]) for chain in chains(moments, points, crowd.patience)]


def _settled(paths: list[Path], crowd: Crowd) -> list[Path]:
    """Grown at both ends, fitted to the clicks, and cut back to what those bear out."""
    pool, reach = crowd.pool, round(REACH * crowd.patience)
    paths = [path.between(max(path.start - reach, 0), min(path.stop + reach, pool.length)) for path in paths]
    for _ in range(REFITS):
        paths = [
            path.refitted(crowd.times[rows], pool.points[rows], crowd.weights[rows] * claim.chances)
            for path, claim in zip(paths, crowd.claims(paths), strict=True)
            for rows in [claim.rows]
        ]
    paths = without_doubles(paths, crowd)
    return present(paths, crowd.claims(paths), crowd)


def _joined(paths: list[Path], gap: float) -> list[Path]:
    """A path that starts just when and where another stops is the same fish."""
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
    """How far apart the two would be, halfway through the gap."""
    middle = (before.stop + after.start) // 2
    a, b = (each.between(middle, middle + 1).centres[0] for each in (before, after))
    return float(np.hypot(*(a - b)))
