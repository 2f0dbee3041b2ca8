"""One path between two sightings, from a pass that set out from each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from annotator.core.annotation import Contour
from annotator.core.geometry import contours
from annotator.core.geometry.boxes import bounds
from annotator.core.same_fish import SAME_FISH_OVERLAP, box_overlap
from annotator.core.vision.propagation.values import Sighting, Step

ASTRAY = 0.1  # the weight left to a pass that reached the other sighting's frame and missed it


def merge(a: Sighting, b: Sighting, forward: Iterator[Step], backward: Iterator[Step]) -> Iterator[Step]:
    """Merge the two passes on the frames strictly between `a` and the later `b`.

    Frames that neither pass reached are interpolated.
    """
    back = {step.frame: step for step in backward}
    arrival = back.pop(a.frame, None)
    trust = 1.0
    if arrival is not None:
        trust = 1 / ASTRAY if box_overlap(arrival.box, a.box) > SAME_FISH_OVERLAP else ASTRAY
    outlined = a.contour is not None and b.contour is not None
    resumes = min(back, default=b.frame)

    last: Sighting | Step = a
    for step in forward:
        if step.frame == b.frame:
            break
        share = (step.frame - a.frame) / (b.frame - a.frame)
        other = back.get(step.frame)
        last = step if other is None else _joined(step, other, share, trust, outlined)
        yield last
    yield from _interpolated(last, back.get(resumes, b), outlined)
    yield from (back[frame] for frame in range(max(resumes, last.frame + 1), b.frame))


def _joined(ahead: Step, back: Step, share: float, trust: float, outlined: bool) -> Step:
    """Choose between, or blend, the two passes' results on one frame.

    `share` is how far along the frame lies, from 0 where `ahead` started to 1 where `back` started.
    """
    if box_overlap(ahead.box, back.box) <= SAME_FISH_OVERLAP:
        chosen = back if trust * share * back.certainty > (1 - share) * ahead.certainty else ahead
        return replace(chosen, certainty=chosen.certainty / 2, doubtful=True)
    chosen = back if share * back.certainty > (1 - share) * ahead.certainty else ahead
    return chosen if outlined else replace(chosen, box=ahead.box + share * (back.box - ahead.box))


def _interpolated(a: Sighting | Step, b: Sighting | Step, outlined: bool) -> Iterator[Step]:
    frames = range(a.frame + 1, b.frame)
    shares = (np.array(frames) - a.frame) / max(b.frame - a.frame, 1)
    shapes = contours.interpolate(_contour(a), _contour(b), shares) if frames else ()
    for frame, share, shape in zip(frames, shares, shapes, strict=True):
        box = bounds(shape) if outlined else a.box + share * (b.box - a.box)
        yield Step(frame, box, shape, 0, doubtful=True)


def _contour(end: Sighting | Step) -> Contour:
    return contours.of_box(end.box) if end.contour is None else end.contour
