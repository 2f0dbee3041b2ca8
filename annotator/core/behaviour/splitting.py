"""Which videos train and which test. A video is never on both sides: its excerpts share fish and scenery."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from annotator.core.errors import InputError

Judgement = tuple[int, bool]
"""A sample's video, and whether it was accepted."""

TRAINING_SHARE = 0.7  # the paper's
MIN_ACCEPTED, MIN_DISCARDED = 5, 3
MIN_VIDEOS = 2  # for each of the two: one to train on and one to test on
SHUFFLES, FOLDS = 200, 3


def shortfall(judgements: Sequence[Judgement]) -> str:
    """What is missing before training can start, or nothing."""
    needs = []
    for verdict, word, minimum in ((True, "accepted", MIN_ACCEPTED), (False, "discarded", MIN_DISCARDED)):
        videos = [video for video, accepted in judgements if accepted == verdict]
        if len(videos) < minimum or len(set(videos)) < MIN_VIDEOS:
            has = f"{len(videos)} from {len(set(videos))}" if videos else "none"
            needs.append(
                f"{minimum} {word} samples from {MIN_VIDEOS} or more videos (this dataset has {has})"
            )
    return f"Training needs at least {', and '.join(needs)}." if needs else ""


def training_videos(judgements: Sequence[Judgement], seed: int) -> frozenset[int]:
    """The videos that come closest to 70% of the accepted and of the discarded, leaving some of each."""
    if missing := shortfall(judgements):
        raise InputError(missing)
    counts = Counter(judgements)
    videos = np.array(sorted({video for video, _ in judgements}))
    held = np.array([[counts[video, True], counts[video, False]] for video in videos.tolist()])
    rng = np.random.default_rng(seed)
    splits = []
    for _ in range(SHUFFLES):
        order = rng.permutation(len(videos))
        shares = held[order].cumsum(axis=0) / held.sum(axis=0)
        usable = ((shares > 0) & (shares < 1)).all(axis=1)
        errors = np.where(usable, abs(shares - TRAINING_SHARE).sum(axis=1), np.inf)
        splits.append((errors.min(), videos[order[: errors.argmin() + 1]]))
    return frozenset(min(splits, key=lambda split: split[0])[1].tolist())


def folds(judgements: Sequence[Judgement]) -> list[set[int]]:
    """Groups of videos to leave out in turn. Without any one, accepted and discarded samples remain."""
    counts = Counter(judgements)
    videos = sorted({video for video, _ in judgements}, key=lambda v: (counts[v, True], counts[v, False], v))
    groups = [set(videos[start::FOLDS]) for start in range(FOLDS)]
    return [g for g in groups if g and len({accepted for video, accepted in counts if video not in g}) == 2]
