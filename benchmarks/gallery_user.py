"""A scripted person at the gallery, who judges only the frames that its loops show.

They see a fish wherever LifeCLEF's annotators boxed one, and never mistake its species. A click, a key and a
drag are one action each. Moving the pointer, which also steps through a loop, is free.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

import numpy as np

from annotator.core.annotation import Annotation, Floats, Ints, Track
from annotator.core.gallery import Stretch, loop_rows
from annotator.core.geometry.boxes import iou
from annotator.core.metrics.comparison import OVER_HALF
from annotator.core.same_fish import SAME_FISH_OVERLAP, BoxesByFrame, best_matching_box

NUMBER_KEYS = 9  # they hold the first species of the project's list
CLICKS_TO_SEARCH = 2  # one on the tile's name, and one on the species in the list that opens
ACTIONS_PER_MISSED_FISH = 1.5  # a box, and often a trim


@dataclass(frozen=True)
class Tile:
    """A track as the gallery shows it."""

    clip: str
    track: Track
    is_fish: bool  # or else it starts crossed out
    species: str | None
    guesses: Sequence[str]


@dataclass(frozen=True)
class Verdict:
    species: str | None = None  # None if it is rejected
    parts: Sequence[tuple[int, int]] = ()  # the first and last frame of each part kept, if it is trimmed
    gain: float = 0  # right boxes, less the break-even share of all its boxes


@dataclass(frozen=True)
class Gesture:
    """Something done to a page of tiles. The browser test makes the same ones on the real screen."""

    kind: Literal["name all unnamed", "trim", "click a guess", "number key", "search", "reject", "rescue"]
    places: range  # of the tiles
    species: str | None = None
    part: tuple[int, int] | None = None  # the first and last frame to keep

    @property
    def actions(self) -> int:
        return CLICKS_TO_SEARCH if self.kind == "search" else 1


@dataclass
class Effort:
    actions: Counter[str] = field(default_factory=Counter)
    screens: int = 0
    close_ups: int = 0  # frames of tiles' loops
    whole_frames: int = 0  # frames of stretches' loops


class ScriptedPerson:
    """`patience` is how many boxes a trim or a new box must put right for them to bother.

    A wrong box lowers F1, so a track is worth keeping only if its box fits on a `break_even` share of it.
    """

    def __init__(
        self, truths: dict[str, Annotation], species: Sequence[str], patience: float, break_even: float
    ) -> None:
        self.patience, self._break_even = patience, break_even
        self.effort = Effort()
        self._on_keys = species[:NUMBER_KEYS]
        self._fish = {clip: truth.tracks for clip, truth in truths.items()}
        self._boxes = {clip: BoxesByFrame(truth.tracks) for clip, truth in truths.items()}

    def press(self, key: str) -> None:
        self.effort.actions[key] += 1

    def answer_page(self, tiles: Sequence[Tile]) -> list[Verdict]:
        verdicts = [self._judge(tile) for tile in tiles]
        for gesture in self.gestures(tiles, verdicts):
            self.effort.actions["name" if gesture.species else gesture.kind] += gesture.actions
        self.press("confirm")
        self.effort.screens += 1
        self.effort.close_ups += sum(len(loop_rows(len(tile.track))) for tile in tiles)
        return verdicts

    def _judge(self, tile: Tile) -> Verdict:
        shown = tile.track.take(loop_rows(len(tile.track)))
        seen = [self._species_in(tile.clip, *each) for each in zip(shown.frames, shown.boxes, strict=True)]
        if not any(seen):
            return Verdict()
        [(species, _)] = Counter(filter(None, seen)).most_common(1)
        gains = (np.equal(seen, species) - self._break_even) * len(tile.track) / len(shown)
        whole = Verdict(species, (), gains.sum())
        # A drag along the strip spans at least two frames.
        runs = [(start, stop) for start, stop in _best_runs(gains, self.patience) if stop - start > 1]
        parts = [(int(shown.frames[start]), int(shown.frames[stop - 1])) for start, stop in runs]
        trimmed = Verdict(species, parts, sum(gains[start:stop].sum() for start, stop in runs))
        # A crossed-out tile stays so unless it is worth a click.
        options = [(0, Verdict()), (whole.gain - (0 if tile.is_fish else self.patience / 2), whole)]
        options += [(trimmed.gain - self.patience * len(parts), trimmed)] * bool(parts)
        return max(options, key=lambda option: option[0])[1]

    def _species_in(self, clip: str, frame: int, box: Floats) -> str | None:
        boxes, owners = self._boxes[clip].on_frame(frame)
        overlaps = iou(boxes, box)
        if overlaps.max(initial=0) < OVER_HALF:
            return None
        return self._fish[clip][owners[overlaps.argmax()]].taxon

    def gestures(self, tiles: Sequence[Tile], verdicts: Sequence[Verdict]) -> list[Gesture]:
        """What makes the page say these verdicts, in order."""
        namings = (list(self._namings(tiles, verdicts, species)) for species in (None, *self._on_keys))
        trims = [
            Gesture("trim", range(place, place + 1), part=part)
            for place, verdict in enumerate(verdicts)
            for part in verdict.parts
        ]
        cheapest = min(namings, key=lambda each: sum(gesture.actions for gesture in each))
        return [*cheapest, *trims, *_strokes(tiles, verdicts)]

    def _namings(
        self, tiles: Sequence[Tile], verdicts: Sequence[Verdict], for_unnamed: str | None
    ) -> Iterator[Gesture]:
        """Shift with a number key first gives all the unnamed fish the species `for_unnamed`, if any."""
        unnamed = [place for place, tile in enumerate(tiles) if tile.is_fish and not tile.species]
        if unnamed and for_unnamed:
            yield Gesture("name all unnamed", range(unnamed[0], unnamed[-1] + 1), for_unnamed)
        for place, (tile, verdict) in enumerate(zip(tiles, verdicts, strict=True)):
            shown, this = for_unnamed if place in unnamed else tile.species, range(place, place + 1)
            if verdict.species in (None, shown):
                continue
            if verdict.species in [guess for guess in tile.guesses if guess != shown][:2]:
                yield Gesture("click a guess", this, verdict.species)
            else:
                yield Gesture(
                    "number key" if verdict.species in self._on_keys else "search", this, verdict.species
                )

    def look_at_stretches(self, stretches: Sequence[Stretch]) -> None:
        self.effort.screens += 1
        self.effort.whole_frames += sum(len(_shown_frames(stretch)) for stretch in stretches)

    def box_missed_fish(
        self, clip: str, stretch: Stretch, boxed: list[Track]
    ) -> Iterator[tuple[int, Floats]]:
        """Yields a frame and a box for each fish worth adding. The caller adds its track to `boxed`."""
        frames, tried = _shown_frames(stretch), set()
        while unboxed := {k: v for k, v in self._unboxed(clip, frames, boxed).items() if k not in tried}:
            fish, sightings = max(unboxed.items(), key=lambda each: len(each[1]))
            boxes = len(sightings) * (stretch.stop - stretch.start) / len(frames)
            if boxes * (1 - self._break_even) < ACTIONS_PER_MISSED_FISH * self.patience:
                return
            tried.add(fish)
            self.press("draw")
            yield sightings[len(sightings) // 2]

    def _unboxed(self, clip: str, frames: Ints, boxed: list[Track]) -> dict[int, list[tuple[int, Floats]]]:
        drawn, sightings = BoxesByFrame(boxed), defaultdict(list)
        for frame in frames.tolist():
            for box, fish in zip(*self._boxes[clip].on_frame(frame), strict=True):
                if best_matching_box(drawn.on_frame(frame)[0], box, SAME_FISH_OVERLAP) is None:
                    sightings[fish].append((frame, box))
        return sightings


def _shown_frames(stretch: Stretch) -> Ints:
    return stretch.start + loop_rows(stretch.stop - stretch.start)


def _best_runs(gains: Floats, price: float) -> list[tuple[int, int]]:
    """The half-open runs whose gains, less a price for each run, add up to most."""
    closed: tuple[float, list[tuple[int, int]]] = (0, [])
    total, earlier, start = -np.inf, [], 0  # the best that ends in a run which is still open
    for place, gain in enumerate(gains):
        if closed[0] - price > total:
            total, earlier, start = closed[0] - price, closed[1], place
        total += gain
        if total > closed[0]:
            closed = (total, [*earlier, (start, place + 1)])
    return closed[1]


def _strokes(tiles: Sequence[Tile], verdicts: Sequence[Verdict]) -> Iterator[Gesture]:
    """A click or a drag rejects a run of neighbours, or rescues one. A name or a trim also rescues."""

    def change(place: int) -> Literal["reject", "rescue"] | None:
        tile, verdict = tiles[place], verdicts[place]
        if tile.is_fish:
            return None if verdict.species else "reject"
        return "rescue" if verdict.species and verdict.species == tile.species and not verdict.parts else None

    for kind, run in groupby(range(len(tiles)), change):
        if kind:
            places = list(run)
            yield Gesture(kind, range(places[0], places[-1] + 1))
