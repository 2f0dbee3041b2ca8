"""Chooses a representative, sorts its grid, and ranks the labels for it.

Each step looks at a bounded number of crops, so a screen costs much the same in any collection.
"""

import numpy as np

from annotator.core.annotation import Ints
from annotator.core.cleaning.known import Known
from annotator.core.cleaning.walk import walk

GRID = 120
POOL = 800
ANCHORS = 3000
FAMILIAR = 0.5


def _thinned(rows: Ints, count: int) -> Ints:
    return rows if len(rows) <= count else np.random.default_rng(len(rows)).choice(rows, count, replace=False)


def _examples(known: Known) -> Ints:
    """Labelled crops, with every label among them: the common ones give way."""
    rows = np.random.default_rng(0).permutation(known.labelled)
    rows = rows[np.argsort(known.label[rows], kind="stable")]
    labels = known.label[rows]
    rank = np.arange(len(rows)) - np.searchsorted(labels, labels)
    return rows[np.argsort(rank, kind="stable")[:ANCHORS]]


def commonest(known: Known, free: Ints, size: int = GRID) -> int:
    """The representative of the largest group among the `free` rows, whether of a label or of a new kind."""
    paths = walk(known, _thinned(free, POOL), _examples(known))
    guesses = paths.guesses()
    strange = 1 - guesses.sum(axis=1) / 0.9
    crowd = paths.steps.T @ (paths.steps.T @ strange**2)
    seed = int(np.argmax(crowd * strange))
    if not guesses.size:
        return int(paths.rows[seed])
    best = int(np.argmax((guesses**2).sum(axis=0)))
    if (strange > 0.8).sum() * FAMILIAR > (guesses[:, best] > 0.3).sum():
        return int(paths.rows[seed])
    return int(paths.rows[np.argmax(guesses[:, best])])


def rarest(known: Known, free: Ints) -> int:
    """The free row that is least like everything labelled."""
    rows, examples = _thinned(free, POOL), _examples(known)
    if not len(examples):
        return commonest(known, free)
    return int(rows[np.argmax(known.distances(rows, examples).min(axis=1))])


def central(known: Known, free: Ints) -> int:
    points = known.points[free]
    return int(free[np.argmin(((points - points.mean(axis=0)) ** 2).sum(axis=1))])


def grid(known: Known, representative: int, free: Ints, size: int = GRID) -> Ints:
    """The free rows likeliest to be of the representative's species, likeliest first."""
    pool = known.nearest(representative, free[free != representative], POOL)
    rows = np.concatenate([[representative], pool])
    paths = walk(known, rows, known.nearest(representative, known.labelled, ANCHORS))
    guesses = paths.guesses()
    start = np.zeros((len(rows), 1))
    start[0] = 1
    score = paths.reach(start)[:, 0] * 0.2 + guesses @ guesses[0]
    return pool[np.argsort(-score[1:], kind="stable")[:size]]


def rank_labels(known: Known, representative: int) -> Ints:
    """Every label that some crop bears, likeliest first."""
    labelled = known.labelled
    labels = known.label[known.nearest(representative, labelled, len(labelled))]
    return labels[np.sort(np.unique(labels, return_index=True)[1])]
