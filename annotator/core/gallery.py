"""What the gallery offers, in what order, and what a person's corrections do to a track.

The screen and `benchmarks.actions` both run on these functions. See docs/understand/gallery.md.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Generic, TypeVar

import numpy as np

from annotator.core.annotation import Coverage, Floats, Ints, Origin, Track
from annotator.core.same_fish import (
    SAME_FISH_OVERLAP,
    BoxesByFrame,
    best_matching_box,
    box_overlap,
    find_neighbouring_boxes,
)
from annotator.core.vision.propagation import MarkedFish, Propagator

if TYPE_CHECKING:  # it is slow to import, and the inference process needs none of it
    from annotator.core.appearance import naming

FIRST_PAGE_TILES, PAGE_TILES = 8, 24
LOOP_FRAMES = 32
LIKELY = 0.5
GUESSES = 3
UNFAMILIAR_TRUST = 0.7  # people's names are right this much less often for a fish that is like none of them
DETECTOR_NAME_WEIGHT = 0.7  # added to the chance that people's names give that species

Species = TypeVar("Species", bound=Hashable)


def track_worth(length: int, certainty: float) -> float:
    """How many right boxes a proposal should hold. Each page offers the waiting ones that are worth most."""
    return length * certainty


def page_size(confirmed: int) -> int:
    """How many tiles to offer someone who has confirmed this many fish.

    The first pages are short, since their fish must be named by hand, and each name improves the next page.
    """
    return min(max(confirmed, FIRST_PAGE_TILES), PAGE_TILES)


def loop_rows(length: int) -> Ints:
    """The rows of a track that its thumbnail loops through, the first and last among them."""
    return np.linspace(0, length - 1, min(length, LOOP_FRAMES)).round().astype(np.int64)


@dataclass(frozen=True)
class Suggestion(Generic[Species]):
    """What the machine makes of one tile."""

    fish_chance: float  # that it is a fish at all
    species: Species | None  # the likeliest, or None if it is probably of no species named so far
    species_chance: float
    guesses: tuple[Species, ...] = ()  # the names that are one click away, the likeliest first


def suggest_for_tile(
    track: Track, names: "naming.Suggestion[Species]", detector_name: Species | None = None
) -> Suggestion[Species]:
    """Weighs the names that people have given so far against a trained detector's own."""
    trust = UNFAMILIAR_TRUST if names.unfamiliar else 1
    weights = {name: trust * chance for name, chance in zip(names.names, names.chances, strict=True)}
    if detector_name is not None:
        weights[detector_name] = trust * names.chance_of.get(detector_name, 0) + DETECTOR_NAME_WEIGHT
    guesses = tuple(sorted(weights, key=lambda name: -weights[name])[:GUESSES])
    chance = weights[guesses[0]] / max(sum(weights.values()), 1) if guesses else 0
    is_named = bool(guesses) and (not names.unfamiliar or chance >= LIKELY or detector_name is not None)
    was_drawn = (track.origins == Origin.DRAWN).any()
    fish_chance = 1.0 if was_drawn else float(np.nan_to_num(track.certainty, nan=1).mean())
    return Suggestion(fish_chance, guesses[0] if is_named else None, chance, guesses)


@dataclass(frozen=True)
class TileGroup(Generic[Species]):
    """Tiles under one heading. Confirming the page gives that answer to those that nobody touched."""

    is_fish: bool
    species: Species | None
    tiles: list[int]  # places among the page's suggestions


def arrange_page(suggestions: Sequence[Suggestion[Species]]) -> list[TileGroup[Species]]:
    """Groups a page by species, the largest first. Unnamed fish follow, and then what is probably no fish.

    Within a group the least sure tile is last, so the wrong ones tend to lie together.
    """
    grouped: dict[tuple[bool, Species | None], list[tuple[float, int]]] = defaultdict(list)
    for place, each in enumerate(suggestions):
        if each.fish_chance < LIKELY:
            grouped[False, None].append((each.fish_chance, place))
        else:
            sureness = each.fish_chance * (1 if each.species is None else each.species_chance)
            grouped[True, each.species].append((-sureness, place))
    groups = [TileGroup(*answer, [place for _, place in sorted(tiles)]) for answer, tiles in grouped.items()]
    return sorted(groups, key=lambda group: (not group.is_fish, group.species is None, -len(group.tiles)))


def keep_parts(track: Track, parts: Sequence[Sequence[int]]) -> Track:
    """The parts of a track that a person kept, each given as the first and last frame kept of its loop.

    A frame that the loop skips is kept if the nearest one that it shows is.
    """
    rows = loop_rows(len(track))
    kept = Coverage.of((first, last + 1) for first, last in parts).contains(track.frames[rows])
    nearest = np.searchsorted((rows[:-1] + rows[1:]) / 2, np.arange(len(track)))
    return track.take(kept[nearest])


MAX_FILLED_GAP = 25  # frames, as in the editor


def join_tracks(tracks: Sequence[Track]) -> Track:
    """One fish from its pieces, with short gaps interpolated. On a shared frame the earlier-listed wins."""
    joined = tracks[0].with_rows_of(*tracks[1:])
    missing = ~Coverage.of_frames(joined.frames) & Coverage.of_frames(joined.frames).hull
    frames = Coverage.of(gap for gap in missing.ranges if gap[1] - gap[0] <= MAX_FILLED_GAP).frames()
    boxes = np.column_stack([np.interp(frames, joined.frames, column) for column in joined.boxes.T])
    return joined.with_rows_of(Track.of(frames, boxes, origins=Origin.INTERPOLATED))


