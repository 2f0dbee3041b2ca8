"""A behaviour's HMM, and the HMM of its discarded samples against which a trajectory is weighed."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from hmmlearn.hmm import GMMHMM
from sklearn.cluster import kmeans_plusplus

from annotator.core.annotation import Floats

STATES = MIXTURES = 4  # the paper's
ITERATIONS = 4  # more only fit the few samples' noise
MAX_SEQUENCES, MAX_STEPS = 200, 75  # so that neither a large dataset nor a long excerpt swamps a fit
MIN_VARIANCE = 1.0  # of standardised features: a still fish would otherwise shrink a mixture to a point
PRIOR_STEPS = 4.0  # each mixture starts with this many average steps, so that none is ever empty
SHRINKAGE_STEPS = 64.0  # a mixture's mean is pulled to the overall mean with the weight of this many steps
MIN_SPREAD, MAX_DEVIATIONS = 0.05, 4.0
PARAMETERS = ("startprob_", "transmat_", "weights_", "means_", "covars_")

# With priors the likelihood may dip while the posterior rises, which hmmlearn logs as a failure to converge.
logging.getLogger("hmmlearn.base").setLevel(logging.ERROR)


class _Hmm(GMMHMM):  # type: ignore[misc]
    def _init(self, steps: Floats, lengths: object = None) -> None:
        """hmmlearn's own start fails on a few steps, and draws unseeded numbers on repeated ones."""
        self.n_features, count = steps.shape[1], STATES * MIXTURES
        rng = np.random.default_rng(self.random_state)
        pool = np.resize(steps, (max(len(steps), count), self.n_features))
        centres, _ = kmeans_plusplus(
            pool + rng.normal(0, 0.05, pool.shape), count, random_state=self.random_state
        )
        self.means_ = centres[np.argsort(centres[:, 0])].reshape(STATES, MIXTURES, -1)  # states by speed
        self.covars_ = np.ones_like(self.means_)
        self.weights_ = np.full((STATES, MIXTURES), 1 / MIXTURES)
        self.startprob_ = np.full(STATES, 1 / STATES)
        self.transmat_ = (np.eye(STATES) + 1 / STATES) / 2

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        super()._do_mstep(stats)
        self.covars_ = np.maximum(self.covars_, MIN_VARIANCE)


def fit_hmm(sequences: Sequence[Floats], seed: int) -> GMMHMM:
    """Baum-Welch on standardised sequences."""
    chosen = np.random.default_rng(seed).permutation(len(sequences))[:MAX_SEQUENCES]
    cut = [sequences[i][max(0, len(sequences[i]) - MAX_STEPS) // 2 :][:MAX_STEPS] for i in sorted(chosen)]
    steps = np.concatenate(cut)
    model = _Hmm(
        STATES,
        MIXTURES,
        startprob_prior=2.0,
        transmat_prior=2.0,
        weights_prior=2.0,
        means_prior=steps.mean(axis=0),
        means_weight=SHRINKAGE_STEPS,
        covars_prior=(PRIOR_STEPS - 3) / 2,  # hmmlearn divides by steps + 2 * covars_prior + 3
        covars_weight=PRIOR_STEPS / 2,
        n_iter=ITERATIONS,
        random_state=seed,
    )
    return model.fit(steps, [len(each) for each in cut])


@dataclass(frozen=True, eq=False)
class Recogniser:
    centre: Floats
    spread: Floats
    behaviour: GMMHMM
    background: GMMHMM
    threshold: float = 0.0

    @classmethod
    def fit(cls, accepted: Sequence[Floats], discarded: Sequence[Floats], seed: int) -> Self:
        steps = np.concatenate([*accepted, *discarded])
        centre, spread = steps.mean(axis=0), np.maximum(steps.std(axis=0), MIN_SPREAD)
        behaviour, background = (
            fit_hmm([standardise(each, centre, spread) for each in side], seed)
            for side in (accepted, discarded)
        )
        return cls(centre, spread, behaviour, background)

    def margin(self, features: Floats) -> float:
        """The log-likelihood ratio for each step, less the threshold. Above 0 is the behaviour."""
        steps = standardise(features, self.centre, self.spread)
        return (self.behaviour.score(steps) - self.background.score(steps)) / len(steps) - self.threshold

    def to_json(self) -> dict[str, Any]:
        return {
            "centre": self.centre.tolist(),
            "spread": self.spread.tolist(),
            "threshold": self.threshold,
            "hmms": [
                {name: getattr(model, name).tolist() for name in PARAMETERS}
                for model in (self.behaviour, self.background)
            ],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        behaviour, background = GMMHMM(STATES, MIXTURES), GMMHMM(STATES, MIXTURES)
        for model, parameters in zip((behaviour, background), stored["hmms"], strict=True):
            for name in PARAMETERS:
                setattr(model, name, np.array(parameters[name]))
        centre, spread = np.array(stored["centre"]), np.array(stored["spread"])
        return cls(centre, spread, behaviour, background, stored["threshold"])


def standardise(features: Floats, centre: Floats, spread: Floats) -> Floats:
    """Clipped, so that one jump of a box cannot decide a whole excerpt."""
    return np.clip((features - centre) / spread, -MAX_DEVIATIONS, MAX_DEVIATIONS)
