"""Recognises a behaviour by weighing its HMM against the HMM of its discarded samples. The recogniser is
trained on some recordings, and tested on the others.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.cluster import kmeans_plusplus

from annotator.core.annotation import Floats
from annotator.core.behaviour.evaluation import (
    BehaviourScore,
    SampleVerdict,
    choose_training_recordings,
    cross_validation_folds,
)
from annotator.core.progress import Progress, no_progress, sub_progress

STATES = MIXTURES = 4  # the paper's
ITERATIONS = 4  # more only fit the few samples' noise
MAX_SEQUENCES, MAX_STEPS = 200, 75  # so that neither a large dataset nor a long excerpt swamps a fit
MIN_VARIANCE = 1.0  # of standardised features: a still fish would otherwise shrink a mixture to a point
PRIOR_STEPS = 4.0  # each mixture starts with this many average steps, so that none is ever empty
SHRINKAGE_STEPS = 64.0  # a mixture's mean is pulled to the overall mean with the weight of this many steps
MIN_SPREAD, MAX_DEVIATIONS = 0.05, 4.0
MIN_GAIN = 0.01  # of log-likelihood, under which fitting stops early


@dataclass(frozen=True, eq=False)
class MixtureHmm:
    """A hidden Markov model whose states each emit a mixture of Gaussians with diagonal covariances."""

    starts: Floats  # (states,)
    transitions: Floats  # (from state, to state)
    weights: Floats  # (states, mixtures)
    means: Floats  # (states, mixtures, features)
    variances: Floats  # likewise

    def score(self, steps: Floats) -> float:
        """The log-likelihood of one sequence."""
        emitted, log_scale = self._emissions(steps)
        _, evidence = self._forward(emitted.sum(axis=2)[:, None])
        return float(np.log(evidence).sum() + log_scale)

    def reestimate(self, sequences: Sequence[Floats]) -> tuple["MixtureHmm", float]:
        """One round of Baum-Welch with priors: the better model, and this one's log-likelihood."""
        steps, lengths = np.concatenate(sequences), np.array([len(each) for each in sequences])
        emitted, log_scale = self._emissions(steps)
        by_state = emitted.sum(axis=2)

        # All sequences advance together. Past its end, a sequence is equally likely in every state.
        sequence, time = np.nonzero(np.arange(lengths.max()) < lengths[:, None])
        likelihoods = np.ones((lengths.max(), len(sequences), len(self.starts)))
        likelihoods[time, sequence] = by_state
        forward, evidence = self._forward(likelihoods)
        likelihoods /= evidence
        backward = np.ones_like(forward)
        for t in reversed(range(1, len(forward))):
            backward[t - 1] = (likelihoods[t] * backward[t]) @ self.transitions.T

        # How often each start, transition and mixture is expected to have been used.
        arriving = (likelihoods * backward)[time, sequence][time > 0]
        moves = self.transitions * (forward[time - 1, sequence][time > 0].T @ arriving)
        in_state = (forward * backward)[time, sequence]
        in_mixture = emitted * (in_state / np.maximum(by_state, np.finfo(float).tiny))[:, :, None]
        counts = in_mixture.sum(axis=0)[:, :, None]

        overall = steps.mean(axis=0)
        sums, squares = (np.tensordot(in_mixture, steps**power, (0, 0)) for power in (1, 2))
        means = (sums + SHRINKAGE_STEPS * overall) / (counts + SHRINKAGE_STEPS)
        scatter = squares - 2 * self.means * sums + counts * self.means**2
        scatter += SHRINKAGE_STEPS * (means - overall) ** 2
        variances = (scatter + PRIOR_STEPS) / (counts + PRIOR_STEPS)
        better = MixtureHmm(
            _smoothed_shares(in_state[time == 0].sum(axis=0)),
            _smoothed_shares(moves),
            _smoothed_shares(counts[:, :, 0]),
            means,
            np.maximum(variances, MIN_VARIANCE),
        )
        return better, float(np.log(evidence).sum() + log_scale)

    def _emissions(self, steps: Floats) -> tuple[Floats, float]:
        """Each step's density in each state and mixture, and the log of the factor that was divided out.

        A step's densities are scaled so that the largest is 1, or they could all round to 0.
        """
        distances = ((steps[:, None, None] - self.means) ** 2 / self.variances).sum(axis=3)
        logs = np.log(self.weights) - (distances + np.log(2 * np.pi * self.variances).sum(axis=2)) / 2
        peaks = logs.max(axis=(1, 2), keepdims=True)
        return np.exp(logs - peaks), float(peaks.sum())

    def _forward(self, likelihoods: Floats) -> tuple[Floats, Floats]:
        """The states' probabilities given the steps so far, and each step's likelihood given those before.

        The axes are time, sequence and state.
        """
        forward, evidence = np.empty_like(likelihoods), np.empty((*likelihoods.shape[:2], 1))
        expected = self.starts
        for t, now in enumerate(likelihoods):
            joint = expected * now
            evidence[t] = joint.sum(axis=1, keepdims=True)
            forward[t] = joint / evidence[t]
            expected = forward[t] @ self.transitions
        return forward, evidence


