"""How much of a stretch has really been looked at. A task counts for the frames that its holder saw."""

from collections.abc import Iterable

import numpy as np

from annotator.core.annotation import Coverage, Ints

UNSEEN_SHARE = 0.05  # of a stretch, that may be left out without its being handed out again


def is_watched(start: int, stop: int, watched: Coverage, *, linked: bool = True) -> bool:
    return times_watched(start, stop, [watched], linked=linked) > 0


def times_watched(start: int, stop: int, watched: Iterable[Coverage], *, linked: bool = True) -> int:
    """How many people have watched nearly all of frames [start, stop). Who saw which does not matter.

    Unless the frames are `linked`, none stands in for its neighbours, so all must have been seen.
    """
    unseen = UNSEEN_SHARE if linked else 0
    return int(np.quantile(_watchers_per_frame(start, stop, watched), unseen, method="higher"))


def least_watched_frames(start: int, stop: int, watched: Iterable[Coverage], wanted: int) -> Coverage:
    """The frames that fewer than `wanted` people have seen."""
    return Coverage.of_frames(start + np.flatnonzero(_watchers_per_frame(start, stop, watched) < wanted))


def _watchers_per_frame(start: int, stop: int, watched: Iterable[Coverage]) -> Ints:
    frames = np.arange(start, stop)
    return np.sum([np.zeros_like(frames), *(each.contains(frames) for each in watched)], axis=0)
