"""Chooses the recordings that a behaviour classifier trains and is tested on, and scores it by the measures
of the Fish4Knowledge paper.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from annotator.core.annotation import Bools
from annotator.core.errors import InputError
from annotator.core.splits import SplitGroup, choose_test_groups

SampleVerdict = tuple[int, bool]
"""The number of a sample's recording, and whether the sample was accepted."""

TRAINING_SHARE = 0.7  # as in the Fish4Knowledge paper
MIN_ACCEPTED, MIN_DISCARDED = 5, 3
MIN_RECORDINGS = 2  # for each verdict: one to train on and one to test on
SPLITS_TRIED = 200
FOLD_COUNT = 3
_VERDICT_NAMES = {True: "accepted", False: "discarded"}


def describe_missing_samples(samples: Sequence[SampleVerdict]) -> str:
    """A sentence on what the dataset lacks before training can start. It is empty if nothing is lacking."""
    needs = []
    for verdict, minimum in ((True, MIN_ACCEPTED), (False, MIN_DISCARDED)):
        recordings = [recording for recording, accepted in samples if accepted == verdict]
        if len(recordings) < minimum or len(set(recordings)) < MIN_RECORDINGS:
            has = f"{len(recordings)} from {len(set(recordings))}" if recordings else "none"
            needs.append(
                f"{minimum} {_VERDICT_NAMES[verdict]} samples from {MIN_RECORDINGS} or more recordings "
                f"(this dataset has {has})"
            )
    return f"Training needs at least {', and '.join(needs)}." if needs else ""


def choose_training_recordings(samples: Sequence[SampleVerdict], seed: int) -> frozenset[int]:
    """The recordings that come closest to 70% of the accepted samples and 70% of the discarded ones.

    Both sides get samples with each verdict.
    """
    if missing := describe_missing_samples(samples):
        raise InputError(missing)
    counts, totals = Counter(samples), Counter(accepted for _, accepted in samples)
    recordings = sorted({recording for recording, _ in samples})
    groups = {
        recording: SplitGroup(
            counts[recording, True] + counts[recording, False],
            frozenset(name for verdict, name in _VERDICT_NAMES.items() if counts[recording, verdict]),
        )
        for recording in recordings
    }
    needs = (lambda group: "accepted" in group.labels, lambda group: "discarded" in group.labels)
    rng = np.random.default_rng(seed)

    def draw_training() -> frozenset[int]:
        """The start of a shuffle trains, and the test is filled from its end."""
        order = rng.permutation(recordings).tolist()[::-1]
        test = choose_test_groups([groups[each] for each in order], 1 - TRAINING_SHARE, needs=needs)
        return frozenset(recording for n, recording in enumerate(order) if n not in test)

    def imbalance(training: frozenset[int]) -> float:
        shares = (sum(counts[each, verdict] for each in training) / totals[verdict] for verdict in totals)
        return sum(abs(share - TRAINING_SHARE) for share in shares)

    return min((draw_training() for _ in range(SPLITS_TRIED)), key=imbalance)


def cross_validation_folds(samples: Sequence[SampleVerdict]) -> list[set[int]]:
    """Sets of recordings to leave out in turn. Leaving one out still leaves samples with each verdict."""
    counts = Counter(samples)
    recordings = sorted({each for each, _ in samples}, key=lambda n: (counts[n, True], counts[n, False], n))
    folds = [set(recordings[start::FOLD_COUNT]) for start in range(FOLD_COUNT)]
    return [
        fold
        for fold in folds
        if fold and len({accepted for recording, accepted in counts if recording not in fold}) == 2
    ]


MISS_COST, FALSE_ALARM_COST = 10, 15  # C_MD and C_FA


@dataclass(frozen=True)
class BehaviourScore:
    """How many of a test's trajectories were detected, missed and wrongly taken for the behaviour."""

    events: int  # N_E: the trajectories that show the behaviour
    total: int  # N_T: all trajectories
    missed: int
    false_alarms: int

    @classmethod
    def from_detections(cls, truth: Bools, detected: Bools) -> Self:
        return cls(
            int(truth.sum()), len(truth), int((truth & ~detected).sum()), int((~truth & detected).sum())
        )

    @property
    def detected(self) -> int:
        return self.events - self.missed

    @property
    def non_events(self) -> int:
        return self.total - self.events

    @property
    def detection_rate(self) -> float:
        return self.detected / self.events

    @property
    def false_alarm_rate(self) -> float:
        return self.false_alarms / self.non_events

    @property
    def ndc(self) -> float:
        """Normalised detection cost. As in the paper, both kinds of error are shares of all trajectories."""
        prior = self.events / self.total
        return (
            MISS_COST * self.missed * prior + FALSE_ALARM_COST * self.false_alarms * (1 - prior)
        ) / self.total
