"""Chooses the frames of a sample that a person should count to find each species' MaxN, and dots them.

Each proposal is a fish of some species with some chance. That gives every frame a distribution of each
species' count, and the next frame is the one most likely to hold MaxN values that are not found yet. Each
counted frame says what its proposals really are, and how many fish the detector overlooks.

A sample's files lie end to end here, so a frame's number is its place in the whole sample.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np
import scipy

from annotator.core.annotation import Floats, Ints, Track
from annotator.core.appearance.naming import Suggestion
from annotator.core.geometry.boxes import box_centres, match_one_to_one
from annotator.core.same_fish import SAME_FISH_OVERLAP, box_overlap

Name = TypeVar("Name", bound=Hashable)

DOTTED_CHANCE = 0.4  # a proposal that is less likely to be a fish gets no dot
LEAST_CHANCE = 0.05  # a frame whose proposals add up to less is empty, as far as the machine can tell
SHORTLIST = 1000  # of each species' fullest frames; no other is weighed
MAX_COUNTS_WEIGHED = 40  # a shoal's possible counts are taken in so many steps

# The rest were chosen on LifeCLEF's training clips, with `python -m benchmarks.guided --split train`.
# The log odds that a proposal's box is a fish that a person counts: from its certainty, its track's, and how
# much smaller it is than the track's usual box, as when the fish is leaving.
BASE_ODDS, FRAME_ODDS, TRACK_ODDS, SHRUNK_ODDS = -0.5, 1.4, -0.4, 1.5
CONFIRMED_ODDS, REJECTED_ODDS = 1.0, -1.2  # added once a person has seen that proposal
DETECTOR_SHARE = 0.6  # a trained detector's say in a proposal's name, beside the suggestions
UNKNOWN_SHARE = 0.2  # the least chance that a proposal is of no species that was suggested for it
UNKNOWN_WORTH = 1.6  # of showing such a fish, where finding one MaxN is worth 1
# The detector is taken to overlook this many fish for each that it finds, with the weight of so many fish.
USUAL_OVERLOOKED, OVERLOOKED_WEIGHT = 0.1, 5.0
# What misled the machine on one frame does so on the next, which loses this share of its worth. That fades.
NEIGHBOUR_LOSS, NEIGHBOUR_SECONDS = 0.8, 0.5


class Dot(NamedTuple, Generic[Name]):
    """A fish on a counted frame, or a shoal of `fish`. Its name is None if it has none."""

    box: Sequence[float]
    name: Name | None
    fish: int = 1


class ProposedDot(NamedTuple, Generic[Name]):
    track: int
    box: Sequence[float]  # a point
    names: tuple[Name, ...]  # the likeliest first
    name: Name | None


@dataclass(frozen=True, eq=False)
class ProposedBoxes:
    """Every box that the detector proposes in a sample, in order of frame. Tracks are numbered from 0."""

    frames: Ints
    tracks: Ints
    boxes: Floats
    odds: Floats  # that it is a fish, as a logarithm

    @classmethod
    def of(cls, frames: Ints, tracks: Ints, boxes: Floats, certainty: Floats) -> Self:
        certainty = np.nan_to_num(certainty, nan=1).clip(0.02, 0.98)
        lengths = np.bincount(tracks)[tracks]
        usual = np.bincount(tracks, certainty)[tracks] / lengths
        logit = scipy.special.logit
        odds = BASE_ODDS + TRACK_ODDS * logit(usual) + FRAME_ODDS * logit(certainty)
        sizes = np.log1p(boxes[:, 2] * boxes[:, 3])
        odds += SHRUNK_ODDS * (sizes - np.bincount(tracks, sizes)[tracks] / lengths).clip(max=0)
        order = np.argsort(frames, kind="stable")
        return cls(frames[order], tracks[order], boxes[order], odds[order])

    @classmethod
    def from_tracks(cls, tracks: Sequence[Track]) -> Self:
        return cls.of(
            np.concatenate([np.empty(0, np.int64), *(track.frames for track in tracks)]),
            np.repeat(np.arange(len(tracks)), [len(track) for track in tracks]),
            np.concatenate([np.empty((0, 4)), *(track.boxes for track in tracks)]),
            np.concatenate([np.empty(0), *(track.certainty for track in tracks)]),
        )

    def rows_on(self, frame: int) -> Ints:
        return np.arange(*self.frames.searchsorted([frame, frame + 1]))

    def match(self, frame: int, dots: Sequence[Dot[Name]]) -> dict[int, Dot[Name] | None]:
        """For each track that is on this frame, the dot on its fish."""
        rows = self.rows_on(frame)
        found: dict[int, Dot[Name] | None] = dict.fromkeys(self.tracks[rows].tolist())
        if len(rows) and dots:
            overlaps = box_overlap(self.boxes[rows, None], np.array([dot.box for dot in dots], float)[None])
            for row, dot in zip(*match_one_to_one(overlaps, SAME_FISH_OVERLAP), strict=True):
                found[int(self.tracks[rows[row]])] = dots[dot]
        return found

    def names_given(self, counted: Mapping[int, Sequence[Dot[Name]]]) -> dict[int, Name]:
        """The tracks that a named dot lies on, with those names."""
        matches = (match for frame, dots in counted.items() for match in self.match(frame, dots).items())
        return {track: dot.name for track, dot in matches if dot and dot.name is not None}


def highest_counts(frames: Iterable[Sequence[Dot[Name]]]) -> Counter[Name | None]:
    """Each name's MaxN over these counted frames."""
    highest = Counter[Name | None]()
    for dots in frames:
        counts = Counter[Name | None]()
        for dot in dots:
            counts[dot.name] += dot.fish
        highest |= counts
    return highest


