"""Training and test sides. What was recorded together stays together, or the test would reward memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from annotator.core.linking import components

TEST_SHARE = 1 / 3  # LifeCLEF 2015, section 3.3

_RECORDINGS = (
    re.compile(r"(?:sub_)?([0-9a-f]+#\d{12})(?!\d).*"),  # LifeCLEF's clips
    re.compile(r"g(?:opr|[phx]\d\d)(\d{4})"),  # a GoPro's chapters: GOPR0123, GP010123, GH020123
    re.compile(r"(.+?)[ _.-]+(?:part|pt|chapter|seg|segment|clip)[ _.-]*\d+"),
)


@dataclass(frozen=True)
class Group:
    """Videos that go to one side."""

    size: int
    species: frozenset[str]
    fishless: bool  # one of them has no fish
    in_test: bool | None = None  # where it has to go


def recording_of(name: str) -> str | None:
    """The recording that a video's name says it was cut from."""
    matches = (pattern.fullmatch(name.casefold()) for pattern in _RECORDINGS)
    return next((match[1] for match in matches if match), None)


def together(keys: Sequence[Iterable[Hashable]]) -> list[int]:
    """A group number for each item. Items that share a key are in one group, even by way of others."""
    first: dict[Hashable, int] = {}
    links = [(item, first.setdefault(key, item)) for item, own in enumerate(keys) for key in own]
    items, firsts = np.array(links, np.int64).reshape(-1, 2).T
    return list(components(len(keys), items, firsts).tolist())


def split_videos(groups: Sequence[Group], share: float, random: Random) -> set[int]:
    """The test groups: one with named fish, one with a video that has none, and then up to `share` of all.

    Only the first may take the last of a species out of training, and only if every choice would.
    """
    test = {n for n, group in enumerate(groups) if group.in_test}
    free = [n for n, group in enumerate(groups) if group.in_test is None]
    random.shuffle(free)
    trained = Counter(name for n, group in enumerate(groups) if n not in test for name in group.species)
    room = share * sum(group.size for group in groups) - sum(groups[n].size for n in test)

    def lost(n: int) -> int:
        return sum(trained[name] == 1 for name in groups[n].species)

    def take(n: int) -> None:
        nonlocal room
        if len(test) < len(groups) - 1:
            test.add(n)
            trained.subtract(groups[n].species)
            room -= groups[n].size

    def take_one(choices: list[int]) -> None:
        if choices:
            take(min(choices, key=lambda n: (lost(n), not groups[n].fishless, groups[n].size > room)))

    if not any(groups[n].species for n in test):
        take_one([n for n in free if groups[n].species])
    if not any(groups[n].fishless for n in test):
        take_one([n for n in free if groups[n].fishless and not lost(n)])
    for n in free:
        if n not in test and not lost(n) and groups[n].size < 2 * room:
            take(n)
    return test


def split_observations(species: Mapping[str, str], share: float, random: Random) -> Collection[str]:
    """The test observations: `share` of each species', leaving it at least one to train on."""
    observations = defaultdict(list)
    for observation, name in sorted(species.items()):
        observations[name].append(observation)
    return {
        observation
        for own in observations.values()
        for observation in random.sample(own, min(round(share * len(own)), len(own) - 1))
    }