# Saved classifiers hold MixtureHmm's fields under these keys.
STORED_KEYS = {
    "starts": "startprob_",
    "transitions": "transmat_",
    "weights": "weights_",
    "means": "means_",
    "variances": "covars_",
}


def _smoothed_shares(counts: Floats) -> Floats:
    """Each count gains one, so that nothing becomes impossible."""
    return (counts + 1) / (counts + 1).sum(axis=-1, keepdims=True)


def _initial_hmm(steps: Floats, seed: int) -> MixtureHmm:
    """The steps are repeated and jittered, so that a few or identical ones still give distinct centres."""
    count = STATES * MIXTURES
    pool = np.resize(steps, (max(len(steps), count), steps.shape[1]))
    jitter = np.random.default_rng(seed).normal(0, 0.05, pool.shape)
    centres, _ = kmeans_plusplus(pool + jitter, count, random_state=seed)
    means = centres[np.argsort(centres[:, 0])].reshape(STATES, MIXTURES, -1)  # states by speed
    return MixtureHmm(
        starts=np.full(STATES, 1 / STATES),
        transitions=(np.eye(STATES) + 1 / STATES) / 2,
        weights=np.full((STATES, MIXTURES), 1 / MIXTURES),
        means=means,
        variances=np.ones_like(means),
    )


