"""Runs the detector's steps over a stretch of footage, and joins stretches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from annotator.core.annotation import Annotation, Track, clip_tracks
from annotator.core.coverage import Coverage
from annotator.core.progress import Progress, silent
from annotator.core.video.footage import Footage
from annotator.core.video.index import Flag
from annotator.core.vision.detection import cautions
from annotator.core.vision.detection.background import Foreground, foregrounds, working_size
from annotator.core.vision.detection.camera import CameraWatch
from annotator.core.vision.detection.linking import chains
from annotator.core.vision.detection.sightings import Sighting, sightings
from annotator.core.vision.detection.stitching import joined
from annotator.core.vision.detection.tracks import track_of

USUAL_RATE = 25  # faster footage is looked at about this often, and the frames between are filled in
CONTEXT = 30  # pictures looked at either side of a stretch, so that fish at its ends are judged fairly


@dataclass(frozen=True)
class Detected:
    annotation: Annotation
    warnings: list[str]


def detect(
    footage: Footage,
    start: int = 0,
    stop: int | None = None,
    progress: Progress = silent,
    *,
    find_in_frame: Callable[[int, Foreground], list[Sighting]] = sightings,
    make_track: Callable[[list[Sighting], int, tuple[int, int], tuple[int, int]], Track | None] = track_of,
) -> Detected:
    """Find every plausible track on the frames [start, stop). Use `at_least` to keep only the likely ones.

    A learned model passes its own `find_in_frame`, which gives a frame's sightings, and its own `make_track`,
    which turns a chain of sightings into a track.
    """
    start, stop = max(start, 0), len(footage) if stop is None else min(stop, len(footage))
    if start >= stop:
        return Detected(Annotation(), [])
    stride = max(1, round(footage.index.rate / USUAL_RATE))
    looked = range(
        max(0, start // stride - CONTEXT) * stride, min(stop + CONTEXT * stride, len(footage)), stride
    )
    camera, spoilt = CameraWatch(), []
    damaged = set(footage.index.flagged(Flag.DAMAGED).tolist())

    def steps() -> Iterator[tuple[int, list[Sighting]]]:
        for number, foreground in foregrounds(footage, looked):
            progress(looked.index(number) / len(looked))
            camera.show(number, foreground.picture[..., 0])
            if number in damaged or foreground.spoilt:
                spoilt.append((number, number + stride))
            else:
                yield number // stride, find_in_frame(number // stride, foreground)

    found = (make_track(chain, stride, working_size(footage.size), footage.size) for chain in chains(steps()))
    coverage = Coverage.span(start, stop)
    inside = clip_tracks(filter(None, found), coverage)
    tracks = tuple(sorted(inside, key=lambda track: track.frames[0]))
    moving = Coverage.of(camera.moves) & coverage
    warnings = cautions.caution(cautions.CAMERA_MOVES, moving.ranges)
    warnings += cautions.caution(cautions.SPOILT, ((Coverage.of(spoilt) & coverage) - moving).ranges)
    progress(1)
    return Detected(Annotation(tracks, coverage), warnings)


def stitch(parts: Sequence[Detected]) -> Detected:
    """Join the results for stretches of one video. They may come in any order, but must not overlap."""
    annotations = [part.annotation for part in parts]
    coverage = Coverage.of(each for annotation in annotations for each in annotation.coverage.ranges)
    warnings = cautions.merged([each for part in parts for each in part.warnings])
    return Detected(Annotation(joined(annotations), coverage), warnings)
