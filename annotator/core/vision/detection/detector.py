"""Runs the detector's steps over a stretch of footage, and joins the results of neighbouring stretches.

Each warning names its frames, so that those of several stretches can be merged.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.core.annotation import Annotation, Coverage, Floats, Origin, Track, clip_tracks
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import match_one_to_one
from annotator.core.progress import Progress, no_progress
from annotator.core.video.reader import Footage
from annotator.core.vision.detection.background import Foreground, read_foregrounds, working_size
from annotator.core.vision.detection.camera import CameraWatch
from annotator.core.vision.detection.tracks import (
    MIN_LIKENESS,
    FrameSighting,
    box_likeness,
    chain_sightings,
    chain_to_track,
    find_sightings,
    sighting_to_track,
    split_at_gaps,
)

CAMERA_WARNING = (
    "The camera moves on frames {}. Fish are harder to find then, so check those frames for missed "
    "and false fish."
)
SPOILT_WARNING = (
    "The picture is damaged, blocked or quite changed on frames {}. Fish are likely to be missed there."
)
NO_MOTION_IN_SETS = (
    "The pictures of an image set are unrelated, so no fish can be found in them by its motion. "
    "Promote an ONNX detector on the Models page, or label some and train a neural network on them."
)
MAX_RANGES = 10
MIN_BREAK = 25  # frames; ranges nearer than this read better as one


def format_warning(message: str, ranges: Iterable[Sequence[int]]) -> list[str]:
    """A list of one warning, with its frames filled in. The list is empty if there are no frames.

    To keep the warning short, the ranges are joined across all but the longest breaks between them.
    """
    edges = np.array(Coverage.of(ranges).ranges)
    if not len(edges):
        return []
    breaks = edges[1:, 0] - edges[:-1, 1]
    longest = np.argsort(-breaks, kind="stable")[: MAX_RANGES - 1]
    runs = np.split(edges, np.sort(longest[breaks[longest] >= MIN_BREAK]) + 1)
    spans = ((run[0, 0], run[-1, 1] - 1) for run in runs)
    return [message.format(", ".join(f"{a} to {b}" if b > a else f"{a}" for a, b in spans))]


def merge_warnings(warnings: Sequence[str]) -> list[str]:
    """Merge the warnings of each kind into one that names all their frames."""
    result, others = [], list(dict.fromkeys(warnings))
    for message in (CAMERA_WARNING, SPOILT_WARNING):
        alike = [each for each in others if each.startswith(message.partition("{}")[0])]
        spans = re.findall(r"(\d+)(?: to (\d+))?", " ".join(alike))
        result += format_warning(message, ((int(a), int(b or a) + 1) for a, b in spans))
        others = [each for each in others if each not in alike]
    return result + others


USUAL_RATE = 25  # faster footage is looked at about this often, and the frames between are filled in
TIME_LAPSE_RATE = 1  # frames a second, at which a fish may well be on only one
CONTEXT = 30  # pictures looked at either side of a stretch, so that fish at its ends are judged fairly


@dataclass(frozen=True)
class DetectorResult:
    annotation: Annotation
    warnings: list[str]


Step = tuple[int, list[FrameSighting]]  # a picture's place among those looked at, and what was seen on it
FindInFrame = Callable[[int, Foreground], list[FrameSighting]]
MakeTrack = Callable[[list[FrameSighting], int, tuple[int, int], tuple[int, int]], Track | None]


class StretchSearch:
    """The search of the frames [start, stop). Show it each frame in `looked`, in order."""

    def __init__(
        self,
        footage: Footage,
        start: int,
        stop: int,
        find_in_frame: FindInFrame = find_sightings,
        make_track: MakeTrack = chain_to_track,
        looks_per_second: float = USUAL_RATE,
        needs_motion: bool = True,
    ) -> None:
        stride = max(1, round(footage.rate / looks_per_second))
        self._needs_motion = needs_motion
        self._is_time_lapse = footage.rate <= TIME_LAPSE_RATE
        self.looked = range(
            max(0, start // stride - CONTEXT) * stride, min(stop + CONTEXT * stride, len(footage)), stride
        )
        self._coverage, self._size = Coverage.span(start, stop), footage.size
        self._find_in_frame, self._make_track = find_in_frame, make_track
        self._camera = CameraWatch()
        self._spoilt: list[tuple[int, int]] = []

    def look_at(self, number: int, foreground: Foreground, damaged: bool) -> list[Step]:
        """A list of the frame's one step. It is empty if the picture cannot be searched."""
        stride = self.looked.step
        self._camera.show(number, foreground.picture[..., 0])
        if damaged or foreground.spoilt:
            self._spoilt.append((number, number + stride))
            if damaged or self._needs_motion:
                return []
        return [(number // stride, self._find_in_frame(number // stride, foreground))]

    def result(self, steps: Iterable[Step]) -> DetectorResult:
        """Link all the steps into tracks. They may be made as they are asked for."""
        chains = chain_sightings(steps)
        if self._is_time_lapse:  # a fish that is missing from a picture has left, so no gap is filled
            chains = (run for chain in chains for run in split_at_gaps(chain))
        found = map(self._chain_to_track, chains)
        coverage = self._coverage
        inside = clip_tracks(filter(None, found), coverage)
        tracks = tuple(sorted(inside, key=lambda track: track.frames[0]))
        moving = Coverage.of(self._camera.moves) & coverage
        warnings = format_warning(CAMERA_WARNING, moving.ranges)
        warnings += format_warning(SPOILT_WARNING, ((Coverage.of(self._spoilt) & coverage) - moving).ranges)
        return DetectorResult(Annotation(tracks, coverage), warnings)

    def _chain_to_track(self, chain: list[FrameSighting]) -> Track | None:
        if self._is_time_lapse and len(chain) == 1:
            return sighting_to_track(chain[0], self._size)
        return self._make_track(chain, self.looked.step, working_size(self._size), self._size)


def detect(
    footage: Footage,
    start: int = 0,
    stop: int | None = None,
    progress: Progress = no_progress,
    *,
    find_in_frame: FindInFrame = find_sightings,
    make_track: MakeTrack = chain_to_track,
    looks_per_second: float = USUAL_RATE,
    needs_motion: bool = True,
) -> DetectorResult:
    """Find every plausible track on the frames [start, stop). Use `at_least` to keep only the likely ones.

    A learned model passes its own `find_in_frame`, which gives a frame's sightings, and its own `make_track`,
    which turns a chain of sightings into a track. Unless it `needs_motion`, it is also given the frames
    that are unlike their background.
    """
    if not footage.kind.frames_are_linked:
        raise InputError(NO_MOTION_IN_SETS)
    start, stop = max(start, 0), len(footage) if stop is None else min(stop, len(footage))
    if start >= stop:
        return DetectorResult(Annotation(), [])
    search = StretchSearch(footage, start, stop, find_in_frame, make_track, looks_per_second, needs_motion)
    damaged = footage.damaged

    def steps() -> Iterator[Step]:
        for done, (number, foreground) in enumerate(read_foregrounds(footage, search.looked)):
            progress(done / len(search.looked))
            yield from search.look_at(number, foreground, number in damaged)

    found = search.result(steps())
    progress(1)
    return found


def stitch(parts: Sequence[DetectorResult], *, linked: bool = True) -> DetectorResult:
    """Join the results for stretches of one video. They may come in any order, but must not overlap.

    Unless its frames are `linked`, no track is joined to another.
    """
    annotations = [part.annotation for part in parts]
    coverage = Coverage.of(each for annotation in annotations for each in annotation.coverage.ranges)
    warnings = merge_warnings([each for part in parts for each in part.warnings])
    tracks = stitch_tracks(annotations) if linked else tuple(t for each in annotations for t in each.tracks)
    return DetectorResult(Annotation(tracks, coverage), warnings)


def stitch_tracks(parts: Sequence[Annotation]) -> tuple[Track, ...]:
    """Join each track that reaches the end of one part to the track that continues it in the next."""
    fish: list[list[Track]] = []
    latest: list[list[Track]] = []
    for part in sorted((each for each in parts if each.coverage), key=lambda each: each.coverage.ranges):
        border = part.coverage.ranges[0][0]
        ends = [pieces for pieces in latest if pieces[-1].frames[-1] == border - 1]
        starts = [track for track in part.tracks if track.frames[0] == border]
        forecasts = np.array([_next_box(pieces[-1]) for pieces in ends]).reshape(-1, 4)
        firsts = np.array([track.boxes[0] for track in starts]).reshape(-1, 4)
        pairs = zip(*match_one_to_one(box_likeness(forecasts, firsts), MIN_LIKENESS), strict=True)
        earlier = {starts[start]: ends[end] for end, start in pairs}
        latest = [earlier.get(track, []) for track in part.tracks]
        fish += [pieces for pieces in latest if not pieces]
        for pieces, track in zip(latest, part.tracks, strict=True):
            pieces.append(track)
    return tuple(map(_join_pieces, fish))


def _next_box(track: Track) -> Floats:
    last, before = track.boxes[-1], track.boxes[-2:][0]
    return np.concatenate([2 * last[:2] - before[:2], last[2:]])


def _join_pieces(pieces: list[Track]) -> Track:
    """One track from its pieces. It takes the taxon that it has on the most frames."""
    names: Counter[str] = Counter()
    for each in pieces:
        names.update({each.taxon: len(each)} if each.taxon else {})
    return Track.of(
        np.concatenate([each.frames for each in pieces]),
        np.concatenate([each.boxes for each in pieces]),
        [ring for each in pieces for ring in each.contours],
        origins=Origin.MACHINE,
        certainty=np.concatenate([each.certainty for each in pieces]),
        taxon=max(names, key=lambda name: names[name], default=None),
    )