class FrameGuide(Generic[Name]):
    """What the machine makes of a sample, after the frames that have been `counted` so far.

    `suggestions` has an entry for each track. `judged` has the tracks that the person has judged elsewhere:
    each with its fish, or None if it is no fish.
    """

    def __init__(
        self,
        proposed: ProposedBoxes,
        suggestions: Sequence[Suggestion[Name]],
        counted: Mapping[int, Sequence[Dot[Name]]],
        judged: Mapping[int, Dot[Name] | None] | None = None,
    ) -> None:
        self._proposed, self._suggestions, self._counted = proposed, suggestions, counted
        self._seen = dict(judged or {})
        self._overlooked, self._found = Counter[Name | None](), Counter[Name | None]()
        for frame, dots in counted.items():
            matches = proposed.match(frame, dots)
            for track, dot in matches.items():
                self._seen[track] = dot or self._seen.get(track)
            self._found.update(dot.name for dot in matches.values() if dot)
            for dot in dots:
                self._overlooked[dot.name] += dot.fish
        self._overlooked -= self._found
        shift = np.zeros(len(suggestions))
        shift[list(self._seen)] = [CONFIRMED_ODDS if dot else REJECTED_ODDS for dot in self._seen.values()]
        self._chances = scipy.special.expit(proposed.odds + shift[proposed.tracks])

    def dots_on(self, frame: int, marked: Sequence[Dot[Name]] = ()) -> list[ProposedDot[Name]]:
        """The dots to offer on a frame, beside the fish that the person has `marked` there already."""
        proposed, dots = self._proposed, []
        taken = proposed.match(frame, marked)
        for row in proposed.rows_on(frame):
            track = int(proposed.tracks[row])
            if taken[track] or not self._seen.get(track, self._chances[row] >= DOTTED_CHANCE):
                continue
            suggestion, seen = self._suggestions[track], self._seen.get(track)
            name = seen.name if seen else None if suggestion.unfamiliar else suggestion.names[0]
            point = [*box_centres(proposed.boxes[row]).round(1).tolist(), 0, 0]
            dots.append(ProposedDot(track, point, suggestion.names, name))
        return dots

    def next_frame(self, frame_rate: float, passed_over: Iterable[int] = ()) -> int | None:
        """The frame to count next, or None if the machine sees fish on no other."""
        frames, places = np.unique(self._proposed.frames, return_inverse=True)
        is_open = np.bincount(places, self._chances) >= LEAST_CHANCE
        is_open &= ~np.isin(frames, [*self._counted, *passed_over])
        if not is_open.any():
            return None
        shape = len(frames), len(self._suggestions)
        present = scipy.sparse.csr_array((self._chances, (places, self._proposed.tracks)), shape)[is_open]
        names, shares, unknown = self._name_chances()
        means, squares = (present @ shares).toarray(), (present.power(2) @ shares.power(2)).toarray()
        worth, highest = UNKNOWN_WORTH * np.log1p(present @ unknown), highest_counts(self._counted.values())
        for name, mean, square in zip(names, means.T, squares.T, strict=True):
            overlooked = self._overlooked[name] + USUAL_OVERLOOKED * OVERLOOKED_WEIGHT
            scale = 1 + overlooked / (self._found[name] + OVERLOOKED_WEIGHT)
            fullest = np.argsort(-mean, kind="stable")[: min(SHORTLIST, np.count_nonzero(mean))]
            worth[fullest] += _chance_of_new_maxn(mean[fullest] * scale, square[fullest], highest[name])
        for frame in self._counted:
            seconds_away = abs(frames[is_open] - frame) / frame_rate
            worth *= 1 - NEIGHBOUR_LOSS * np.exp(-seconds_away / NEIGHBOUR_SECONDS)
        return int(frames[is_open][worth.argmax()])

    def _name_chances(self) -> tuple[list[Name | None], scipy.sparse.csr_array, Floats]:
        """The names, each track's chance of each name, and its chance of being of none of them."""
        columns: dict[Name | None, int] = {}
        entries, unknown = [], np.zeros(len(self._suggestions))
        trust = 1 - UNKNOWN_SHARE
        for track, suggestion in enumerate(self._suggestions):
            if seen := self._seen.get(track):
                entries.append((1.0, track, columns.setdefault(seen.name, len(columns))))
                continue
            unknown[track] = 1 - trust * sum(suggestion.chances)
            for name, chance in zip(suggestion.names, suggestion.chances, strict=True):
                entries.append((trust * chance, track, columns.setdefault(name, len(columns))))
        chances, *where = np.reshape(entries, (-1, 3)).T
        shape = len(self._suggestions), len(columns)
        return list(columns), scipy.sparse.csr_array((chances, np.array(where, np.int64)), shape), unknown


