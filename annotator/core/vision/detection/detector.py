"""Runs the detector's steps over a stretch of footage, and joins stretches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from annotator.core.annotation import Annotation
from annotator.core.coverage import Coverage
from annotator.core.progress import Progress, silent
from annotator.core.video.footage import Footage
from annotator.core.vision.detection.background import foregrounds, working_size
from annotator.core.vision.detection.linking import chains
from annotator.core.vision.detection.sightings import Sighting, sightings
from annotator.core.vision.detection.tracks import track_of


@dataclass(frozen=True)
class Detected:
    annotation: Annotation
    warnings: list[str]


def detect(
    footage: Footage, start: int = 0, stop: int | None = None, progress: Progress = silent
) -> Detected:
    stop = len(footage) if stop is None else min(stop, len(footage))

    def frames() -> Iterator[tuple[int, list[Sighting]]]:
        for number, seen in foregrounds(footage, start, stop):
            progress((number - start) / (stop - start))
            yield number, sightings(number, seen)

    tracks = (track_of(chain, working_size(footage.size), footage.size) for chain in chains(frames()))
    return Detected(Annotation(tuple(filter(None, tracks)), Coverage.of([(start, stop)])), [])


def stitch(parts: Sequence[Detected]) -> Detected:
    tracks = tuple(track for part in parts for track in part.annotation.tracks)
    coverage = Coverage.of(each for part in parts for each in part.annotation.coverage.ranges)
    return Detected(Annotation(tracks, coverage), [each for part in parts for each in part.warnings])
