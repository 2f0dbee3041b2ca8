"""Suggests names for a fish from the fish that have been named so far, with no training.

It is kernel ridge regression on the features that clustering uses, so a name counts as soon as it is given.
The constants were chosen on LifeCLEF's training clips.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_factor, cho_solve
from scipy.special import softmax

from annotator.core.annotation import Bools, Floats, Ints, Track
from annotator.core.appearance.descriptors import DESCRIPTOR_WIDTH, FeatureRows, split_aspects
from annotator.core.appearance.embedding import Embedder
from annotator.core.crops.cutouts import cut_crop
from annotator.core.geometry.boxes import bounding_box, box_centres
from annotator.core.progress import Progress, no_progress
from annotator.core.video import RGB, Footage
from annotator.core.vision.outline import ClassicalOutliner, OutlinePrompt

VIEWS = 4
SMALLEST_SIDE = 4  # pixels
LOOSENESS = 1.2  # how much larger than a fish's outline people draw its box


def cut_view(picture: RGB, box: Floats) -> RGB:
    """The crop that a fish is described by. A dot has no size, so the fish under it is outlined first."""
    last_pixel = np.array(picture.shape[1::-1]) - 1
    middle, size = np.clip(box_centres(box), 0, last_pixel), box[2:]
    if not size.any() and (fish := ClassicalOutliner().outline(picture, OutlinePrompt([tuple(middle)]))):
        bounds = bounding_box(fish.contour)
        middle, size = box_centres(bounds), LOOSENESS * bounds[2:]
    size = size.clip(SMALLEST_SIDE)
    return cut_crop(picture, np.r_[middle - size / 2, size])


def view_rows(track: Track) -> Ints:
    """The few rows, spread along a track, by whose mean it is described."""
    count = min(VIEWS, len(track))
    return ((np.arange(count) + 0.5) * len(track) / count).astype(np.int64)


def embed_tracks(
    footage: Footage, tracks: Sequence[Track], embedder: Embedder, progress: Progress = no_progress
) -> FeatureRows:
    """A row of features for each track."""
    wanted = defaultdict(list)
    for number, track in enumerate(tracks):
        rows = view_rows(track)
        for row in rows:
            wanted[int(track.frames[row])].append((number, track.boxes[row], 1 / len(rows)))
    features = np.zeros((len(tracks), embedder.embed([]).shape[1]), np.float32)
    for done, (frame, picture) in enumerate(footage.read(sorted(wanted))):
        progress(done / len(wanted))
        numbers, boxes, shares = zip(*wanted[frame], strict=True)
        views = embedder.embed([cut_view(picture, box) for box in boxes])
        features[list(numbers)] += views * np.array(shares)[:, None]
    return features


MAX_EXAMPLES = 600  # a namer's work grows with the cube of this


def choose_examples(names: Ints, sources: Ints, most: int = MAX_EXAMPLES) -> Ints:
    """Which named fish to learn from. They are given oldest first, each with a source, such as its video.

    Names take turns, so that a rare species keeps all of its fish. Within a name its sources take turns, and
    the newest fish go first.
    """
    rows = np.arange(len(names))[::-1]
    pairs = names[rows] * (sources.max(initial=0) + 1) + sources[rows]
    rows = rows[np.argsort(_turns(pairs), kind="stable")]
    return np.sort(rows[np.argsort(_turns(names[rows]), kind="stable")[:most]])


def _turns(groups: Ints) -> Ints:
    """For each entry, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return turns


# The usual squared distance between two fish in each of `split_aspects`, which evens out their weights. The
# two that depend on which way a fish faces are left out.
ASPECT_SPREADS = {0: 1.19, 1: 1.35, 2: 1.73, 3: 0.6, 6: 0.73, 7: 50}
NETWORK_SPREAD = 0.485


def _points(features: FeatureRows) -> FeatureRows:
    """Points between which the usual squared distance is 1. A network weighs as much as all the rest."""
    aspects = split_aspects(features[:, :DESCRIPTOR_WIDTH])
    parts = [aspects[n] / (len(ASPECT_SPREADS) * spread) ** 0.5 for n, spread in ASPECT_SPREADS.items()]
    if features.shape[1] == DESCRIPTOR_WIDTH:
        return np.hstack(parts)
    return np.hstack([*parts, features[:, DESCRIPTOR_WIDTH:] / NETWORK_SPREAD**0.5]) / 2**0.5


def _likeness(points: FeatureRows, others: FeatureRows) -> FeatureRows:
    """From 1 for the same picture, down towards 0."""
    gaps = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * (points @ others.T)
    return np.exp(-gaps.clip(0))