MAX_FOLLOWED = 150  # frames each way


def follow_drawn_fish(propagator: Propagator, frame: int, box: Floats, confirmed: Sequence[Track]) -> Track:
    """Follows a missed fish both ways from one box, until it is lost or runs into a confirmed fish."""
    known = BoxesByFrame(confirmed)
    steps = []
    for until in (frame - MAX_FOLLOWED, frame + MAX_FOLLOWED):
        for step in propagator.follow(MarkedFish(frame, box), until):
            if best_matching_box(known.on_frame(step.frame)[0], step.box, SAME_FISH_OVERLAP) is not None:
                break
            steps.append(step)
    steps.sort(key=lambda step: step.frame)
    followed = Track.of(
        [step.frame for step in steps],
        [step.box for step in steps],
        origins=Origin.MACHINE,
        certainty=[step.certainty for step in steps],
    )
    return Track.of([frame], box, certainty=1).with_rows_of(followed)


PAGE_STRETCHES = 6
STRETCH_FRAMES = 100
# How many missed boxes to expect on a frame: on any, for a proposal on it that was not kept, and for a fish
# that vanished in open water just before it. They were fitted to the LifeCLEF training clips.
MISSED_ANYWHERE, MISSED_BY_PROPOSAL, MISSED_BY_END = 0.04, 0.1, 0.2
LONG_TRACK = 60  # frames. A shorter track is a weaker hint, in proportion.
FRAMES_PAST_END = 15
NEAR_EDGE = 0.3  # of a fish's size


@dataclass(frozen=True)
class Stretch:
    """Frames on which a fish may still be unmarked. Each page offers the stretches that are worth most."""

    start: int
    stop: int
    worth: float  # the boxes thought to be missing
    has_bad_end: bool  # a confirmed fish appears or vanishes here in open water


def find_stretches(
    confirmed: Sequence[Track], proposals: Sequence[Track], unseen: Coverage, size: tuple[int, int]
) -> list[Stretch]:
    """Cuts one video's `unseen` frames into stretches, those likeliest to hold a missed fish first.

    `proposals` is all of them, whatever their answer. `size` is the frame's.
    """
    if not unseen:
        return []
    length = unseen.ranges[-1][1]
    past_ends = _hints_past_ends(confirmed, size, length)
    missed = MISSED_ANYWHERE + MISSED_BY_END * past_ends
    missed += MISSED_BY_PROPOSAL * _hints_from_proposals(confirmed, proposals, length)
    stretches = [
        Stretch(start, stop, float(missed[start:stop].sum()), bool(past_ends[start:stop].any()))
        for first, last in unseen.ranges
        for start, stop in pairwise(_even_cuts(first, last))
    ]
    return sorted(stretches, key=lambda stretch: -stretch.worth)


def _even_cuts(start: int, stop: int) -> list[int]:
    count = math.ceil((stop - start) / STRETCH_FRAMES)
    return [start + (stop - start) * n // count for n in range(count + 1)]


def _hint_strength(frames: int) -> float:
    return min(frames / LONG_TRACK, 1)


def _hints_past_ends(confirmed: Sequence[Track], size: tuple[int, int], length: int) -> Floats:
    """For each frame, the fish that appear just after it, or vanish just before it, away from the edges."""
    hints = np.zeros(length)
    for track in confirmed:
        for start, stop in Coverage.of_frames(track.frames).ranges:
            first, last = track.boxes[track.frames.searchsorted([start, stop - 1])]
            if _is_in_open_water(first, size):
                hints[max(start - FRAMES_PAST_END, 0) : start] += _hint_strength(stop - start)
            if _is_in_open_water(last, size):
                hints[stop : stop + FRAMES_PAST_END] += _hint_strength(stop - start)
    return hints


def _is_in_open_water(box: Floats, size: tuple[int, int]) -> bool:
    """A dot has no ends, so it never is."""
    to_edge = min(*box[:2], *(size - box[:2] - box[2:]))
    return bool(box[2:].any() and to_edge > NEAR_EDGE * box[2:].mean())


def _hints_from_proposals(confirmed: Sequence[Track], proposals: Sequence[Track], length: int) -> Floats:
    """For each frame, the proposed boxes on no confirmed fish. Many were a fish that the box fitted badly."""
    if not proposals:
        return np.zeros(length)
    frames = np.concatenate([track.frames for track in (*proposals, *confirmed)])
    boxes = np.concatenate([track.boxes for track in (*proposals, *confirmed)])
    hints = np.concatenate([np.nan_to_num(t.certainty, nan=1) * _hint_strength(len(t)) for t in proposals])
    is_confirmed = (np.arange(len(frames)) >= len(hints)).astype(np.int64)
    for proposed, known in find_neighbouring_boxes(frames, boxes, is_confirmed):
        hints[proposed[box_overlap(boxes[proposed], boxes[known]) >= SAME_FISH_OVERLAP]] = 0
    return np.bincount(frames[: len(hints)], hints, length)[:length].astype(np.float64)
