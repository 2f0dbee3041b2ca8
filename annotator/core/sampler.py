"""Cuts video into stretches, and draws a stratified sample of them."""

import random
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest


@dataclass(frozen=True)
class SampleRecording:
    key: int
    stratum: str
    frame_count: int
    length: int  # of one stretch, in this recording's frames


@dataclass(frozen=True)
class SampledStretch:
    key: int
    start: int
    stop: int
    stratum: str
    chance: float  # the chance that any one frame of the stratum had of being in the sample


def count_stretches(frames: int, length: int) -> int:
    """How many stretches the frames make.

    A remainder of under half a length joins the last stretch, so every frame is in exactly one.
    """
    return max(1, (2 * frames + length) // (2 * length)) if frames > 0 else 0


def nth_stretch(start: int, stop: int, length: int, number: int) -> tuple[int, int]:
    """The start and stop of one of the stretches that the frames from `start` to `stop` are cut into."""
    first = start + number * length
    return first, stop if number == count_stretches(stop - start, length) - 1 else first + length


def cut_into_stretches(start: int, stop: int, length: int) -> list[tuple[int, int]]:
    return [
        nth_stretch(start, stop, length, number) for number in range(count_stretches(stop - start, length))
    ]


def draw_stratified_sample(
    recordings: Sequence[SampleRecording], each: int, seed: int, *, systematic: bool = False
) -> list[SampledStretch]:
    """Draws up to `each` stretches from every stratum. The recordings must be in order of time.

    A systematic sample is evenly spaced from a random start. Each stratum has its own seed, so adding one
    leaves the others' stretches as they were. The strata take turns in the result, so any first part of it is
    balanced too.
    """
    strata = defaultdict(list)
    for recording in recordings:
        if recording.frame_count:
            strata[recording.stratum].append(recording)
    samples = [
        _draw_stratum(strata[name], each, random.Random(f"{seed} {name}"), systematic)
        for name in sorted(strata)
    ]
    return [drawn for turn in zip_longest(*samples) for drawn in turn if drawn]


def _draw_stratum(
    recordings: Sequence[SampleRecording], each: int, rng: random.Random, systematic: bool
) -> list[SampledStretch]:
    firsts = [0, *accumulate(count_stretches(one.frame_count, one.length) for one in recordings)]
    total, count = firsts[-1], min(each, firsts[-1])
    if systematic:
        offset = rng.randrange(total)
        numbers = [(offset + step * total) // count for step in range(count)]
        rng.shuffle(numbers)
    else:
        numbers = rng.sample(range(total), count)
    sample = []
    for number in numbers:
        at = bisect_right(firsts, number) - 1
        one = recordings[at]
        start, stop = nth_stretch(0, one.frame_count, one.length, number - firsts[at])
        sample.append(SampledStretch(one.key, start, stop, one.stratum, count / total))
    return sample
