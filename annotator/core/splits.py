"""Splits data into a training side and a test side.

Videos of one recording show the same fish and scenery, so they always go to the same side. Otherwise the test
would reward a model for remembering them. `number_recordings` finds which videos belong together, and
`choose_test_groups` decides which of those groups are tested on. Challenges, YOLO exports, learned detectors
and behaviour classifiers all split this way.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import Random
from typing import NamedTuple

import numpy as np

from annotator.core.camera_files import lifeclef_time
from annotator.core.linker import label_components
from annotator.core.survey.placing import TOUCHING

TEST_SHARE = 1 / 3  # LifeCLEF 2015, section 3.3

_RECORDING_NAME_PATTERNS = (
    re.compile(r"(?:sub_)?([0-9a-f]+#\d{12})(?!\d).*"),  # LifeCLEF's clips
    re.compile(r"g(?:opr|[phx]\d\d)(\d{4})"),  # a GoPro's chapters: GOPR0123, GP010123, GH020123
    re.compile(r"(.+?)[ _.-]+(?:part|pt|chapter|seg|segment|clip)[ _.-]*\d+"),
)


@dataclass(frozen=True)
class VideoIdentity:
    """The facts about a video that can show which recording it is part of."""

    video: int
    names: tuple[str, ...]  # the video's name, and its file's, which survives a renaming
    fingerprint: str
    deployment: str
    recorded_at: datetime | None
    scene: int | None = None  # see `number_scenes`


@dataclass(frozen=True)
class SplitGroup:
    """Videos that must go to the same side."""

    size: int
    labels: frozenset[str] = frozenset()  # such as its species. Training keeps a group with each label.
    has_empty_video: bool = False
    in_test: bool | None = None  # set if its side is already fixed


SplitNeed = Callable[[SplitGroup], bool]
"""A condition that at least one test group should meet."""

NAMED_FISH_AND_EMPTY_VIDEO: tuple[SplitNeed, ...] = (
    lambda group: bool(group.labels),
    lambda group: group.has_empty_video,
)


def recording_from_name(name: str) -> str | None:
    """The recording that a video was cut from, if the video's name shows it."""
    matches = (pattern.fullmatch(name.casefold()) for pattern in _RECORDING_NAME_PATTERNS)
    return next((match[1] for match in matches if match), None)


def recording_keys(video: VideoIdentity) -> Iterator[str]:
    """Videos that have a key in common are of one recording.

    Model files store hashes of these keys, so their spelling must not change.
    """
    yield f"file {video.fingerprint}" if video.fingerprint else f"video {video.deployment}/{video.names[0]}"
    # A LifeCLEF name identifies its recording anywhere. Other names do so only within a deployment, because
    # two cameras may number their files alike.
    names = dict.fromkeys(video.names)
    is_lifeclef = any(map(lifeclef_time, names))
    for recording in filter(None, map(recording_from_name, names)):
        yield f"name {'' if is_lifeclef else video.deployment}/{recording}"
    if video.recorded_at and not is_lifeclef:
        yield f"start {video.deployment}/{video.recorded_at.timestamp()}"


def group_by_shared_keys(keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """A group number for each item. Items that share a key, directly or through others, get the same one."""
    first: dict[Hashable, int] = {}
    links = [(item, first.setdefault(key, item)) for item, own in enumerate(keys) for key in own]
    items, firsts = np.array(links, np.int64).reshape(-1, 2).T
    return list(label_components(len(keys), items, firsts).tolist())


class ClockedVideo(NamedTuple):
    """Where a video lies on its deployment's clock. The first three are ids."""

    deployment: int
    camera: int
    recording: int
    start: float
    length: float


def number_scenes(videos: Sequence[ClockedVideo]) -> list[int]:
    """A number for each video, which it shares with its recording and what other cameras saw meanwhile."""
    keys: list[list[Hashable]] = [[video.recording] for video in videos]
    filming: defaultdict[int, dict[int, int]] = defaultdict(dict)  # each camera's last video, by deployment
    for position in sorted(range(len(videos)), key=lambda position: videos[position].start):
        video = videos[position]
        keys[position].append(("beside", position))
        for camera, other in filming[video.deployment].items():
            if camera != video.camera and video.start < videos[other].start + videos[other].length - TOUCHING:
                keys[position].append(("beside", other))
        filming[video.deployment][video.camera] = position
    return group_by_shared_keys(keys)


def number_recordings(videos: Sequence[VideoIdentity]) -> dict[int, int]:
    """Maps each video's id to a number that it shares with the other videos of its recording."""
    numbers = group_by_shared_keys(
        [[*recording_keys(video), *([] if video.scene is None else [video.scene])] for video in videos]
    )
    return {video.video: number for video, number in zip(videos, numbers, strict=True)}


def choose_test_groups(
    groups: Sequence[SplitGroup],
    share: float,
    random: Random | None = None,
    *,
    needs: Sequence[SplitNeed] = (),
    max_share: float | None = None,
    max_groups: int | None = None,
) -> set[int]:
    """The positions of the groups to test on. At least one group is always left for training.

    The groups are tried in a random order, or in the given order if there is no `random`. First a group is
    taken for each of the `needs` that the test does not meet yet. Then each group is taken that brings the
    test closer to `share` of the total size. With `max_share`, groups are instead taken until `share` is
    reached, skipping those that would take the test past `max_share`.

    A group that holds the last of a label stays in training. The exception is the first of the `needs`, when
    there is no other way to meet it.
    """
    test = {n for n, group in enumerate(groups) if group.in_test}
    free = [n for n, group in enumerate(groups) if group.in_test is None]
    if random:
        random.shuffle(free)
    in_training = Counter(label for n, group in enumerate(groups) if n not in test for label in group.labels)
    total = sum(group.size for group in groups)
    test_size = sum(groups[n].size for n in test)
    group_limit = min(len(groups) - 1, max_groups or len(groups))

    def labels_lost(n: int) -> int:
        return sum(in_training[label] == 1 for label in groups[n].labels)

    def room() -> float:
        return share * total - test_size

    def fits(n: int) -> bool:
        if max_share is None:
            return groups[n].size < 2 * room()
        return room() > 0 and test_size + groups[n].size <= max_share * total

    def preference(n: int) -> tuple[int, bool, bool]:
        return labels_lost(n), not groups[n].has_empty_video, groups[n].size > room()

    def move_to_test(n: int) -> None:
        nonlocal test_size
        if len(test) < group_limit:
            test.add(n)
            in_training.subtract(groups[n].labels)
            test_size += groups[n].size

    for rank, meets_need in enumerate(needs):
        if not any(meets_need(groups[n]) for n in test):
            choices = [n for n in free if meets_need(groups[n]) and (rank == 0 or not labels_lost(n))]
            if choices:
                move_to_test(min(choices, key=preference))
    for n in free:
        if n not in test and not labels_lost(n) and fits(n):
            move_to_test(n)
    return test


def split_observations(species: Mapping[str, str], share: float, random: Random) -> Collection[str]:
    """The plant or bird observations to test on: `share` of each species', leaving it one to train on."""
    observations = defaultdict(list)
    for observation, name in sorted(species.items()):
        observations[name].append(observation)
    return {
        observation
        for own in observations.values()
        for observation in random.sample(own, min(round(share * len(own)), len(own) - 1))
    }