# The squared length of each aspect in which every view has the same length. So has the network's, of 1.
VIEW_LENGTHS = {0: 1, 1: 2, 3: 9}
FAMILIAR, FAMILIAR_TO_NETWORK = 0.67, 0.76  # the view gap within which some named fish must lie


def _is_unfamiliar(features: FeatureRows, others: FeatureRows) -> Bools:
    """Whether each fish is far from all the others, by the mean squared gap between their single views.

    The gap between their means would not do: it shrinks as views are added, so any drawn box would look new.
    """
    own, theirs = (split_aspects(rows[:, :DESCRIPTOR_WIDTH]) for rows in (features, others))
    parts = [2 * (length - own[n] @ theirs[n].T) / ASPECT_SPREADS[n] for n, length in VIEW_LENGTHS.items()]
    gaps = np.mean(parts, axis=0)
    if features.shape[1] == DESCRIPTOR_WIDTH:
        return gaps.min(axis=1) > FAMILIAR
    network = 2 * (1 - features[:, DESCRIPTOR_WIDTH:] @ others[:, DESCRIPTOR_WIDTH:].T) / NETWORK_SPREAD
    return (gaps + network).min(axis=1) / 2 > FAMILIAR_TO_NETWORK


Name = TypeVar("Name", bound=Hashable)

OFFERED = 3
RIDGE = 0.05
COMMONNESS = 0.2  # a name's score is divided by its count to this power, or rare species would never win
SAME_VIDEO = 0.1  # added to the score of a name that the fish's own video has
SHARPNESS = 12  # turns scores into chances that are about as often right as they say


@dataclass(frozen=True)
class Suggestion(Generic[Name]):
    names: tuple[Name, ...] = ()  # up to three, the likeliest first
    chances: tuple[float, ...] = ()
    unfamiliar: bool = True  # it is like nothing that has been named so far
    chance_of: Mapping[Name, float] = field(default_factory=dict)  # every name's


class Namer(Generic[Name]):
    """`features`, `names` and `videos` have an entry for each fish that has been named.

    A `secret` one teaches about other videos, and has no effect on suggestions for its own.
    """

    def __init__(
        self, features: FeatureRows, names: Sequence[Name], videos: ArrayLike, secret: ArrayLike = False
    ) -> None:
        columns = {name: column for column, name in enumerate(dict.fromkeys(names))}
        self._names = list(columns)
        if not columns:
            return
        self._features, self._points, self._videos = features, _points(features), np.asarray(videos)
        self._secret = np.full(len(names), secret, bool)
        self._targets = np.eye(len(columns))[[columns[name] for name in names]]
        self._factor = cho_factor(_likeness(self._points, self._points) + RIDGE * np.eye(len(names)))
        self._weights = cho_solve(self._factor, self._targets)

    def suggest(self, features: FeatureRows, videos: ArrayLike) -> list[Suggestion[Name]]:
        found = [Suggestion[Name]()] * len(features)
        if not self._names:
            return found
        for video in np.unique(videos):
            rows = np.flatnonzero(np.asarray(videos) == video)
            for row, suggestion in zip(
                rows, self._suggest_on(self._videos == video, features[rows]), strict=False
            ):
                found[row] = suggestion
        return found

    def _suggest_on(self, same_video: Bools, features: FeatureRows) -> list[Suggestion[Name]]:
        """For fish of one video. The list is empty if no example may be used there."""
        used = ~(same_video & self._secret)
        counts = self._targets[used].sum(axis=0)
        known = np.flatnonzero(counts)
        if not len(known):
            return []
        likeness = _likeness(_points(features), self._points)[:, used]
        scores = likeness @ self._weights_without(~used)[used][:, known] / counts[known] ** COMMONNESS
        scores += SAME_VIDEO * self._targets[same_video & used].any(axis=0)[known]
        # Some chance is kept for a species not met yet, and much of it while few fish have been named.
        chances = softmax(SHARPNESS * scores, axis=1) * used.sum() / (used.sum() + 1)
        names = [self._names[column] for column in known]
        return [
            Suggestion(
                tuple(names[column] for column in top),
                tuple(chance[top].tolist()),
                unfamiliar,
                dict(zip(names, chance.tolist(), strict=True)),
            )
            for chance, top, unfamiliar in zip(
                chances,
                np.argsort(-scores)[:, :OFFERED],
                _is_unfamiliar(features, self._features[used]).tolist(),
                strict=True,
            )
        ]

    def _weights_without(self, left_out: Bools) -> Floats:
        """The weights of a fit that lacked these examples, by the block inverse, which needs no new fit."""
        if not left_out.any():
            return self._weights
        inverse = cho_solve(self._factor, np.eye(len(left_out))[:, left_out])
        return self._weights - inverse @ np.linalg.solve(inverse[left_out], self._weights[left_out])
