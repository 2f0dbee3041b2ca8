"""Turns one video's measurements into one length for each fish. It is free of Django.

Measurements are of one fish if they lie on the same fish of the best ground truth, or failing that if their
points are close in place and time. Each person then has one vote, and the length is the median.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import dist, isclose
from statistics import median
from typing import NamedTuple, TypeVar

import numpy as np

from annotator.core.annotation import Floats
from annotator.core.lengths import Box, FishLength, LengthFigures, LengthMethod, Point
from annotator.core.same_fish import CLICK_SIZE, SAME_FISH_OVERLAP, box_overlap

# In lengths of the fish, as the picture shows it.
BODY_DEPTH = 0.4
SAME_FISH_SHIFT = 0.25  # between two people's ends, or one person's on nearby frames
SAME_CLICKS_SHIFT = 0.05  # between one person's ends on one frame, where a neighbour may be very close

NEARBY_SECONDS = 0.5
AGREEMENT = 0.1  # of the median length. More than half of the people must be within it.
DISAGREEMENT = "People's lengths differ too much"

Value = TypeVar("Value")


class MarkedFish(NamedTuple):
    """A fish of a ground truth, on one frame."""

    track: int
    frame: int
    box: Box
    taxon: str | None
    stage: str = ""
    number: int = 1
    called: frozenset[str | None] = frozenset()  # every name that somebody gave it


@dataclass(frozen=True)
class Measured:
    """One person's measurement, with its figures worked out."""

    id: int
    person: int
    frame: int
    points: tuple[Point, ...]
    figures: LengthFigures
    method: LengthMethod = LengthMethod.STEREO
    taxon: str | None = None
    stage: str = ""
    number: int = 1
    mark: tuple[int, Box] | None = None  # the fish that they set out to measure, perhaps on another frame
    fault: str = ""
    fish: MarkedFish | None = None  # see `with_fish`

    @property
    def fish_frame(self) -> int:
        return self.mark[0] if self.mark else self.frame

    @property
    def pixels(self) -> float:
        return dist(self.points[0], self.points[-1]) if self.points else 0


def fit_to_marks(points: Sequence[Point], boxes: Floats) -> Floats:
    """How well a snout and a tail fit each box or dot: 1 at best, and SAME_FISH_OVERLAP for a match."""
    snout, tail = np.array(points[0]), np.array(points[-1])
    middle, length = (snout + tail) / 2, max(dist(snout, tail), CLICK_SIZE)
    sides = np.maximum(np.abs(tail - snout), BODY_DEPTH * length) * (len(points) > 1)
    overlaps = box_overlap(boxes, np.concatenate([middle - sides / 2, sides]))
    offsets = boxes[:, :2] - middle
    along = np.clip(offsets @ (tail - snout) / length**2, -0.5, 0.5)
    aside = np.linalg.norm(offsets - along[:, None] * (tail - snout), axis=1) / (BODY_DEPTH * length)
    return np.where(boxes[:, 2:].any(axis=1), overlaps, 1 - aside - np.abs(along) / 2)


def _candidates(each: Measured, marks: Sequence[MarkedFish]) -> Iterator[tuple[float, MarkedFish]]:
    if not marks or not (each.mark or each.points):
        return
    boxes = np.array([mark.box for mark in marks], float)
    if each.mark:
        fits = box_overlap(boxes, np.array(each.mark[1], float), max(CLICK_SIZE, each.pixels / 2))
    else:
        fits = fit_to_marks(each.points, boxes)
    for row in np.flatnonzero(fits >= SAME_FISH_OVERLAP).tolist():
        mark = marks[row]
        agrees = each.taxon in (None, mark.taxon, *mark.called)
        # A dot of another species may be a small fish in front of the measured one.
        if agrees or each.mark or any(mark.box[2:]):
            yield float(fits[row]) + 0.1 * agrees, mark


def with_fish(measured: Sequence[Measured], marks: Mapping[int, Sequence[MarkedFish]]) -> list[Measured]:
    """Each measurement with the fish that it lies on, given the marks of each `fish_frame`."""
    pairs = [
        (fit, each, mark)
        for each in measured
        for fit, mark in _candidates(each, marks.get(each.fish_frame, ()))
    ]
    found, taken = {}, set()
    for _, each, mark in sorted(pairs, key=lambda pair: (not pair[1].mark, -pair[0], pair[1].id)):
        claim = each.person, each.frame, mark.track
        if each.id not in found and (claim not in taken or mark.number > 1 or each.mark):
            found[each.id] = mark
            taken.add(claim)
    return [replace(each, fish=found.get(each.id)) for each in measured]


def _track(each: Measured) -> int | None:
    """A counted shoal names its fish, but does not tell them apart."""
    return each.fish.track if each.fish and each.fish.number == 1 else None


