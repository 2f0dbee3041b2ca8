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
    see: Callable[[int, Foreground], list[Sighting]] = sightings,
    judge: Callable[[list[Sighting], int, tuple[int, int], tuple[int, int]], Track | None] = track_of,
) -> Detected:
    """Every plausible track on frames `start` to `stop`, half-open. `at_least` keeps the likely ones.

    A learned model brings its own ways to `see` a frame and to `judge` a chain of sightings.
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
        for number, seen in foregrounds(footage, looked):
            progress(looked.index(number) / len(looked))
            camera.show(number, seen.picture[..., 0])
            if number in damaged or seen.spoilt:
                spoilt.append((number, number + stride))
            else:
                yield number // stride, see(number // stride, seen)

    found = (judge(chain, stride, working_size(footage.size), footage.size) for chain in chains(steps()))
    coverage = Coverage.span(start, stop)
    inside = clip_tracks(filter(None, found), coverage)
    tracks = tuple(sorted(inside, key=lambda track: track.frames[0]))
    moving = Coverage.of(camera.moves) & coverage
    warnings = cautions.caution(cautions.CAMERA_MOVES, moving.ranges)
    warnings += cautions.caution(cautions.SPOILT, ((Coverage.of(spoilt) & coverage) - moving).ranges)
    progress(1)
    return Detected(Annotation(tracks, coverage), warnings)


def stitch(parts: Sequence[Detected]) -> Detected:
    """Stretches of one video that do not overlap, in any order, as one."""
    annotations = [part.annotation for part in parts]
    coverage = Coverage.of(each for annotation in annotations for each in annotation.coverage.ranges)
    warnings = cautions.merged([each for part in parts for each in part.warnings])
    return Detected(Annotation(joined(annotations), coverage), warnings)