def _chance_of_new_maxn(means: Floats, squares: Floats, highest: int) -> Floats:
    """For each frame, the chance that it has more fish than `highest`, and that no other frame has more.

    A count is taken to be binomial, with the mean and variance that the sums of its fish's chances and of
    their squares give.
    """
    if not len(means):
        return means
    chance = (squares / means).clip(1e-6, 1 - 1e-6)
    top = means.max() + 4 * np.sqrt(means.max()) + 2
    counts = np.unique(np.linspace(highest + 1, max(top, highest + 2), MAX_COUNTS_WEIGHED).round())[:, None]
    spare = means / chance - counts + 1
    at_least = np.where(spare > 0, scipy.special.betainc(counts, spare.clip(1e-9), chance), 0)
    unbeaten = 1 - at_least[1:].max(axis=1)
    return np.asarray(unbeaten @ -np.diff(at_least, axis=0))


def with_detectors_name(suggestion: Suggestion[Name], name: Name | None) -> Suggestion[Name]:
    """Gives a trained detector's name for a proposal its share of the chances."""
    if name is None:
        return suggestion
    share = DETECTOR_SHARE if suggestion.names else 1
    chances = {
        each: (1 - share) * chance for each, chance in zip(suggestion.names, suggestion.chances, strict=True)
    }
    chances[name] = chances.get(name, 0) + share
    names = sorted(chances, key=chances.__getitem__, reverse=True)
    return Suggestion(tuple(names), tuple(chances[each] for each in names), unfamiliar=False)
