"""The forward and backward passes, beside sums over every path that the states could take."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.stats import norm

from annotator.core.behaviour import recogniser
from annotator.core.behaviour.recogniser import Recogniser

STATES, MIXTURES, FEATURES = 3, 2, 2


def generate(seed):
    rng = np.random.default_rng(seed)
    model = recogniser.MixtureHmm(
        rng.dirichlet(np.ones(STATES)),
        rng.dirichlet(np.ones(STATES), STATES),
        rng.dirichlet(np.ones(MIXTURES), STATES),
        rng.normal(0, 2, (STATES, MIXTURES, FEATURES)),
        rng.uniform(1, 3, (STATES, MIXTURES, FEATURES)),
    )
    return model, [rng.normal(0, 3, (length, FEATURES)) for length in (3, 1, 4)]


def every_path(model, steps):
    """The joint density of the steps and each path, which is a state and a mixture for each step."""
    densities = model.weights * norm.pdf(steps[:, None, None], model.means, model.variances**0.5).prod(axis=3)
    return {
        path: model.starts[path[0][0]]
        * np.prod([model.transitions[a[0], b[0]] for a, b in pairwise(path)])
        * np.prod([densities[t][place] for t, place in enumerate(path)])
        for path in product(np.ndindex(STATES, MIXTURES), repeat=len(steps))
    }


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_the_sum_over_every_path(seed):
    model, sequences = generate(seed)
    expected = [np.log(sum(every_path(model, steps).values())) for steps in sequences]
    assert list(map(model.score, sequences)) == pytest.approx(expected)
    assert model.reestimate(sequences)[1] == pytest.approx(sum(expected))


@pytest.mark.parametrize("seed", range(3))
def test_reestimation_weighs_every_path_by_its_probability(seed):
    model, sequences = generate(seed)
    starts, moves = np.ones(STATES), np.ones((STATES, STATES))
    counts, sums, scatter = np.zeros((3, STATES, MIXTURES, FEATURES))
    for steps in sequences:
        paths = every_path(model, steps)
        for path, share in zip(paths, np.array([*paths.values()]) / sum(paths.values()), strict=True):
            starts[path[0][0]] += share
            for a, b in pairwise(path):
                moves[a[0], b[0]] += share
            for place, step in zip(path, steps, strict=True):
                counts[place] += share
                sums[place] += share * step
                scatter[place] += share * (step - model.means[place]) ** 2
    better, _ = model.reestimate(sequences)
    shares = (better.starts, starts), (better.transitions, moves), (better.weights, counts[..., 0] + 1)
    for found, expected in shares:
        assert found == pytest.approx(expected / expected.sum(axis=-1, keepdims=True))
    overall, pull, prior = (
        np.concatenate(sequences).mean(axis=0),
        recogniser.SHRINKAGE_STEPS,
        recogniser.PRIOR_STEPS,
    )
    assert better.means == pytest.approx((sums + pull * overall) / (counts + pull))
    variances = (scatter + pull * (better.means - overall) ** 2 + prior) / (counts + prior)
    assert better.variances == pytest.approx(np.maximum(variances, recogniser.MIN_VARIANCE))


def test_a_long_unlikely_sequence_has_a_finite_score():
    model, _ = generate(0)
    assert -np.inf < model.score(np.full((5000, FEATURES), 90.0)) < -1e6


def test_a_saved_classifier_is_read_and_written_under_its_stored_keys():
    def one_gaussian(mean):
        shares = {"startprob_": [1.0], "transmat_": [[1.0]], "weights_": [[1.0]]}
        return shares | {"means_": [[[mean]]], "covars_": [[[1.0]]]}

    stored = {
        "centre": [0.0],
        "spread": [1.0],
        "threshold": 0.5,
        "hmms": [one_gaussian(2.0), one_gaussian(0.0)],
    }
    recogniser = Recogniser.from_json(stored)
    assert recogniser.margin(np.full((7, 1), 2.0)) == pytest.approx(2**2 / 2 - 0.5)
    assert recogniser.to_json() == stored
