"""Chooses the footage that a model is trained and scored on: the recordings to hold out, and the stretches of
a long or thinly annotated video that are worth running a detector over.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from annotator.core.annotation import Coverage
from annotator.core.splits import (
    SplitGroup,
    VideoIdentity,
    choose_test_groups,
    number_recordings,
    recording_keys,
)

HELD_SHARE = 0.15  # of the boxes. Recordings are held out until this is reached.
MOST_HELD = 0.35  # of the boxes. Training cannot spare more.
MAX_HELD = 10  # recordings


@dataclass(frozen=True)
class AnnotatedRecording:
    """The videos of one recording. They show the same fish, so they stay on one side of a split."""

    videos: tuple[int, ...]
    marks: frozenset[str]  # hashes, any one of which identifies the recording in any installation
    boxes: int

    def is_among(self, seen: Collection[str]) -> bool:
        return not self.marks.isdisjoint(seen)


def group_recordings(videos: Sequence[VideoIdentity], boxes: Mapping[int, int]) -> list[AnnotatedRecording]:
    """Group videos into recordings. `boxes` has the number of annotated boxes by video id."""
    numbers, parts = number_recordings(videos), defaultdict(list)
    for video in videos:
        parts[numbers[video.video]].append(video)
    return [
        AnnotatedRecording(
            tuple(video.video for video in own),
            frozenset(recording_mark(key) for video in own for key in recording_keys(video)),
            sum(boxes.get(video.video, 0) for video in own),
        )
        for own in parts.values()
    ]


def recording_mark(text: str) -> str:
    """A short hash of one of a recording's keys. A model can be passed on without revealing video names."""
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def sort_by_mark(recordings: Iterable[AnnotatedRecording]) -> list[AnnotatedRecording]:
    """Sort by mark. This order is unrelated to names and dates, and is kept as recordings are added."""
    return sorted(recordings, key=lambda each: min(each.marks))


def choose_held_out(
    recordings: Sequence[AnnotatedRecording], seen: Collection[str] = ()
) -> list[AnnotatedRecording]:
    """The recordings to keep from the next model, to score it on: some of those with fish, but never all.

    `seen` has the marks of what the model in use learned from. That model would score too well on those
    recordings, so they are held out only if there are no others.
    """
    with_fish = sort_by_mark(each for each in recordings if each.boxes)
    if len(with_fish) < 2:
        return []
    candidates = [each for each in with_fish if not each.is_among(seen)] or with_fish
    may_be_held = set(candidates)
    groups = [SplitGroup(each.boxes, in_test=None if each in may_be_held else False) for each in with_fish]
    chosen = choose_test_groups(groups, HELD_SHARE, max_share=MOST_HELD, max_groups=MAX_HELD)
    return [with_fish[n] for n in sorted(chosen)] or [min(candidates, key=lambda each: each.boxes)]


def choose_pictures(coverage: Coverage, budget: int) -> list[tuple[int, int]]:
    """Half-open ranges of up to `budget` covered pictures of an image set, evenly spread."""
    frames = coverage.frames()
    return list(Coverage.of_frames(frames[:: max(1, -(-len(frames) // budget))]).ranges)


BRIDGED_GAP = 100  # frames: starting afresh costs a detector about as much
LONGEST_STRETCH = 1000


def choose_stretches(coverage: Coverage, budget: int) -> list[tuple[int, int]]:
    """Half-open ranges that hold the covered frames.

    If those cost more than `budget` frames, an evenly spread selection of them is returned.
    """
    bridged = Coverage.of((start, stop + BRIDGED_GAP) for start, stop in coverage.ranges).ranges
    longest = min(LONGEST_STRETCH, budget)
    pieces: list[tuple[int, int]] = []
    for start, stop in ((start, stop - BRIDGED_GAP) for start, stop in bridged):
        count = -(-(stop - start) // longest)
        pieces += pairwise(start + (stop - start) * n // count for n in range(count + 1))
    cost = sum(max(stop - start, BRIDGED_GAP) for start, stop in pieces)
    if cost <= budget:
        return pieces
    count = max(1, len(pieces) * budget // cost)
    return [pieces[int(at)] for at in (np.arange(count) + 0.5) * len(pieces) / count]
