"""Which fish crossed a line, from their tracks, from what people logged, and from an expert's review.

A track counts once, by the sides on which it starts and ends, as in SalmonVision and Caltech Fish Counting.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import scipy

from annotator.core.annotation import Floats, Track
from annotator.core.clock import FrameClock
from annotator.core.geometry.boxes import box_centres, match_one_to_one
from annotator.core.same_fish import TOUCHING_OVERLAP, box_overlap, grow_boxes

SAME_CROSSING_SECONDS = 2.0  # a key is pressed this long before or after the fish crosses, at most
MOVED_LINE_SECONDS = 10.0  # a slow fish takes this long to swim its own length
CUT_FRAMES = 3  # a track that ends or starts this near a chapter's cut may go on in the other chapter
CUT_SECONDS = 1.0  # files further apart than this are not one stretch of filming
TRAIL_ROWS, TRAIL_STEP_SECONDS = 6, 0.2  # what is kept of a track on each side of a crossing, to show it

Box = tuple[float, float, float, float]


class Line(NamedTuple):
    """From one end to the other. Forward is rightwards through a line that was drawn from the top down."""

    x1: float
    y1: float
    x2: float
    y2: float

    def scaled(self, width: float, height: float) -> "Line":
        return Line(self.x1 * width, self.y1 * height, self.x2 * width, self.y2 * height)

    @property
    def heading(self) -> tuple[float, float]:
        """Straight through the line, forward."""
        return self.y2 - self.y1, self.x1 - self.x2

    def is_forward(self, heading: Sequence[float]) -> bool:
        across, down = self.heading
        return across * heading[0] + down * heading[1] > 0

    def beyond(self, points: Floats) -> Floats:
        """Above 0 for points on the side that a forward fish ends on."""
        return (points - (self.x1, self.y1)) @ np.array(self.heading)

    def along(self, points: Floats) -> Floats:
        """0 for points that are level with the first end, and 1 with the second."""
        way = np.array([self.x2 - self.x1, self.y2 - self.y1])
        return np.asarray((points - (self.x1, self.y1)) @ way / (way @ way))

    def cuts(self, box: Sequence[float]) -> bool:
        x, y, w, h = box
        corners = np.array([[x, y], [x + w, y], [x, y + h], [x + w, y + h]])
        sides, places = self.beyond(corners), self.along(corners)
        return bool(sides.min() <= 0 <= sides.max() and places.max() >= 0 and places.min() <= 1)


class FishPath(NamedTuple):
    """Enough rows of a track to give the same crossing of one line as all of them, and to show it."""

    taxon: str | None
    frames: list[int]
    boxes: list[Box]
    counts: list[int]


def reduce_tracks(tracks: Iterable[Track], line: Line, clock: FrameClock) -> list[FishPath]:
    """The paths of the tracks that change sides, or that may go on in another chapter."""
    step = max(1, round(TRAIL_STEP_SECONDS * clock.usual_rate))
    trail, paths = step * np.arange(-TRAIL_ROWS, TRAIL_ROWS + 1), []
    for track in filter(len, tracks):
        changes = np.flatnonzero(np.diff(line.beyond(box_centres(track.boxes)) > 0))
        ends = [
            row
            for row in (0, len(track) - 1)
            if not CUT_FRAMES <= track.frames[row] < clock.frame_count - CUT_FRAMES
        ]
        if len(changes) or ends:
            shown = np.add.outer([*(changes[-1:] + 1), *ends], trail).ravel()
            rows = np.unique(np.r_[0, len(track) - 1, changes, changes + 1, shown].clip(0, len(track) - 1))
            boxes = [(x, y, w, h) for x, y, w, h in track.boxes[rows].tolist()]
            paths.append(
                FishPath(track.taxon, track.frames[rows].tolist(), boxes, track.counts[rows].tolist())
            )
    return paths


@dataclass(frozen=True)
class Crossing:
    key: str  # tells it from the camera's other crossings
    video: int
    frame: int  # the first on which the fish is across
    seconds: float  # on the deployment's clock
    forward: bool
    taxon: str | None = None
    number: int = 1  # a track may stand for a school
    box: Box | None = None  # None if it was only logged
    trail: tuple[tuple[int, Box], ...] = ()  # the fish on frames around it
    logged_by: tuple[str, ...] = ()
    reviewed: bool = False
    rejected: bool = False

    def box_at(self, other: "Crossing") -> Box | None:
        """About where this fish was when the other crossed. One that follows it has the same `box`."""
        if not self.trail or other.video != self.video:
            return self.box
        return min(self.trail, key=lambda row: abs(row[0] - other.frame))[1]


class Chapter(NamedTuple):
    video: int
    offset: float
    clock: FrameClock
    line: Line  # in pixels
    paths: Sequence[FishPath]

    def runs_into(self, later: "Chapter") -> bool:
        gap = later.offset - self.offset - self.clock.duration
        return abs(gap) <= CUT_SECONDS and later.line == self.line


Fish = list[tuple[Chapter, FishPath]]


def track_crossings(chapters: Iterable[Chapter]) -> list[Crossing]:
    """The crossings in one camera's files, which are in order of time."""
    found: dict[str, Crossing] = {}
    for crossing in filter(None, map(_find_crossing, _join_chapters(chapters))):
        while crossing.key in found:  # two fish with one box
            crossing = replace(crossing, key=f"{crossing.key}+")
        found[crossing.key] = crossing
    return list(found.values())


