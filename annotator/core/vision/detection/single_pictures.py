"""Searches pictures that have no neighbours to be compared or linked with, such as those of an image set."""

from collections.abc import Callable, Iterable, Iterator

from annotator.core.annotation import Annotation, Coverage
from annotator.core.progress import Progress
from annotator.core.video.reader import RGB, Footage
from annotator.core.vision.detection.background import working_size
from annotator.core.vision.detection.detector import DetectorResult
from annotator.core.vision.detection.tracks import FrameSighting, sighting_to_track


def read_working_pictures(footage: Footage, frames: Iterable[int]) -> Iterator[tuple[int, RGB]]:
    """Each picture at its own working size."""
    for frame in frames:
        yield from footage.read([frame], working_size(footage.sizes.at(frame)))


def detect_in_pictures(
    footage: Footage,
    start: int,
    stop: int | None,
    progress: Progress,
    find_in_picture: Callable[[int, RGB], list[FrameSighting]],
    *,
    full_size: bool = False,
) -> DetectorResult:
    """Find every plausible fish on the pictures [start, stop). Each is a track of one object.

    Sightings are in pixels of the working size, even if the pictures are shown at their `full_size`.
    """
    frames = range(len(footage))[max(start, 0) : stop]
    pictures = footage.read(frames) if full_size else read_working_pictures(footage, frames)
    tracks = []
    for done, (frame, picture) in enumerate(pictures):
        progress(done / len(frames))
        size = footage.sizes.at(frame)
        tracks += [sighting_to_track(each, size) for each in find_in_picture(frame, picture)]
    progress(1)
    return DetectorResult(
        Annotation(tuple(filter(None, tracks)), Coverage.span(frames.start, frames.stop)), []
    )