def _shift(a: Measured, b: Measured) -> float:
    """How far apart their ends are, in lengths of the fish, whichever end each took for the snout."""
    if not (a.points and b.points):
        return 0 if (a.frame, a.taxon, a.figures) == (b.frame, b.taxon, b.figures) else np.inf
    ends = (max(dist(a.points[0], way[0]), dist(a.points[-1], way[-1])) for way in (b.points, b.points[::-1]))
    return min(ends) / max(a.pixels, b.pixels, CLICK_SIZE)


def _are_two_fish(a: Measured, b: Measured) -> bool:
    if a.person == b.person and a.method == b.method == LengthMethod.IMPORTED:
        return True  # a file lists each fish once
    if _track(a) is not None and _track(b) is not None:
        return _track(a) != _track(b)
    return (a.person, a.frame) == (b.person, b.frame) and _shift(a, b) > SAME_CLICKS_SHIFT


def _look_alike(a: Measured, b: Measured) -> bool:
    """On different frames, another fish may have swum into the first one's place."""
    one, other = a.figures.length_mm, b.figures.length_mm
    alike = bool(a.fault or b.fault) or not (one and other) or isclose(one, other, rel_tol=2 * AGREEMENT)
    return a.frame == b.frame or (alike and (a.taxon == b.taxon or None in (a.taxon, b.taxon)))


def _links(measured: Sequence[Measured], nearby_frames: int) -> Iterator[tuple[float, int, int]]:
    """The ids of pairs that seem to be one fish, each after its doubt."""
    by_fish: dict[object, list[Measured]] = defaultdict(list)
    for each in measured:
        if _track(each) is not None:
            by_fish[_track(each)].append(each)
        elif each.mark and not each.fish:  # the mark that they were of has been deleted
            by_fish[each.mark].append(each)
    for same in by_fish.values():
        yield from ((-1, a.id, b.id) for a, b in combinations(same, 2))
    ordered = sorted(measured, key=lambda each: each.frame)
    for place, a in enumerate(ordered):
        for b in map(ordered.__getitem__, range(place + 1, len(ordered))):
            if b.frame - a.frame > nearby_frames:
                break
            if not _are_two_fish(a, b) and (shift := _shift(a, b)) <= SAME_FISH_SHIFT and _look_alike(a, b):
                yield shift, a.id, b.id


def group_by_fish(measured: Sequence[Measured], nearby_frames: int) -> list[list[Measured]]:
    groups = {each.id: [each] for each in measured}
    for _, first, second in sorted(_links(measured, nearby_frames)):
        one, other = groups[first], groups[second]
        if one is not other and not any(_are_two_fish(a, b) for a in one for b in other):
            one.extend(other)
            groups.update((each.id, one) for each in other)
    return [sorted(group, key=lambda each: each.id) for pk, group in groups.items() if group[0].id == pk]


def _majority(votes: Iterable[tuple[int, Value]]) -> Value | None:
    """What most people said, leaving out those who said nothing. A tie is no answer."""
    counts = Counter(value for _, value in set(votes) if value).most_common(2)
    return counts[0][0] if counts and (len(counts) == 1 or counts[0][1] > counts[1][1]) else None


def _median_figures(rows: Sequence[LengthFigures]) -> LengthFigures:
    columns = ([value for value in column if value is not None] for column in zip(*rows, strict=True))
    return LengthFigures(*(median(column) if column else None for column in columns))


def _standing(each: Measured) -> tuple[bool, ...]:
    """Only a fish's best kind of measurement counts: accepted, with a length, and by two cameras."""
    return not each.fault, each.figures.length_mm is not None, each.method != LengthMethod.SCALE


def merge_group(video: int, group: Sequence[Measured]) -> FishLength:
    best = max(map(_standing, group))
    used = [each for each in group if _standing(each) == best]
    people = sorted({each.person for each in used})
    votes = [_median_figures([each.figures for each in used if each.person == one]) for one in people]
    figures = _median_figures(votes)
    length = figures.length_mm or 0
    agreeing = sum(abs((vote.length_mm or 0) - length) <= AGREEMENT * length for vote in votes)
    typical = min(used, key=lambda each: abs((each.figures.length_mm or 0) - length))
    fish = next((each.fish for each in (typical, *group) if each.fish), None)
    return FishLength(
        video,
        typical.frame,
        (fish and fish.taxon) or _majority((each.person, each.taxon) for each in group),
        (fish and fish.stage) or _majority((each.person, each.stage) for each in group) or "",
        round(median(each.number for each in used)),
        *figures,
        method=typical.method,
        points=typical.points,
        mark=(fish.frame, fish.box) if fish else typical.mark,
        measurements=tuple(each.id for each in group),
        people=tuple(people),
        fault=typical.fault or ("" if 2 * agreeing > len(votes) else DISAGREEMENT),
    )


def merge_measurements(
    video: int, measured: Sequence[Measured], marks: Mapping[int, Sequence[MarkedFish]], nearby_frames: int
) -> list[FishLength]:
    return [merge_group(video, group) for group in group_by_fish(with_fish(measured, marks), nearby_frames)]