def _join_chapters(chapters: Iterable[Chapter]) -> Iterator[Fish]:
    leaving: list[Fish] = []
    for chapter in chapters:
        arriving = [n for n, path in enumerate(chapter.paths) if path.frames[0] < CUT_FRAMES]
        earlier: dict[int, int] = {}
        if leaving and arriving and leaving[0][-1][0].runs_into(chapter):
            scores = _overlaps(
                np.array([fish[-1][1].boxes[-1] for fish in leaving])[:, None],
                np.array([chapter.paths[n].boxes[0] for n in arriving])[None],
            )
            rows, columns = match_one_to_one(scores, TOUCHING_OVERLAP)
            earlier = {
                arriving[column]: row for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
            }
        yield from (fish for row, fish in enumerate(leaving) if row not in earlier.values())
        before, leaving = leaving, []
        for n, path in enumerate(chapter.paths):
            fish = [*(before[earlier[n]] if n in earlier else ()), (chapter, path)]
            if path.frames[-1] >= chapter.clock.frame_count - CUT_FRAMES:
                leaving.append(fish)
            else:
                yield fish
    yield from leaving


def _overlaps(some: Floats, others: Floats) -> Floats:
    """Of grown boxes, since the fish has swum on between the two."""
    grown = (grow_boxes(boxes.reshape(-1, 4)).reshape(boxes.shape) for boxes in (some, others))
    return box_overlap(*grown)


def _find_crossing(fish: Fish) -> Crossing | None:
    line = fish[0][0].line
    centres = box_centres(np.array([box for _, path in fish for box in path.boxes]))
    beyond = line.beyond(centres)
    forward = bool(beyond[-1] > 0)
    if forward == (beyond[0] > 0):
        return None
    changes = np.flatnonzero(np.diff(beyond > 0))
    share = (beyond[changes] / (beyond[changes] - beyond[changes + 1]))[:, None]
    places = line.along(centres[changes] + share * (centres[changes + 1] - centres[changes]))
    through = changes[(places >= 0) & (places <= 1)] + 1
    onward = through[(beyond[through] > 0) == forward]
    if 2 * len(onward) <= len(through):  # it got there round an end of the line
        return None
    chapter, path, row = [(*part, row) for part in fish for row in range(len(part[1].frames))][onward[-1]]
    frame, box, near = (
        path.frames[row],
        path.boxes[row],
        slice(max(0, row - TRAIL_ROWS), row + TRAIL_ROWS + 1),
    )
    return Crossing(
        key=f"{chapter.video}:{frame}:{box[0]:.0f}:{box[1]:.0f}",
        video=chapter.video,
        frame=frame,
        seconds=chapter.offset + chapter.clock.seconds(frame),
        forward=forward,
        taxon=path.taxon or next((part.taxon for _, part in fish if part.taxon), None),
        number=path.counts[row],
        box=box,
        trail=tuple(zip(path.frames[near], path.boxes[near], strict=True)),
    )


