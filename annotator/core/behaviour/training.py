"""Train a behaviour's recogniser on some recordings, and test it on the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotator.core.annotation import Floats
from annotator.core.behaviour.costs import Outcome
from annotator.core.behaviour.hmm import Recogniser
from annotator.core.behaviour.splitting import (
    SampleVerdict,
    choose_training_recordings,
    cross_validation_folds,
)
from annotator.core.progress import Progress, share, silent


@dataclass(frozen=True, eq=False)
class Example:
    """One excerpt's features, and whether it shows the behaviour."""

    recording: int  # shared by all the videos of one recording
    features: Floats
    accepted: bool
    matches_rule: bool = True  # if not, nobody judged it, so it is only used for testing


@dataclass(frozen=True)
class Trained:
    recogniser: Recogniser
    recordings: frozenset[int]  # those it learnt from
    outcomes: dict[str, Outcome]  # on the other recordings, for "rule", "hmm", "both" and "nothing"


def train(examples: Sequence[Example], seed: int = 0, progress: Progress = silent) -> Trained:
    """Train on about 70% of the recordings, and test on the rest."""
    judged = [each for each in examples if each.matches_rule]
    recordings = choose_training_recordings(_judgements(judged), seed)
    learning = [each for each in judged if each.recording in recordings]
    threshold = _threshold(learning, seed, share(progress, 0, 0.7, "Choosing the threshold"))
    progress(0.7, "Training")
    recogniser = replace(_fit(learning, seed), threshold=threshold)
    progress(0.9, "Testing")
    return Trained(
        recogniser, recordings, _test(recogniser, [e for e in examples if e.recording not in recordings])
    )


def _judgements(examples: Sequence[Example]) -> list[SampleVerdict]:
    return [(each.recording, each.accepted) for each in examples]


def _fit(examples: Sequence[Example], seed: int) -> Recogniser:
    accepted = [each.features for each in examples if each.accepted]
    return Recogniser.fit(accepted, [each.features for each in examples if not each.accepted], seed)


def _threshold(learning: Sequence[Example], seed: int, progress: Progress) -> float:
    """The margin midway between the median accepted sample and the median discarded one.

    Each sample is scored by HMMs that never saw its recording. With too few recordings for that, the
    threshold is where the two HMMs are equally likely.
    """
    margins: dict[bool, list[float]] = {True: [], False: []}
    groups = cross_validation_folds(_judgements(learning))
    for done, left_out in enumerate(groups):
        progress(done / len(groups))
        recogniser = _fit([each for each in learning if each.recording not in left_out], seed)
        for each in learning:
            if each.recording in left_out:
                margins[each.accepted].append(recogniser.margin(each.features))
    if not all(margins.values()):
        return 0.0
    return float(np.median(margins[True]) + np.median(margins[False])) / 2


def _test(recogniser: Recogniser, examples: Sequence[Example]) -> dict[str, Outcome]:
    truth = np.array([each.accepted for each in examples])
    rule = np.array([each.matches_rule for each in examples])
    hmm = np.array([recogniser.margin(each.features) > 0 for each in examples])
    detected = {"rule": rule, "hmm": hmm, "both": rule & hmm, "nothing": np.zeros_like(truth)}
    return {name: Outcome.from_detections(truth, each) for name, each in detected.items()}
