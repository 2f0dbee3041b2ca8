"""Logistic regressions, returned as plain weights on the raw features."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from annotator.core.annotation import Floats
from annotator.core.appearance.classical import WIDTH, WIDTHS
from annotator.core.appearance.values import Rows
from annotator.core.learning.light.lessons import Lessons
from annotator.core.learning.light.looks import BEARING
from annotator.core.learning.light.model import Light

# F1 is greatest when the threshold is half of that F1, which is about 0.3. This bias moves 0.3 to 0.5.
BENEFIT_OF_DOUBT = 0.85  # log odds
KEEPER_FREEDOM, NAMER_FREEDOM = 1.0, 3.0  # scikit-learn's C
EVENNESS = 0.7  # 0 weighs species as often as they were seen, and 1 all equally
MOST_ROWS = 20_000


def fitted(lessons: Lessons) -> Light:
    species = tuple(sorted(set(lessons.taxa)))
    namer = _namer(lessons) if len(species) > 1 else np.zeros((len(species), WIDTH + 1))
    return Light(species, _keeper(lessons), namer)


def _keeper(lessons: Lessons) -> Floats:
    if len(set(lessons.hits)) < 2:  # all are fish or none are, so use the motion detector's own odds
        return np.concatenate([np.isin(BEARING, ["odds", "track_odds"]), np.zeros(WIDTH + 1)])
    rows, hits = _thinned(lessons.proposals, np.array(lessons.hits))
    bearing, appearance = np.split(rows, [len(BEARING)], axis=1)
    spread = np.concatenate([np.maximum(bearing.std(axis=0), 0.3), _spread(appearance)])
    weights = _regression(rows, hits, spread, KEEPER_FREEDOM)[1]
    weights[-1] += BENEFIT_OF_DOUBT
    return weights


def _namer(lessons: Lessons) -> Floats:
    rows, taxa = _thinned(lessons.fish, np.unique(lessons.taxa, return_inverse=True)[1])
    sample_weights = np.bincount(taxa)[taxa] ** -EVENNESS
    return _regression(rows, taxa, _spread(rows), NAMER_FREEDOM, sample_weights / sample_weights.mean())


def _thinned(rows: list[Rows], classes: np.ndarray) -> tuple[Rows, np.ndarray]:
    """An even selection of the rows that fits in memory and includes every class."""
    firsts = np.unique(classes, return_index=True)[1]
    kept = np.union1d(firsts, np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).round().astype(int))
    return np.array([rows[each] for each in kept]), classes[kept]


def _spread(appearance: Rows) -> Floats:
    """The scale of each column. Dividing by it gives colour, texture, shape and the rest equal weight."""
    kinds = np.add.reduceat(appearance.var(axis=0, dtype=np.float64), np.cumsum([0, *WIDTHS[:-1]]))
    return np.repeat(np.sqrt(kinds) + 1e-3, WIDTHS)


def _regression(
    rows: Rows,
    classes: np.ndarray,
    spread: Floats,
    inverse_regularisation: float,
    sample_weights: ArrayLike | None = None,
) -> Floats:
    """Fit a logistic regression, and return a row of weights for each class.

    With only two classes, the first row is all zeros.
    """
    mean = rows.mean(axis=0)
    regression = LogisticRegression(C=inverse_regularisation, max_iter=150, tol=3e-4)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression.fit((rows - mean) / spread.astype(np.float32), classes, sample_weight=sample_weights)
    slopes = regression.coef_ / spread
    weights = np.column_stack([slopes, regression.intercept_ - slopes @ mean])
    return np.vstack([np.zeros_like(weights), weights]) if len(weights) == 1 else weights
