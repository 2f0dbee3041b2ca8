"""Chooses a representative, sorts its grid, and ranks the labels for it.

A screen is an array of rows: the representative, and then its grid. It is drawn from the `free` rows.
Each step compares a bounded number of crops, so a screen costs much the same in any collection.
"""

import numpy as np

from annotator.core.annotation import Floats, Ints
from annotator.core.cleaning.known import Known
from annotator.core.cleaning.walk import walks

GRID = 120
POOL = 800  # the crops from which walks start
ANCHORS = 3000  # the labelled crops on which they can end
STRANGE = 0.8  # a crop whose walk fades this often is of a kind that has no label yet
WORTH_SHOWING = 0.55  # the chance of a label above which a crop adds to that label's group
CLOSENESS = 0.25  # how much likeness to the representative counts, beside sharing its likely label
HOPELESS = 0.1  # a crop under this share of the best score would only lengthen the grid's tail of wrong crops
# The hunt for a rare crop looks at this many crops for a screen, and first compares them with this many
# labelled examples.
SIEVED, SIEVE = 30_000, 200


def largest(known: Known, free: Ints, size: int = GRID) -> Ints:
    """A screen of the largest group that is left, whether it belongs to a label or is of a new kind."""
    found = walks(known, _sample(free, POOL), _examples(known, ANCHORS))
    guesses = found.label_chances()
    new_kind_chance = 1 - guesses.sum(axis=1)
    gains = (np.sort(guesses, axis=0)[-size:] - WORTH_SHOWING).clip(0).sum(axis=0)
    if gains.max(initial=0) > (new_kind_chance > STRANGE).sum():
        merit = guesses[:, np.argmax(gains)]
    else:
        merit = new_kind_chance * (
            found.steps.T @ (found.steps.T @ new_kind_chance**2)
        )  # where most strange walks pass
    representative = int(found.rows[np.argmax(merit)])
    rows, scores = _ranked(known, representative, free, size)
    return np.concatenate([[representative], rows[scores >= HOPELESS * scores.max(initial=0)]])


def rarest(known: Known, free: Ints, size: int = GRID) -> Ints:
    """A screen of the crop that is least like everything labelled, and the crops most like it."""
    if not len(known.labelled):
        return largest(known, free, size)
    rows = _sample(free, SIEVED)
    for examples, kept in ((SIEVE, POOL), (ANCHORS, 1)):
        gaps = known.squared_distances(_examples(known, examples), rows).min(axis=0)
        rows = rows[np.argsort(-gaps)[:kept]]
    return around(known, int(rows[0]), free, size)


def central(known: Known, free: Ints, size: int = GRID) -> Ints:
    """A screen of a cluster, whose representative is the crop closest to its mean."""
    points = known.points[free]
    return around(known, int(free[np.argmin(((points - points.mean(axis=0)) ** 2).sum(axis=1))]), free, size)


def around(known: Known, representative: int, free: Ints, size: int = GRID) -> Ints:
    """A screen of any crop and its neighbours, with those likeliest to be of its species first."""
    return np.concatenate([[representative], _ranked(known, representative, free, size)[0]])


def rank_labels(known: Known, representative: int) -> Ints:
    """Every label that another crop has, ordered by how close its closest crop is.

    The labels that the representative was marked as different from come last.
    """
    others = known.labelled[known.labelled != representative]
    labels = known.label[known.nearest(representative, others, len(others))]
    labels = labels[np.sort(np.unique(labels, return_index=True)[1])]
    refused = np.isin(labels, known.refused[known.refused[:, 0] == representative, 1])
    return np.concatenate([labels[~refused], labels[refused]])


def _ranked(known: Known, representative: int, free: Ints, size: int) -> tuple[Ints, Floats]:
    pool = known.nearest(representative, free[free != representative], POOL)
    anchors = known.nearest(representative, known.labelled, ANCHORS)
    found = walks(known, np.concatenate([[representative], pool]), anchors)
    guesses = found.label_chances()
    scores = (guesses @ guesses[0] + CLOSENESS * found.visits(0))[1:]
    order = np.argsort(-scores, kind="stable")[:size]
    return pool[order], scores[order]


def _sample(rows: Ints, count: int) -> Ints:
    """A random sample that is the same for the same work, and different after every answer."""
    return rows if len(rows) <= count else np.random.default_rng(len(rows)).choice(rows, count, replace=False)


def _examples(known: Known, count: int) -> Ints:
    """Labelled rows, taken from each label in turn so that the rare ones are all there."""
    rows = np.random.default_rng(0).permutation(known.labelled)
    rows = rows[np.argsort(known.label[rows])]
    labels = known.label[rows]
    turn = np.arange(len(rows)) - np.searchsorted(labels, labels)
    return rows[np.argsort(turn)[:count]]
