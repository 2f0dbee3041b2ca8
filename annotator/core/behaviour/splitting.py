"""Which recordings a behaviour classifier trains on, and which it is tested on."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from annotator.core.errors import InputError
from annotator.core.splitting import SplitGroup, choose_test_groups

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
