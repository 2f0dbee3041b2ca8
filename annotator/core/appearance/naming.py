"""Suggests names for a fish from the fish that have been named so far, with no training.

It is kernel ridge regression on the features that clustering uses, so a name counts as soon as it is given.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from annotator.core.annotation import Ints, Track
from annotator.core.appearance.descriptors import DESCRIPTOR_WIDTH, FeatureRows, split_aspects
from annotator.core.appearance.embedding import Embedder
from annotator.core.crops.cutouts import cut_crop
from annotator.core.progress import Progress, no_progress
from annotator.core.video import Footage

Name = TypeVar("Name", bound=Hashable)

OFFERED = 3
VIEWS = 4
MAX_EXAMPLES = 600
RIDGE = 0.05
SAME_VIDEO = 0.05


def embed_tracks(
    footage: Footage, tracks: Sequence[Track], embedder: Embedder, progress: Progress = no_progress
) -> FeatureRows:
    """A row for each track: the mean over a few views, spread along it."""
    wanted = defaultdict(list)
    for number, track in enumerate(tracks):
        count = min(VIEWS, len(track))
        for row in ((np.arange(count) + 0.5) * len(track) / count).astype(int):
            box = track.boxes[row]
            wanted[int(track.frames[row])].append((number, np.r_[box[:2], box[2:].clip(2)], 1 / count))
    features = np.zeros((len(tracks), embedder.embed([]).shape[1]), np.float32)
    for done, (frame, picture) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        numbers, boxes, shares = zip(*wanted[frame], strict=True)
        features[list(numbers)] += embedder.embed([cut_crop(picture, box) for box in boxes]) * np.c_[shares,]
    return features


def choose_examples(names: Ints, sources: Ints, most: int = MAX_EXAMPLES) -> Ints:
    """Which named fish to learn from. They are given oldest first, each with a source, such as its video.

    Names take turns, so that a rare species keeps all of its fish. Within a name its sources take turns, and
    the newest fish go first.
    """
    rows = np.arange(len(names))[::-1]
    rows = rows[np.argsort(_turns(names[rows] * (sources.max(initial=0) + 1) + sources[rows]), kind="stable")]
    return np.sort(rows[np.argsort(_turns(names[rows]), kind="stable")[:most]])


def _turns(groups: Ints) -> Ints:
    """For each entry, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return turns


@dataclass(frozen=True)
class Suggestion(Generic[Name]):
    names: tuple[Name, ...] = ()  # the likeliest first
    chances: tuple[float, ...] = ()
    unfamiliar: bool = True  # it is like nothing that has been named so far
    chance_of: Mapping[Name, float] = field(default_factory=dict)  # every name's


def _points(features: FeatureRows) -> FeatureRows:
    aspects = split_aspects(features[:, :DESCRIPTOR_WIDTH])
    spreads = {0: 1.19, 1: 1.35, 2: 1.73, 3: 0.6, 6: 0.73, 7: 50}
    classical = np.hstack([aspects[n] / (6 * spread) ** 0.5 for n, spread in spreads.items()])
    if features.shape[1] == DESCRIPTOR_WIDTH:
        return classical
    return np.hstack([classical * 0.5**0.5, features[:, DESCRIPTOR_WIDTH:]])


class Namer(Generic[Name]):
    """`features`, `names` and `videos` have an entry for each fish that has been named."""

    def __init__(self, features: FeatureRows, names: Sequence[Name], videos: ArrayLike) -> None:
        self._names = list(dict.fromkeys(names))
        if not self._names:
            return
        self._points, self._videos = _points(features), np.asarray(videos)
        targets = np.eye(len(self._names))[[self._names.index(name) for name in names]]
        kernel = self._kernel(self._points, self._videos) + RIDGE * np.eye(len(names))
        self._weights = cho_solve(cho_factor(kernel), targets)

    def _kernel(self, points: FeatureRows, videos: ArrayLike) -> FeatureRows:
        gaps = (points**2).sum(axis=1)[:, None] + (self._points**2).sum(axis=1) - 2 * points @ self._points.T
        return np.exp(-gaps.clip(0)) + SAME_VIDEO * (np.asarray(videos)[:, None] == self._videos)

    def suggest(self, features: FeatureRows, videos: ArrayLike) -> list[Suggestion[Name]]:
        if not self._names:
            return [Suggestion()] * len(features)
        scores = self._kernel(_points(features), videos) @ self._weights
        chances = softmax(6 * scores, axis=1)
        return [
            Suggestion(
                tuple(self._names[n] for n in top),
                tuple(chance[top].tolist()),
                bool(score.max() < 0.25),
                dict(zip(self._names, chance.tolist(), strict=True)),
            )
            for score, chance, top in zip(scores, chances, np.argsort(-scores)[:, :OFFERED], strict=True)
        ]