def pair_crossings(
    some: Sequence[Crossing],
    others: Sequence[Crossing],
    reach: Sequence[float] | float = SAME_CROSSING_SECONDS,
) -> dict[int, int]:
    """For each of `some` that is also among `others`, its index there. Each has at most one partner.

    Partners go the same way within `reach` seconds, and touch then if both have a box. Among those, the
    same species and the nearest time decide.
    """
    if not some or not others:
        return {}
    times, other_times = (np.array([each.seconds for each in side]) for side in (some, others))
    order, reaches = np.argsort(other_times), np.broadcast_to(reach, len(some))
    firsts = np.searchsorted(other_times[order], times - reaches)
    stops = np.searchsorted(other_times[order], times + reaches, side="right")
    rows = np.repeat(np.arange(len(some)), stops - firsts)
    columns = np.concatenate([order[first:stop] for first, stop in zip(firsts, stops, strict=True)])

    def same(field: str) -> Floats:
        ours, theirs = (np.array([getattr(each, field) for each in side], object) for side in (some, others))
        return np.asarray(ours[rows] == theirs[columns], np.float64)

    pairs = [(some[row], others[column]) for row, column in zip(rows.tolist(), columns.tolist(), strict=True)]
    boxed = np.array([bool(one.box and other.box) for one, other in pairs], np.bool_)
    boxes = np.array([(one.box, other.box_at(one)) for one, other in compress(pairs, boxed)]).reshape(
        -1, 2, 4
    )
    overlap = np.zeros(len(rows))
    overlap[boxed] = _overlaps(boxes[:, 0], boxes[:, 1])
    possible = (same("forward") > 0) & (~boxed | (overlap >= TOUCHING_OVERLAP))
    lateness = np.abs(times[rows] - other_times[columns]) / reaches[rows]
    scores = 4 + 8 * same("key") + same("taxon") + overlap - lateness
    # Each row also has a column of its own, which stands for having no partner.
    alone = np.arange(len(some))
    graph = scipy.sparse.csr_matrix(
        (
            np.r_[scores[possible], np.ones(len(some))],
            (np.r_[rows[possible], alone], np.r_[columns[possible], len(others) + alone]),
        )
    )
    found = scipy.sparse.csgraph.min_weight_full_bipartite_matching(graph, maximize=True)
    return {int(row): int(column) for row, column in zip(*found, strict=True) if column < len(others)}


def merge_crossings(known: Sequence[Crossing], observers: Iterable[Sequence[Crossing]]) -> list[Crossing]:
    """One crossing for each fish, however many saw it. What one observer saw twice is two fish.

    A known crossing keeps its name. Otherwise most people's wins, and in a tie the fish is unnamed.
    """
    merged, votes = list(known), [list[str]() for _ in known]
    for seen in observers:
        # A school's track answers for as many presses of a key as it has fish.
        places = [n for n, each in enumerate(merged) for _ in range(min(each.number, len(seen)))]
        partners = pair_crossings(seen, [merged[n] for n in places])
        for n, each in enumerate(seen):
            if n in partners:
                first = merged[place := places[partners[n]]]
                people = tuple(dict.fromkeys(first.logged_by + each.logged_by))
                merged[place] = replace(first, logged_by=people)
            else:
                place = len(merged)
                merged.append(each)
                votes.append([])
            votes[place] += [each.taxon] if each.taxon else []
    named = (
        each if each.box and each.taxon else replace(each, taxon=_most_given(names))
        for each, names in zip(merged, votes, strict=True)
    )
    return sorted(named, key=lambda each: (each.seconds, each.key))


def _most_given(names: list[str]) -> str | None:
    most = max(map(names.count, names), default=0)
    leaders = {name for name in names if names.count(name) == most}
    return leaders.pop() if len(leaders) == 1 else None


class Verdict(NamedTuple):
    """What an expert said of a crossing, which is `rejected` or not."""

    crossing: Crossing
    renames: bool
    line_has_moved: bool = False


def apply_verdicts(
    crossings: Sequence[Crossing], verdicts: Sequence[Verdict]
) -> tuple[list[Crossing], list[Crossing]]:
    """The crossings as they were judged, and those that were judged and are no longer among them."""
    reach = [MOVED_LINE_SECONDS if each.line_has_moved else SAME_CROSSING_SECONDS for each in verdicts]
    partners, judged = pair_crossings([each.crossing for each in verdicts], crossings, reach), list(crossings)
    for n, place in partners.items():
        said, found = verdicts[n].crossing, crossings[place]
        taxon = said.taxon if verdicts[n].renames else found.taxon
        # It takes the verdict's key, so that a later verdict replaces this one.
        judged[place] = replace(found, key=said.key, taxon=taxon, reviewed=True, rejected=said.rejected)
    return judged, [each.crossing for n, each in enumerate(verdicts) if n not in partners]