def fit_hmm(sequences: Sequence[Floats], seed: int) -> MixtureHmm:
    """Baum-Welch on standardised sequences."""
    chosen = np.random.default_rng(seed).permutation(len(sequences))[:MAX_SEQUENCES]
    cut = [sequences[i][max(0, len(sequences[i]) - MAX_STEPS) // 2 :][:MAX_STEPS] for i in sorted(chosen)]
    model, earlier = _initial_hmm(np.concatenate(cut), seed), -np.inf
    for _ in range(ITERATIONS):
        model, log_likelihood = model.reestimate(cut)
        if log_likelihood - earlier < MIN_GAIN:
            break
        earlier = log_likelihood
    return model


@dataclass(frozen=True, eq=False)
class Recogniser:
    centre: Floats
    spread: Floats
    behaviour: MixtureHmm
    background: MixtureHmm
    threshold: float = 0.0

    @classmethod
    def fit(cls, accepted: Sequence[Floats], discarded: Sequence[Floats], seed: int) -> Self:
        steps = np.concatenate([*accepted, *discarded])
        centre, spread = steps.mean(axis=0), np.maximum(steps.std(axis=0), MIN_SPREAD)
        behaviour, background = (
            fit_hmm([standardise_features(each, centre, spread) for each in side], seed)
            for side in (accepted, discarded)
        )
        return cls(centre, spread, behaviour, background)

    def margin(self, features: Floats) -> float:
        """The log-likelihood ratio for each step, less the threshold. Above 0 is the behaviour."""
        steps = standardise_features(features, self.centre, self.spread)
        return (self.behaviour.score(steps) - self.background.score(steps)) / len(steps) - self.threshold

    def to_json(self) -> dict[str, Any]:
        return {
            "centre": self.centre.tolist(),
            "spread": self.spread.tolist(),
            "threshold": self.threshold,
            "hmms": [
                {key: getattr(model, field).tolist() for field, key in STORED_KEYS.items()}
                for model in (self.behaviour, self.background)
            ],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        behaviour, background = (
            MixtureHmm(**{field: np.array(hmm[key]) for field, key in STORED_KEYS.items()})
            for hmm in stored["hmms"]
        )
        centre, spread = np.array(stored["centre"]), np.array(stored["spread"])
        return cls(centre, spread, behaviour, background, stored["threshold"])


def standardise_features(features: Floats, centre: Floats, spread: Floats) -> Floats:
    """Clipped, so that one jump of a box cannot decide a whole excerpt."""
    return np.clip((features - centre) / spread, -MAX_DEVIATIONS, MAX_DEVIATIONS)


@dataclass(frozen=True, eq=False)
class BehaviourExample:
    """One excerpt's features, and whether it shows the behaviour."""

    recording: int  # shared by all the videos of one recording
    features: Floats
    accepted: bool
    matches_rule: bool = True  # if not, nobody judged it, so it is only used for testing


@dataclass(frozen=True)
class TrainedRecogniser:
    recogniser: Recogniser
    recordings: frozenset[int]  # those it learnt from
    outcomes: dict[str, BehaviourScore]  # on the other recordings, for "rule", "hmm", "both" and "nothing"


def train_recogniser(
    examples: Sequence[BehaviourExample], seed: int = 0, progress: Progress = no_progress
) -> TrainedRecogniser:
    """Train on about 70% of the recordings, and test on the rest."""
    judged = [each for each in examples if each.matches_rule]
    recordings = choose_training_recordings(_sample_verdicts(judged), seed)
    learning = [each for each in judged if each.recording in recordings]
    threshold = _choose_threshold(learning, seed, sub_progress(progress, 0, 0.7, "Choosing the threshold"))
    progress(0.7, "Training")
    recogniser = replace(_fit_recogniser(learning, seed), threshold=threshold)
    progress(0.9, "Testing")
    return TrainedRecogniser(
        recogniser,
        recordings,
        _test_recogniser(recogniser, [e for e in examples if e.recording not in recordings]),
    )


def _sample_verdicts(examples: Sequence[BehaviourExample]) -> list[SampleVerdict]:
    return [(each.recording, each.accepted) for each in examples]


def _fit_recogniser(examples: Sequence[BehaviourExample], seed: int) -> Recogniser:
    accepted = [each.features for each in examples if each.accepted]
    return Recogniser.fit(accepted, [each.features for each in examples if not each.accepted], seed)


def _choose_threshold(learning: Sequence[BehaviourExample], seed: int, progress: Progress) -> float:
    """The margin midway between the median accepted sample and the median discarded one.

    Each sample is scored by HMMs that never saw its recording. With too few recordings for that, the
    threshold is where the two HMMs are equally likely.
    """
    margins: dict[bool, list[float]] = {True: [], False: []}
    groups = cross_validation_folds(_sample_verdicts(learning))
    for done, left_out in enumerate(groups):
        progress(done / len(groups))
        recogniser = _fit_recogniser([each for each in learning if each.recording not in left_out], seed)
        for each in learning:
            if each.recording in left_out:
                margins[each.accepted].append(recogniser.margin(each.features))
    if not all(margins.values()):
        return 0.0
    return float(np.median(margins[True]) + np.median(margins[False])) / 2


def _test_recogniser(
    recogniser: Recogniser, examples: Sequence[BehaviourExample]
) -> dict[str, BehaviourScore]:
    truth = np.array([each.accepted for each in examples])
    rule = np.array([each.matches_rule for each in examples])
    hmm = np.array([recogniser.margin(each.features) > 0 for each in examples])
    detected = {"rule": rule, "hmm": hmm, "both": rule & hmm, "nothing": np.zeros_like(truth)}
    return {name: BehaviourScore.from_detections(truth, each) for name, each in detected.items()}
