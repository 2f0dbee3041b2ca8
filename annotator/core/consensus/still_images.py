"""Runs the same fusion on a crowd's boxes and polygons on unrelated pictures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from annotator.core.annotation import Annotation, Contour, Coverage, Floats, Marking, Track
from annotator.core.consensus.fusion import fuse
from annotator.core.consensus.types import FusedTrack, Opinion
from annotator.core.errors import InputError
from annotator.core.geometry.boxes import bounding_box

SHAPE_METHODS = ("default", "majority")
# Two objects are one if no worker marked both, although by chance this many workers would have.
SHARED_WORKERS = 2.0


class WorkerShape(NamedTuple):
    """One worker's shape on one picture. With no box and no contour, they looked and found nothing."""

    item: str
    worker: str
    box: Floats | None = None
    contour: Contour | None = None


class AggregatedShape(NamedTuple):
    item: str
    box: Floats
    contour: Contour | None
    confidence: float


def aggregate_shapes(answers: Iterable[WorkerShape], method: str = "default") -> list[AggregatedShape]:
    """The objects that the crowd found, sorted by item and then with the surest first.

    The "majority" method weighs everybody the same, and keeps what half of them marked.
    """
    if method not in SHAPE_METHODS:
        raise InputError(f"There is no method “{method}” for shapes. Use one of: {', '.join(SHAPE_METHODS)}.")
    given = list(answers)
    items = sorted({answer.item for answer in given})
    frames = {item: number for number, item in enumerate(items)}
    looked: dict[str, list[int]] = defaultdict(list)
    tracks: dict[str, dict[tuple[str, bytes], Track]] = defaultdict(dict)  # a repeated row counts once
    for item, worker, box, contour in given:
        looked[worker].append(frames[item])
        if contour is not None:
            tracks[worker][item, contour.tobytes()] = Track.of(
                [frames[item]], bounding_box(contour), [contour]
            )
        elif box is not None:
            track = Track.of([frames[item]], box)
            tracks[worker][item, track.boxes.tobytes()] = track
    opinions = (
        Opinion(
            worker,
            worker,
            Annotation(tuple(tracks[worker].values()), Coverage.of_frames(seen), marking=Marking.EVERY_FISH),
            frames_are_linked=False,
        )
        for worker, seen in looked.items()
    )
    weigh = method == "default"
    accepted = fuse(opinions, weigh=weigh).accepted
    found = (
        AggregatedShape(items[track.frames[0]], track.boxes[0], track.contours[0], float(track.certainty[0]))
        for track in (_without_rivals(accepted) if weigh else (each.track for each in accepted))
    )
    return sorted(found, key=lambda each: (each.item, -each.confidence))


def _without_rivals(accepted: Iterable[FusedTrack]) -> Iterator[Track]:
    """Where a crowd is split between a whole object and a part of it, keeps only the more popular one."""
    kept: dict[int, list[FusedTrack]] = defaultdict(list)
    for each in sorted(accepted, key=lambda each: (-each.support[0], -each.track.certainty[0])):
        others = kept[each.track.frames[0]]
        if not any(_are_rivals(each, other) for other in others):
            others.append(each)
            yield each.track


def _are_rivals(a: FusedTrack, b: FusedTrack) -> bool:
    """Whether two objects are by different workers, and one lies mostly inside the other."""
    if a.support[0] * b.support[0] < SHARED_WORKERS * a.looked[0] or set(a.sources[0]) & set(b.sources[0]):
        return False
    one, other = a.track.boxes[0], b.track.boxes[0]
    sides = np.minimum(one[:2] + one[2:], other[:2] + other[2:]) - np.maximum(one[:2], other[:2])
    return bool(2 * sides.clip(0).prod() > min(one[2:].prod(), other[2:].prod()))
